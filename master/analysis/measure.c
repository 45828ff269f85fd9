#include "master/analysis/measure.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define S_PER_H 3600
#define MILLION 1e6

struct window_figure {
    const char *name;
    enum measure_kind kind;
    double (*value)(const struct result *result, const struct window *window, size_t series);
    size_t series;                                 /* for some of those functions */
    double (*weight)(const struct window *window); /* for a share */
};

#define FIGURE(name)                                                        \
    static double name(const struct result *result __attribute__((unused)), \
                       const struct window *window, size_t series __attribute__((unused)))

FIGURE(total_of)
{
    return (double)stats_count(window->stats, series);
}

FIGURE(rate_of)
{
    return window_per_s(window, series);
}

FIGURE(requests_per_s)
{
    return window_per_s(window, window->requests_series);
}

FIGURE(inputs_per_s)
{
    return window_inputs_per_s(window, result->plan);
}

FIGURE(input_tokens_per_s)
{
    return window_input_tokens_per_s(window, result->plan);
}

FIGURE(audio_seconds_per_s)
{
    return stats_total(window->stats, window->audio_series) > 0
               ? window_per_s(window, window->audio_series)
               : NAN;
}

/* A task belongs to a class of users, and to no other part. */
static bool has_tasks(const struct result *result, const struct window *window)
{
    return result->plan->script && (!window->label_value || window->label == LABEL_USER);
}

FIGURE(tasks_per_s)
{
    return has_tasks(result, window) ? window_per_s(window, SERIES_SCRIPT_TASKS) : NAN;
}

FIGURE(failed_tasks)
{
    return has_tasks(result, window) ? stats_total(window->stats, SERIES_FAILED_TASKS) : NAN;
}

FIGURE(goodput_per_s)
{
    bool is_whole = window_is_whole(window);
    return plan_has_goodput(result->plan)
               ? window_per_s(window, is_whole ? SERIES_GOOD : SERIES_GOOD_SERVED)
               : NAN;
}

static double sent(const struct window *window)
{
    return stats_total(window->stats, SERIES_SENT);
}

static double ended(const struct window *window)
{
    return stats_total(window->stats, SERIES_OK) + stats_total(window->stats, SERIES_FAILED);
}

static double judged(const struct window *window)
{
    return stats_total(window->stats, SERIES_JUDGED_REPLIES);
}

FIGURE(goodput_share)
{
    return plan_has_goodput(result->plan) && sent(window) > 0
               ? stats_total(window->stats, SERIES_GOOD) / sent(window)
               : NAN;
}

FIGURE(error_rate)
{
    return ended(window) > 0 ? stats_total(window->stats, SERIES_FAILED) / ended(window) : NAN;
}

FIGURE(short_reply_share)
{
    return window_short_share(window);
}

/* The machine's cost belongs to the whole load, and cannot be divided among its parts. */
FIGURE(cost_per_million)
{
    double per_s = series == SERIES_OUTPUT_TOTAL ? window_per_s(window, series)
                                                 : input_tokens_per_s(result, window, 0);
    double per_h = result->goals.machine_cost_per_h;
    return per_h > 0 && per_s > 0 && !window->label_value ? per_h / S_PER_H / per_s * MILLION : NAN;
}

FIGURE(peak_output_tokens_per_s)
{
    return window->peak_output_tokens_per_s;
}

FIGURE(peak_in_flight)
{
    return window->label_value ? NAN : (double)window->peak_in_flight;
}

FIGURE(lost)
{
    return (double)window_lost(window);
}

