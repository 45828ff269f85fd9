#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "master/points.h"
#include "master/report/csv.h"
#include "master/report/csv_cells.h"
#include "master/report/server/server_report.h"

struct table {
    const struct result *result;
    size_t count;
    struct time_point *points;
    double **custom; /* by series: a counter's or a gauge's value at each point, or NULL */
    struct buffer *out;
};

static bool lies_in(const struct time_point *point, const struct window *window)
{
    int64_t start_ns = point->start_s * NS_PER_S;
    return window->stats && start_ns >= window->start_ns &&
           start_ns + s_to_ns(point->length_s) <= window->start_ns + window->duration_ns;
}

static double stage_of(const struct result *result, const struct time_point *point)
{
    for (size_t i = 0; i < result->stage_count; i++) {
        if (lies_in(point, &result->stages[i].window)) {
            return (double)i + 1;
        }
    }
    return NAN;
}

/* In the heading, its name. A script's names have no dot, so no two columns are alike. */
static void write_cell(const struct table *table, bool is_heading, const char *name,
                       const char *figure, double value)
{
    if (is_heading) {
        struct buffer heading = {0};
        buffer_printf(&heading, "%s%s%s", name, *figure ? "." : "", figure);
        csv_text(table->out, buffer_text(&heading));
        table->out->failed |= heading.failed;
        buffer_free(&heading);
    } else {
        csv_number(table->out, value);
    }
}

static void write_load(const struct table *table, bool is_heading, const struct time_point *point)
{
    const struct result *result = table->result;
    bool is_input_unknown = window_input_is_unknown(&result->whole_run, result->plan);
    const struct {
        const char *name;
        double value;
    } cells[] = {
        {"start_s", (double)point->start_s},
        {"duration_s", point->length_s},
        {"start_unix_s", result->started_unix_s + (double)point->start_s},
        {"steady_state", lies_in(point, &result->steady_state)},
        {"stage", stage_of(result, point)},
        {"users", point->users},
        {"due_per_s", point->due_per_s},
        {"tasks_per_s", point->tasks_per_s},
        {"sent_per_s", point->sent_per_s},
        {"ok_per_s", point->ok_per_s},
        {"failed_per_s", point->failed_per_s},
        {"completed_per_s", point->completed_per_s},
        {"input_tokens_per_s", is_input_unknown ? NAN : point->input_tokens_per_s},
        {"output_tokens_per_s", point->output_tokens_per_s},
        {"mean_in_flight", point->mean_in_flight},
        {"peak_in_flight", (double)point->peak_in_flight},
    };
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        write_cell(table, is_heading, cells[i].name, "", cells[i].value);
    }
}

/* A record sums in another order than the run did, which changes the last digits. The nudge keeps a
 * tie from rounding either way. */
static double without_noise(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.10g", value * (1 + 1e-13));
    return strtod(text, NULL);
}

static void write_histogram(const struct table *table, bool is_heading, size_t series, size_t point)
{
    static const struct {
        const char *name;
        double percent;
    } percentiles[] = {{"p50", 50}, {"p90", 90}, {"p95", 95}, {"p99", 99}};
    const char *name = catalog_key(table->result->catalog, series)->name.data;
    struct histogram *histogram =
        is_heading ? histogram_new() : points_histogram(table->result, series, point);
    if (!histogram) {
        table->out->failed = true;
        return;
    }
    const struct moments *moments = histogram_moments(histogram);
    write_cell(table, is_heading, name, "count", (double)moments->count);
    write_cell(table, is_heading, name, "mean", without_noise(moments_mean(moments)));
    write_cell(table, is_heading, name, "min", moments->count > 0 ? moments->min : NAN);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        write_cell(table, is_heading, name, percentiles[i].name,
                   histogram_percentile(histogram, percentiles[i].percent));
    }
    write_cell(table, is_heading, name, "max", moments->count > 0 ? moments->max : NAN);
    histogram_destroy(&histogram);
}

static void write_row(const struct table *table, bool is_heading, size_t point)
{
    const struct catalog *catalog = table->result->catalog;
    write_load(table, is_heading, &table->points[point]);
    for (size_t series = 0; series < catalog_count(catalog); series++) {
        const struct series_key *key = catalog_key(catalog, series);
        if (history_keeps(catalog, series)) {
            write_histogram(table, is_heading, series, point);
        } else if (table->custom[series]) {
            write_cell(table, is_heading, key->name.data,
                       key->kind == SERIES_GAUGE ? "last" : "per_s",
                       without_noise(table->custom[series][point]));
        }
    }
    server_write_series(table->result, is_heading ? NULL : &table->points[point], table->out);
    csv_end_row(table->out);
}

static bool read_custom(const struct table *table)
{
    const struct catalog *catalog = table->result->catalog;
    for (size_t series = 0; series < catalog_count(catalog); series++) {
        enum series_kind kind = catalog_key(catalog, series)->kind;
        if (!catalog_is_custom(catalog, series) || kind == SERIES_HISTOGRAM) {
            continue;
        }
        table->custom[series] = calloc(table->count + 1, sizeof(double));
        if (!table->custom[series]) {
            return false;
        }
        points_read_custom(table->result, series, 0, table->count, table->custom[series]);
    }
    return true;
}

void csv_write_series(const struct result *result, json_t *settings, struct buffer *out)
{
    (void)settings;
    struct table table = {.result = result, .count = points_count(result), .out = out};
    table.points = calloc(table.count + 1, sizeof *table.points);
    table.custom = (double **)calloc(catalog_count(result->catalog), sizeof *table.custom);
    bool ok = table.points && table.custom;
    if (ok) {
        points_read(result, 0, table.count, table.points);
        ok = read_custom(&table);
    }
    for (size_t row = 0; ok && row <= table.count; row++) {
        write_row(&table, row == 0, row == 0 ? 0 : row - 1);
    }
    out->failed |= !ok;
    for (size_t series = 0; table.custom && series < catalog_count(result->catalog); series++) {
        free(table.custom[series]);
    }
    free((void *)table.custom);
    free(table.points);
}
