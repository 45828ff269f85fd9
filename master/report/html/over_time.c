/* The charts whose x axis is the time since the start of the run. */
#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "master/points.h"
#include "master/report/changes.h"
#include "master/report/html/chart.h"
#include "master/report/html/figures.h"
#include "master/report/html/sections.h"
#include "master/report/server/server_report.h"
#include "master/report/wording.h"

#define AXIS "time"
#define MAX_LINES 3
#define MAX_CUSTOM_LEVELS 24
/* Nearly all the time goes into decoding buckets. This many take about a second. */
#define MAX_CUSTOM_BUCKETS 24000000
#define BUCKETS_OF_A_WIDE_POINT 4096

/* A run ends anywhere within its last point, and a rate over a sliver of time is mostly noise. So a
 * last point of less than half the length is drawn as a part of the one before it. */
struct track {
    const struct result *result;
    struct buffer *out;
    struct time_point *points;
    size_t point_count;
    size_t drawn_count;
    double *values; /* MAX_LINES rows, each with room for point_count + 1 */
    struct chart_line lines[MAX_LINES];
    size_t line_count;
};

enum folding {
    FOLD_MEAN,
    FOLD_PEAK,
    FOLD_LAST,
};

/* The next line of the chart in the making, for the caller to fill. */
static double *add_line(struct track *track, const char *name, enum chart_style style)
{
    double *values = track->values + track->line_count * (track->point_count + 1);
    track->lines[track->line_count++] = (struct chart_line){name, style, values};
    return values;
}

static void finish_chart(struct track *track, const char *title, const char *unit)
{
    struct chart chart = {AXIS, title, unit, track->lines, track->line_count, track->drawn_count};
    chart_write(&chart, track->out);
    track->line_count = 0;
}

static void fold(const struct track *track, double *values, enum folding folding)
{
    size_t tail = track->drawn_count;
    if (tail == track->point_count) {
        return;
    }
    double before_s = track->points[tail - 1].length_s;
    double tail_s = track->points[tail].length_s;
    double mean = (values[tail - 1] * before_s + values[tail] * tail_s) / (before_s + tail_s);
    values[tail - 1] = folding == FOLD_MEAN   ? mean
                       : folding == FOLD_PEAK ? fmax(values[tail - 1], values[tail])
                                              : values[tail];
}

#define FIELD(name) offsetof(struct time_point, name)

static void add_field(struct track *track, const char *name, enum chart_style style, size_t offset)
{
    double *values = add_line(track, name, style);
    for (size_t i = 0; i < track->point_count; i++) {
        memcpy(&values[i], (const char *)&track->points[i] + offset, sizeof *values);
    }
    /* Users leave as the run ends, which says nothing of the point before. */
    fold(track, values, offset == FIELD(users) ? FOLD_PEAK : FOLD_MEAN);
}

static void write_rates(struct track *track)
{
    const struct result *result = track->result;
    add_field(track, "scheduled", CHART_REFERENCE, FIELD(due_per_s));
    if (plan_has_long_tasks(result->plan)) {
        add_field(track, "started", CHART_FIRST, FIELD(tasks_per_s));
        finish_chart(track, result->plan->script ? "Tasks" : "Conversations", "per second");
    }
    add_field(track, "sent", CHART_FIRST, FIELD(sent_per_s));
    add_field(track, "completed", CHART_SECOND, FIELD(completed_per_s));
    finish_chart(track, "Requests", "per second");
    if (result_has_output(result)) {
        add_field(track, "output", CHART_FIRST, FIELD(output_tokens_per_s));
        finish_chart(track, "Output tokens", "per second");
    }
}

static void write_load(struct track *track)
{
    const struct result *result = track->result;
    add_field(track, "users", CHART_REFERENCE, FIELD(users));
    add_field(track, "mean", CHART_FIRST, FIELD(mean_in_flight));
    double *peaks = add_line(track, "peak", CHART_SECOND);
    for (size_t i = 0; i < track->point_count; i++) {
        peaks[i] = (double)track->points[i].peak_in_flight;
    }
    fold(track, peaks, FOLD_PEAK);
    finish_chart(track, "In flight", "requests");
    if (window_input_tokens(&result->whole_run, result->plan) > 0) {
        add_field(track, "input", CHART_FIRST, FIELD(input_tokens_per_s));
        finish_chart(track, "Input tokens", "per second");
    }
    if (stats_count(result->whole_run.stats, SERIES_FAILED) > 0) {
        add_field(track, "failed", CHART_ALARM, FIELD(failed_per_s));
        finish_chart(track, "Failures", "per second");
    }
}