static const struct window_figure figures[] = {
    {"requests_per_s", MEASURE_RATE, requests_per_s, 0, NULL},
    {"output_tokens_per_s", MEASURE_RATE, rate_of, SERIES_OUTPUT_TOTAL, NULL},
    {"input_tokens_per_s", MEASURE_RATE, input_tokens_per_s, 0, NULL},
    {"inputs_per_s", MEASURE_RATE, inputs_per_s, 0, NULL},
    {"audio_seconds_per_s", MEASURE_RATE, audio_seconds_per_s, 0, NULL},
    {"tasks.per_s", MEASURE_RATE, tasks_per_s, 0, NULL},
    {"goodput_per_s", MEASURE_RATE, goodput_per_s, 0, NULL},
    {"goodput_share", MEASURE_SHARE, goodput_share, 0, sent},
    {"error_rate", MEASURE_SHARE, error_rate, 0, ended},
    {"short_reply_share", MEASURE_SHARE, short_reply_share, 0, judged},
    {"cost_per_million_input_tokens", MEASURE_COST, cost_per_million, SERIES_INPUT_TOTAL, NULL},
    {"cost_per_million_output_tokens", MEASURE_COST, cost_per_million, SERIES_OUTPUT_TOTAL, NULL},
    {"peak_output_tokens_per_s", MEASURE_MAX, peak_output_tokens_per_s, 0, NULL},
    {"peak_in_flight", MEASURE_MAX, peak_in_flight, 0, NULL},
    {"requests.sent", MEASURE_TOTAL, total_of, SERIES_SENT, NULL},
    {"requests.ok", MEASURE_TOTAL, total_of, SERIES_OK, NULL},
    {"requests.failed", MEASURE_TOTAL, total_of, SERIES_FAILED, NULL},
    {"requests.cut_off", MEASURE_TOTAL, total_of, SERIES_CUT_OFF, NULL},
    {"requests.lost", MEASURE_OTHER, lost, 0, NULL},
    {"tasks.failed", MEASURE_TOTAL, failed_tasks, 0, NULL},
};

enum statistic {
    COUNT,
    MEAN,
    SD,
    MIN,
    MAX,
    TOTAL,
    PER_S,
    LAST,
    PERCENTILE
};

#define OF_HISTOGRAM (1U << SERIES_HISTOGRAM)
#define OF_COUNTER (1U << SERIES_COUNTER)
#define OF_GAUGE (1U << SERIES_GAUGE)

static const struct {
    const char *name;
    enum measure_kind kind;
    unsigned series_kinds;
} statistics[] = {
    [COUNT] = {"count", MEASURE_TOTAL, OF_HISTOGRAM},
    [MEAN] = {"mean", MEASURE_MEAN, OF_HISTOGRAM | OF_GAUGE},
    [SD] = {"sd", MEASURE_OTHER, OF_HISTOGRAM},
    [MIN] = {"min", MEASURE_OTHER, OF_HISTOGRAM | OF_GAUGE},
    [MAX] = {"max", MEASURE_MAX, OF_HISTOGRAM | OF_GAUGE},
    [TOTAL] = {"total", MEASURE_TOTAL, OF_COUNTER},
    [PER_S] = {"per_s", MEASURE_RATE, OF_COUNTER},
    [LAST] = {"last", MEASURE_OTHER, OF_GAUGE},
    [PERCENTILE] = {"p", MEASURE_PERCENTILE, OF_HISTOGRAM},
};

const char *measure_figure_name(size_t index)
{
    return index < COUNT_OF(figures) ? figures[index].name : NULL;
}

static bool parse_statistic(const char *text, struct measure *measure)
{
    measure->statistic = 0;
    while (measure->statistic < PERCENTILE &&
           strcmp(text, statistics[measure->statistic].name) != 0) {
        measure->statistic++;
    }
    measure->kind = statistics[measure->statistic].kind;
    if (measure->statistic < PERCENTILE) {
        return true;
    }
    char *end = NULL;
    if (text[0] == 'p' && isdigit((unsigned char)text[1]) &&
        strspn(text + 1, "0123456789.") == strlen(text + 1)) {
        measure->percent = strtod(text + 1, &end);
    }
    return end && *end == '\0' && measure->percent > 0 && measure->percent < 100;
}

