/* Each histogram as a curve, and as a row of percentiles. */
#include <math.h>

#include "master/report/answers.h"
#include "master/report/html/chart.h"
#include "master/report/html/figures.h"
#include "master/report/html/markup.h"
#include "master/report/html/sections.h"

#define AXIS "percentile"

static const double percents[] = {
    0,    10,    20,   30,    40,    50,    60,    70,    75,     80,     85,     88,   90,
    92,   94,    95,   96,    97,    98,    98.5,  99,    99.2,   99.4,   99.5,   99.6, 99.7,
    99.8, 99.85, 99.9, 99.93, 99.95, 99.97, 99.98, 99.99, 99.995, 99.998, 99.999,
};

/* A curve ends at its largest sample, since a flat line beyond would claim a tail that was never
 * measured. */
static void fill_curve(const struct window *window, size_t series, double *values)
{
    double count = window->stats ? (double)stats_samples(window->stats, series) : 0;
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        bool is_known = count > 0 && (i == 0 || percents[i] <= 50 ||
                                      count * (100 - percents[i - 1]) / 100 > 1 - 1e-6);
        values[i] = is_known ? window_percentile(window, series, percents[i]) : NAN;
    }
}

static void write_curve(const struct result *result, const struct metric *metric,
                        struct buffer *out)
{
    double steady[COUNT_OF(percents)];
    double whole[COUNT_OF(percents)];
    fill_curve(&result->steady_state, metric->series, steady);
    fill_curve(&result->whole_run, metric->series, whole);
    const struct chart_line lines[] = {
        {result_main_window_name(result), CHART_FIRST, steady},
        {"whole run", result->steady_state.stats ? CHART_REFERENCE : CHART_FIRST, whole},
    };
    struct chart chart = {AXIS,  metric->title,   metric->unit,
                          lines, COUNT_OF(lines), COUNT_OF(percents)};
    chart_write(&chart, out);
}

void section_curves(const struct result *result, struct buffer *out)
{
    size_t count = 0;
    size_t custom_count = 0;
    struct metric metric;
    for (size_t cursor = 0; figures_next_metric(result, &cursor, &metric);) {
        bool has_curve = catalog_is_custom(result->catalog, metric.series)
                             ? custom_count++ < FIGURES_MAX_CUSTOM_CHARTS
                             : metric.series <= SERIES_E2E_MS || metric.series == SERIES_TASK_MS;
        if (has_curve && count++ == 0) {
            struct chart_axis axis = {
                AXIS, "percentile", CHART_PERCENTILE, percents, COUNT_OF(percents), NULL, 0, NULL};
            buffer_append_text(out, "<section class=\"drawn\"><h2>Percentile curves</h2>\n<p "
                                    "class=\"hint\">The axis stretches the tail, and a curve ends "
                                    "where its samples do.</p>\n");
            chart_write_axis(&axis, out);
            buffer_append_text(out, "<div class=\"charts\">\n");
        }
        if (has_curve) {
            write_curve(result, &metric, out);
        }
    }
    buffer_append_text(out, count > 0 ? "</div>\n</section>\n" : "");
}

static void write_row(const struct result *result, const struct window *window,
                      const struct metric *metric, struct buffer *out)
{
    static const double shown[] = {50, 90, 95, 99, 99.9};
    const struct histogram *histogram = stats_histogram(window->stats, metric->series);
    const struct moments *moments = histogram ? histogram_moments(histogram) : NULL;
    struct figure (*word)(double) = metric->is_whole ? markup_amount : markup_figure;
    bool is_estimated = metric->series == SERIES_REASONING_TOKENS &&
                        stats_total(window->stats, SERIES_REASONING_ESTIMATED) > 0;
    bool is_custom = catalog_is_custom(result->catalog, metric->series);
    markup_row(out, metric->title,
               is_custom ? NULL : catalog_key(result->catalog, metric->series)->name.data);
    buffer_printf(out, "<td class=\"unit\">%s%s</td>", metric->unit,
                  is_estimated ? ", estimated" : "");
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        struct figure figure = word(window_percentile(window, metric->series, shown[i]));
        bool is_unsure = moments && confidence_has_few_samples(moments->count, shown[i]);
        buffer_printf(out, "<td>%s%s</td>", is_unsure ? ANSWERS_FEW_MARK : "", figure.text);
    }
    markup_cell(out, word(moments ? moments->max : NAN));
    markup_cell(out, word(moments ? moments->min : NAN));
    markup_cell(out, markup_figure(moments ? moments_mean(moments) : NAN));
    markup_cell(out, markup_figure(moments ? moments_standard_deviation(moments) : NAN));
    markup_cell(out, markup_amount(moments ? (double)moments->count : 0));
}

static void write_table(const struct result *result, const struct window *window, const char *id,
                        struct buffer *out)
{
    /* The first few are all that a phone shows at once. */
    static const char *const columns[] = {"p50", "p90", "p95",  "p99", "p99.9",
                                          "max", "min", "mean", "sd",  "count"};
    markup_table_begin(out, id, result_window_title(result, window));
    buffer_append_text(out, "<th class=\"unit\">unit</th>");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        markup_column(out, columns[i], NULL);
    }
    markup_table_body(out);
    struct metric metric;
    for (size_t cursor = 0; figures_next_metric(result, &cursor, &metric);) {
        write_row(result, window, &metric, out);
    }
    markup_table_end(out);
}

void section_percentiles(const struct result *result, struct buffer *out)
{
    size_t cursor = 0;
    struct metric first;
    if (!figures_next_metric(result, &cursor, &first)) {
        return;
    }
    buffer_append_text(out, "<section><h2>Percentiles</h2>\n<p class=\"hint\">Latencies are those "
                            "of ok requests. The lags are the generator's own. " ANSWERS_FEW_MARK
                            " " ANSWERS_FEW_NOTE "</p>\n");
    if (result->steady_state.stats) {
        write_table(result, &result->steady_state, "steady-percentiles", out);
        buffer_append_text(out, "<details><summary>The same for the whole run</summary>\n");
    }
    write_table(result, &result->whole_run, "whole-percentiles", out);
    buffer_append_text(out, result->steady_state.stats ? "</details>\n" : "");
    buffer_append_text(out, "</section>\n");
}
