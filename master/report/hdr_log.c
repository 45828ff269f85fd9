#include "master/report/hdr_log.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "master/points.h"

static void write_span(const struct window *window, struct buffer *out)
{
    buffer_printf(out, ": %.3f to %.3f seconds]\n", ns_to_s(window->start_ns),
                  ns_to_s(window->start_ns + window->duration_ns));
}

static void write_heading(const struct result *result, struct buffer *out)
{
    buffer_append_text(out, "#[Histogram log format version 1.3]\n");
    buffer_printf(out, "#[StartTime: %.3f (seconds since epoch)]\n", result->started_unix_s);
    buffer_printf(out, "#[BaseTime: %.3f (seconds since epoch)]\n", result->started_unix_s);
    buffer_append_text(out, "#[Values are millionths of the tag's unit, so nanoseconds for _ms. "
                            "Interval_Max is in the unit itself]\n");
    if (result->steady_state.stats) {
        buffer_append_text(out, result->window_was_chosen ? "#[Chosen window" : "#[Steady state");
        write_span(&result->steady_state, out);
    }
    for (size_t i = 0; i < result->stage_count; i++) {
        buffer_printf(out, "#[Stage %zu", i + 1);
        write_span(&result->stages[i].window, out);
    }
    buffer_append_text(out, "\"StartTimestamp\",\"Interval_Length\",\"Interval_Max\","
                            "\"Interval_Compressed_Histogram\"\n");
}

static void write_line(const char *name, const struct time_point *point,
                       const struct histogram *histogram, enum histogram_sign sign,
                       struct buffer *out)
{
    const struct moments *moments = histogram_moments(histogram);
    bool is_negative = sign == HISTOGRAM_NEGATIVE;
    if (moments->count == 0 || (is_negative ? moments->min >= 0 : moments->max < 0)) {
        return;
    }
    buffer_append_text(out, "Tag=");
    /* A name from a worker or a record need not be one that a script could have made. */
    for (const char *at = name; *at != '\0'; at++) {
        buffer_append(out, isalnum((unsigned char)*at) ? at : "_", 1);
    }
    buffer_printf(out, "%s,%" PRId64 ".000,%.3f,%.6f,", is_negative ? ".negative" : "",
                  point->start_s, point->length_s, fabs(is_negative ? moments->min : moments->max));
    histogram_write_base64(histogram, sign, out);
    buffer_append_text(out, "\n");
}

void hdr_log_write(const struct result *result, json_t *settings, struct buffer *out)
{
    (void)settings;
    size_t count = points_count(result);
    struct time_point *points = calloc(count + 1, sizeof *points);
    if (!points) {
        out->failed = true;
        return;
    }
    points_read(result, 0, count, points);
    write_heading(result, out);
    /* Readers stop at the first line past the time that they want, so time comes first. */
    for (size_t point = 0; point < count; point++) {
        for (size_t series = 0; series < catalog_count(result->catalog); series++) {
            if (!points_have_histogram(result, series)) {
                continue;
            }
            const char *name = catalog_key(result->catalog, series)->name.data;
            struct histogram *histogram = points_histogram(result, series, point);
            if (histogram) {
                write_line(name, &points[point], histogram, HISTOGRAM_POSITIVE, out);
                write_line(name, &points[point], histogram, HISTOGRAM_NEGATIVE, out);
            }
            out->failed |= !histogram;
            histogram_destroy(&histogram);
        }
    }
    free(points);
}