bool measure_parse(struct span name, struct measure *measure, struct error *error)
{
    *measure = (struct measure){0};
    if (name.size >= MEASURE_NAME_CAPACITY || memchr(name.data, '\0', name.size)) {
        return error_set(error, "a figure's name has under %d characters", MEASURE_NAME_CAPACITY);
    }
    memcpy(measure->name, name.data, name.size);
    for (const struct window_figure *figure = figures; figure < figures + COUNT_OF(figures);
         figure++) {
        if (span_is(name, figure->name)) {
            measure->figure = figure;
            measure->kind = figure->kind;
            return true;
        }
    }
    const char *dot = strchr(measure->name, '.');
    measure->metric_size = dot ? (size_t)(dot - measure->name) : 0;
    return (measure->metric_size > 0 && parse_statistic(dot + 1, measure)) ||
           error_set(error,
                     "\"%s\" is no figure. Name one such as requests_per_s, error_rate or "
                     "goodput_share, or a metric "
                     "with mean, min, max or a percentile, as in ttft_ms.p99",
                     measure->name);
}

struct measure measure_named(const char *name)
{
    struct measure measure;
    struct error error;
    bool is_well_formed = measure_parse(span_of(name), &measure, &error);
    assert(is_well_formed);
    (void)is_well_formed;
    return measure;
}

static bool find_series(const struct measure *measure, const struct catalog *catalog,
                        size_t *series)
{
    struct series_key key = {.name = {measure->name, measure->metric_size}};
    for (key.kind = SERIES_HISTOGRAM; !measure->figure && key.kind <= SERIES_GAUGE; key.kind++) {
        if ((statistics[measure->statistic].series_kinds >> key.kind & 1) &&
            catalog_find(catalog, &key, series) &&
            (key.kind == SERIES_HISTOGRAM || catalog_is_custom(catalog, *series))) {
            return true;
        }
    }
    return false;
}

bool measure_exists(const struct measure *measure, const struct catalog *catalog)
{
    size_t series;
    return measure->figure || find_series(measure, catalog, &series);
}

const struct histogram *measure_histogram(const struct measure *measure,
                                          const struct result *result, const struct window *window)
{
    size_t series;
    return find_series(measure, result->catalog, &series) ? stats_histogram(window->stats, series)
                                                          : NULL;
}

static double of_histogram(const struct measure *measure, const struct histogram *histogram)
{
    if (!histogram) {
        return NAN;
    }
    const struct moments *moments = histogram_moments(histogram);
    const double values[] = {[COUNT] = (double)moments->count,
                             [MEAN] = moments_mean(moments),
                             [SD] = moments_standard_deviation(moments),
                             [MIN] = moments->min,
                             [MAX] = moments->max};
    return measure->statistic <= MAX ? values[measure->statistic]
                                     : histogram_percentile(histogram, measure->percent);
}

double measure_value(const struct measure *measure, const struct result *result,
                     const struct window *window)
{
    size_t series;
    if (measure->figure) {
        return measure->figure->value(result, window, measure->figure->series);
    }
    /* A script's own metrics have no parts. */
    if (!find_series(measure, result->catalog, &series) ||
        (window->label_value && series >= SERIES_BUILT_IN_COUNT)) {
        return NAN;
    }
    enum series_kind kind = catalog_key(result->catalog, series)->kind;
    if (kind == SERIES_HISTOGRAM) {
        return of_histogram(measure, stats_histogram(window->stats, series));
    }
    if (kind == SERIES_COUNTER) {
        return measure->statistic == TOTAL ? stats_total(window->stats, series)
                                           : window_per_s(window, series);
    }
    struct gauge_levels levels = window_gauge(window, series);
    const double values[] = {
        [MEAN] = levels.mean, [MIN] = levels.min, [MAX] = levels.max, [LAST] = levels.last};
    return values[measure->statistic];
}

double measure_by_name(const char *name, const struct result *result, const struct window *window)
{
    struct measure measure = measure_named(name);
    return measure_value(&measure, result, window);
}

double measure_weight(const struct measure *measure, const struct result *result,
                      const struct window *window)
{
    size_t series;
    if (measure->figure && measure->figure->weight) {
        return measure->figure->weight(window);
    }
    bool has_samples = find_series(measure, result->catalog, &series) &&
                       catalog_key(result->catalog, series)->kind == SERIES_HISTOGRAM;
    return has_samples ? (double)stats_samples(window->stats, series)
                       : ns_to_s(window->duration_ns);
}