/* The caller destroys it. NULL if memory runs out. */
static struct histogram *histogram_at(const struct track *track, size_t series, size_t point)
{
    struct histogram *histogram = points_histogram(track->result, series, point);
    if (histogram && point + 1 == track->drawn_count && point + 1 < track->point_count) {
        struct histogram *tail = points_histogram(track->result, series, point + 1);
        if (!tail || !histogram_merge(histogram, tail)) {
            histogram_destroy(&histogram);
        }
        histogram_destroy(&tail);
    }
    return histogram;
}

static void write_percentiles(struct track *track, const struct metric *metric)
{
    double *p50 = add_line(track, "p50", CHART_FIRST);
    double *p90 = add_line(track, "p90", CHART_SECOND);
    double *p99 = add_line(track, "p99", CHART_THIRD);
    for (size_t i = 0; i < track->drawn_count; i++) {
        struct histogram *histogram = histogram_at(track, metric->series, i);
        track->out->failed |= !histogram;
        p50[i] = histogram ? histogram_percentile(histogram, 50) : NAN;
        p90[i] = histogram ? histogram_percentile(histogram, 90) : NAN;
        p99[i] = histogram ? histogram_percentile(histogram, 99) : NAN;
        histogram_destroy(&histogram);
    }
    finish_chart(track, metric->title, metric->unit);
}

enum group {
    GROUP_LATENCY,
    GROUP_CUSTOM,
    GROUP_GENERATOR,
};

static enum group group_of(const struct result *result, size_t series)
{
    bool is_lag = series == SERIES_SEND_LAG_MS || series == SERIES_READ_LAG_MS;
    return is_lag                                       ? GROUP_GENERATOR
           : catalog_is_custom(result->catalog, series) ? GROUP_CUSTOM
                                                        : GROUP_LATENCY;
}

/* Times from due differ from their twins only by waiting in the client. */
static bool adds_nothing(const struct result *result, size_t series)
{
    return (series == SERIES_TTFT_FROM_DUE_MS || series == SERIES_E2E_FROM_DUE_MS) &&
           !(window_percentile(&result->whole_run, SERIES_SEND_LAG_MS, 100) > SERIES_LATE_MS);
}

/* Returns how many had no room. */
static size_t write_histograms(struct track *track, enum group group)
{
    const struct result *result = track->result;
    size_t written = 0;
    size_t left_out = 0;
    int64_t buckets = 0;
    struct metric metric;
    for (size_t cursor = 0; figures_next_metric(result, &cursor, &metric);) {
        if (group_of(result, metric.series) != group || adds_nothing(result, metric.series) ||
            !points_have_histogram(result, metric.series)) {
            continue;
        }
        if (group == GROUP_CUSTOM &&
            (written == FIGURES_MAX_CUSTOM_CHARTS || buckets >= MAX_CUSTOM_BUCKETS)) {
            left_out++;
            continue;
        }
        write_percentiles(track, &metric);
        written++;
        buckets += min_i64(stats_samples(result->whole_run.stats, metric.series),
                           (int64_t)track->point_count * BUCKETS_OF_A_WIDE_POINT);
    }
    return left_out;
}

static void write_level(struct track *track, size_t series, const struct series_key *key)
{
    const struct result *result = track->result;
    bool is_gauge = key->kind == SERIES_GAUGE;
    double *values = add_line(track, is_gauge ? "level" : "rate", CHART_FIRST);
    points_read_custom(result, series, 0, track->point_count, values);
    fold(track, values, is_gauge ? FOLD_LAST : FOLD_MEAN);
    finish_chart(track, key->name.data, is_gauge ? "" : "per second");
}

/* Returns how many had no room. */
static size_t write_levels(struct track *track)
{
    const struct catalog *catalog = track->result->catalog;
    size_t count = 0;
    for (size_t series = 0; series < catalog_count(catalog); series++) {
        const struct series_key *key = catalog_key(catalog, series);
        if (catalog_is_custom(catalog, series) && key->kind != SERIES_HISTOGRAM &&
            count++ < MAX_CUSTOM_LEVELS) {
            write_level(track, series, key);
        }
    }
    return count > MAX_CUSTOM_LEVELS ? count - MAX_CUSTOM_LEVELS : 0;
}

static size_t list_shades(const struct result *result, double from_s, double until_s,
                          struct chart_note *notes)
{
    const struct window *window = &result->steady_state;
    double start_s = ns_to_s(window->start_ns);
    double end_s = ns_to_s(window->start_ns + window->duration_ns);
    bool is_chosen = result->window_was_chosen;
    size_t count = 0;
    if (window->stats && start_s > from_s) {
        notes[count++] =
            (struct chart_note){from_s, start_s, is_chosen ? "left out" : "warm-up", false};
    }
    if (window->stats && end_s < until_s) {
        bool drains = !is_chosen && result->ending != ENDED_NOT_YET;
        notes[count++] = (struct chart_note){end_s, until_s, drains ? "drain" : "left out", false};
    }
    return count;
}

static void write_axis(struct track *track)
{
    const struct result *result = track->result;
    const struct time_point *last = &track->points[track->point_count - 1];
    double *edges = track->values;
    for (size_t i = 0; i < track->drawn_count; i++) {
        edges[i] = (double)track->points[i].start_s;
    }
    edges[track->drawn_count] = (double)last->start_s + last->length_s;
    size_t change_count;
    struct change *changes = changes_list(result, &change_count);
    struct chart_note *notes = calloc(2 + result->stage_count + change_count, sizeof *notes);
    struct buffer *names = calloc(result->stage_count + 1, sizeof *names);
    if (changes && notes && names) {
        size_t count = list_shades(result, edges[0], edges[track->drawn_count], notes);
        for (size_t i = 0; i < result->stage_count; i++) {
            double at_s = ns_to_s(result->stages[i].window.start_ns);
            wording_stage(result->plan, i, &names[i]);
            track->out->failed |= names[i].failed;
            notes[count++] = (struct chart_note){at_s, at_s, buffer_text(&names[i]), true};
        }
        for (size_t i = 0; i < change_count; i++) {
            double at_s = ns_to_s(changes[i].run_ns);
            notes[count++] = (struct chart_note){at_s, at_s, changes[i].text, false};
        }
        struct chart_axis axis = {AXIS,  "time", CHART_TIME, edges, track->drawn_count + 1,
                                  notes, count,  NULL};
        chart_write_axis(&axis, track->out);
    } else {
        track->out->failed = true;
    }
    for (size_t i = 0; names && i < result->stage_count; i++) {
        buffer_free(&names[i]);
    }
    free(names);
    free(notes);
    free(changes);
}

static void write_charts(struct track *track)
{
    struct buffer *out = track->out;
    buffer_printf(
        out,
        "<section class=\"drawn\"><h2>Over time</h2>\n<p class=\"hint\">Each point covers "
        "%g s. Latencies and failures count when their request was sent.",
        ceil(track->points[0].length_s));
    if (track->result->steady_state.stats && !track->result->window_was_chosen) {
        buffer_append_text(out, " Shaded time is outside the steady state.");
    }
    buffer_append_text(out, "<span class=\"on-screen\"> Drag across a chart to zoom.</span></p>\n");
    write_axis(track);
    buffer_append_text(out, "<div class=\"charts\">\n");
    write_rates(track);
    write_histograms(track, GROUP_LATENCY);
    write_load(track);
    server_write_charts(track->result, AXIS, track->points, track->drawn_count, out);
    size_t left_out = write_histograms(track, GROUP_CUSTOM);
    left_out += write_levels(track);
    write_histograms(track, GROUP_GENERATOR);
    buffer_append_text(out, "</div>\n");
    if (left_out > 0) {
        buffer_printf(out, "<p class=\"hint\">Not charted here: %zu more custom metric%s.</p>\n",
                      left_out, wording_plural((int64_t)left_out));
    }
    buffer_append_text(out, "</section>\n");
}

void section_over_time(const struct result *result, struct buffer *out)
{
    size_t count = points_count(result);
    if (count < 2) {
        return;
    }
    struct time_point *points = calloc(count, sizeof *points);
    double *values = calloc(MAX_LINES * (count + 1), sizeof *values);
    if (points && values) {
        points_read(result, 0, count, points);
        bool has_sliver = points[count - 1].length_s < points[0].length_s / 2;
        struct track track = {.result = result,
                              .out = out,
                              .points = points,
                              .point_count = count,
                              .drawn_count = count - has_sliver,
                              .values = values};
        if (track.drawn_count > 1) {
            write_charts(&track);
        }
    } else {
        out->failed = true;
    }
    free(values);
    free(points);
}
