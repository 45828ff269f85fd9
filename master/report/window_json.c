#include "master/report/window_json.h"

#include <stdio.h>

#include "common/base/clock.h"
#include "master/analysis/confidence.h"
#include "master/report/json_building.h"
#include "master/report/server/server_report.h"

static json_t *count_of(const struct window *window, size_t series)
{
    return json_integer(stats_count(window->stats, series));
}

static const struct {
    const char *key;
    double percent;
} percentiles[] = {{"p50", 50}, {"p90", 90}, {"p95", 95}, {"p99", 99}, {"p99.9", 99.9}};

static json_t *metric_json(const struct histogram *histogram)
{
    json_t *unsure = json_array();
    const struct moments *moments = histogram ? histogram_moments(histogram) : NULL;
    json_t *metric = with(json_object(), "count", json_integer(moments ? moments->count : 0));
    metric = with(metric, "mean", figure(moments ? moments_mean(moments) : NAN));
    metric = with(metric, "sd", figure(moments ? moments_standard_deviation(moments) : NAN));
    metric = with(metric, "min", figure(moments ? moments->min : NAN));
    metric = with(metric, "max", figure(moments ? moments->max : NAN));
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        double value = histogram ? histogram_percentile(histogram, percentiles[i].percent) : NAN;
        metric = with(metric, percentiles[i].key, figure(value));
        if (moments && confidence_has_few_samples(moments->count, percentiles[i].percent)) {
            unsure = appended(unsure, json_string(percentiles[i].key));
        }
    }
    return with(metric, "too_few_samples", unsure);
}

static json_t *encoded_json(const struct histogram *histogram, enum histogram_sign sign)
{
    if (!histogram) {
        return json_null();
    }
    struct buffer text = {0};
    histogram_write_base64(histogram, sign, &text);
    json_t *encoded = text.failed ? NULL : json_string(buffer_text(&text));
    buffer_free(&text);
    return encoded;
}

static json_t *counter_json(const struct window *window, size_t series)
{
    json_t *metric = with(json_object(), "total", figure(stats_total(window->stats, series)));
    return with(metric, "per_s", figure(window_per_s(window, series)));
}

static json_t *gauge_json(const struct window *window, size_t series)
{
    struct gauge_levels levels = window_gauge(window, series);
    json_t *metric = with(json_object(), "last", figure(levels.last));
    metric = with(metric, "mean", figure(levels.mean));
    metric = with(metric, "min", figure(levels.min));
    return with(metric, "max", figure(levels.max));
}

static json_t *with_metrics(const struct catalog *catalog, const struct window *window,
                            json_t *object)
{
    json_t *metrics = json_object();
    json_t *positive = json_object();
    json_t *negative = json_object();
    size_t count = window->label_value ? SERIES_BUILT_IN_COUNT : catalog_count(catalog);
    for (size_t series = 0; series < count; series++) {
        const struct series_key *key = catalog_key(catalog, series);
        const struct histogram *histogram = stats_histogram(window->stats, series);
        bool is_custom = catalog_is_custom(catalog, series);
        if (key->kind == SERIES_HISTOGRAM && (is_custom || series < SERIES_BUILT_IN_COUNT)) {
            metrics = with(metrics, key->name.data, metric_json(histogram));
            positive = with(positive, key->name.data, encoded_json(histogram, HISTOGRAM_POSITIVE));
        } else if (is_custom) {
            metrics = with(metrics, key->name.data,
                           (key->kind == SERIES_GAUGE ? gauge_json : counter_json)(window, series));
        }
        if (is_custom && histogram && histogram_moments(histogram)->min < 0) {
            negative = with(negative, key->name.data, encoded_json(histogram, HISTOGRAM_NEGATIVE));
        }
    }
    object = with(with(object, "metrics", metrics), "histograms", positive);
    return with(object, "negative_histograms", negative);
}

static json_t *errors_json(const struct result *result, const struct window *window, bool of_script)
{
    size_t errors[WINDOW_MAX_ERRORS];
    size_t count = window_list_errors(window, result->catalog, of_script, errors);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct series_key *key = catalog_key(result->catalog, errors[i]);
        json_t *error = with(json_object(), "kind", json_string(key->name.data));
        error = with(error, "message", json_string(key->labels[LABEL_MESSAGE].data));
        array = appended(array, with(error, "count", count_of(window, errors[i])));
    }
    return array;
}

static json_t *requests_json(const struct window *window)
{
    json_t *requests = with(json_object(), "sent", count_of(window, SERIES_SENT));
    requests = with(requests, "ok", count_of(window, SERIES_OK));
    requests = with(requests, "failed", count_of(window, SERIES_FAILED));
    requests = with(requests, "cut_off", count_of(window, SERIES_CUT_OFF));
    return with(requests, "lost", json_integer(window_lost(window)));
}

static json_t *tasks_json(const struct result *result, const struct window *window)
{
    if (!result->plan->script || (window->label_value && window->label != LABEL_USER)) {
        return json_null();
    }
    json_t *tasks = with(json_object(), "started", count_of(window, SERIES_SCRIPT_TASKS));
    tasks = with(tasks, "finished", json_integer(stats_samples(window->stats, SERIES_TASK_MS)));
    tasks = with(tasks, "failed", count_of(window, SERIES_FAILED_TASKS));
    tasks = with(tasks, "per_s", figure(window_per_s(window, SERIES_SCRIPT_TASKS)));
    return with(tasks, "errors", errors_json(result, window, true));
}

static json_t *whole_figure(double value)
{
    return isfinite(value) ? json_integer(llround(value)) : json_null();
}

static json_t *with_figure(const struct result *result, const struct window *window, json_t *object,
                           const char *name)
{
    return with(object, name, figure(measure_by_name(name, result, window)));
}

static json_t *with_details(const struct result *result, const struct window *window,
                            json_t *object)
{
    object = with_figure(result, window, object, "inputs_per_s");
    object = with_figure(result, window, object, "audio_seconds_per_s");
    object =
        with(object, "reasoning_tokens", whole_figure(window_sum(window, SERIES_REASONING_TOKENS)));
    object = with(object, "reasoning_tokens_estimated",
                  json_boolean(stats_total(window->stats, SERIES_REASONING_ESTIMATED) > 0));
    object = with(object, "cached_tokens", whole_figure(window_sum(window, SERIES_CACHED_TOKENS)));
    return with_figure(result, window, object, "short_reply_share");
}

static json_t *with_bounds(const struct result *result, const struct window *window,
                           const char *name, json_t *object)
{
    struct measure measure;
    struct error error;
    struct bounds bounds = measure_parse(span_of(name), &measure, &error)
                               ? confidence_of(&measure, result, window)
                               : (struct bounds){NAN, NAN};
    if (isnan(bounds.low)) {
        return object;
    }
    return with(object, name,
                with(with(json_object(), "low", figure(bounds.low)), "high", figure(bounds.high)));
}

static json_t *confidence_json(const struct result *result, const struct window *window)
{
    if (!window->batches || window->duration_ns < CONFIDENCE_LEAST_S * NS_PER_S) {
        return json_null();
    }
    json_t *object = json_object();
    for (size_t i = 0; measure_figure_name(i); i++) {
        object = with_bounds(result, window, measure_figure_name(i), object);
    }
    for (size_t series = 0; series < catalog_count(result->catalog); series++) {
        const struct series_key *key = catalog_key(result->catalog, series);
        bool is_metric = series < SERIES_BUILT_IN_COUNT
                             ? key->kind == SERIES_HISTOGRAM
                             : catalog_is_custom(result->catalog, series);
        size_t count = key->kind == SERIES_HISTOGRAM ? 1 + COUNT_OF(percentiles) : 1;
        for (size_t i = 0; is_metric && i < count; i++) {
            char name[SERIES_MAX_TEXT_BYTES + 16];
            snprintf(name, sizeof name, "%s.%s", key->name.data,
                     i > 0                         ? percentiles[i - 1].key
                     : key->kind == SERIES_COUNTER ? "per_s"
                                                   : "mean");
            object = with_bounds(result, window, name, object);
        }
    }
    return object;
}

static json_t *with_answers(const struct result *result, const struct window *window,
                            json_t *object)
{
    static const char *const names[] = {"error_rate", "goodput_per_s", "goodput_share",
                                        "cost_per_million_input_tokens",
                                        "cost_per_million_output_tokens"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        object = with_figure(result, window, object, names[i]);
    }
    return with(object, "confidence", confidence_json(result, window));
}

static json_t *window_json(const struct result *result, const struct window *window, json_t *object)
{
    object = with(object, "duration_s", figure(ns_to_s(window->duration_ns)));
    object = with(object, "requests", requests_json(window));
    object = with(object, "errors", errors_json(result, window, false));
    object = with(object, "tasks", tasks_json(result, window));
    object = with(object, "skipped_turns", count_of(window, SERIES_SKIPPED_TURNS));
    object = with(object, "resent", count_of(window, SERIES_RESENT));
    object = with_figure(result, window, object, "requests_per_s");
    object = with(object, "input_tokens", whole_figure(window_input_tokens(window, result->plan)));
    object = with(object, "output_tokens", count_of(window, SERIES_OUTPUT_TOTAL));
    object = with_figure(result, window, object, "input_tokens_per_s");
    object = with_figure(result, window, object, "output_tokens_per_s");
    object = with_figure(result, window, object, "peak_output_tokens_per_s");
    object = with(object, "input_tokens_estimated",
                  json_boolean(window_is_estimated(window, SERIES_INPUT_ESTIMATED)));
    object = with(object, "output_tokens_estimated",
                  json_boolean(window_is_estimated(window, SERIES_OUTPUT_ESTIMATED)));
    object = with(object, "peak_in_flight",
                  whole_figure(measure_by_name("peak_in_flight", result, window)));
    object = with_answers(result, window, with_details(result, window, object));
    return with_metrics(result->catalog, window, object);
}

static json_t *parts_json(const struct result *result, const struct breakdown *breakdown)
{
    json_t *parts = breakdown->count > 0 ? json_object() : json_null();
    for (size_t i = 0; i < breakdown->count; i++) {
        const struct window_part *part = &breakdown->parts[i];
        parts = with(parts, part->label, window_json(result, &part->window, json_object()));
    }
    return parts;
}

json_t *window_json_add(const struct result *result, const struct window *window,
                        const struct breakdown by[LABEL_MESSAGE], json_t *object)
{
    static const char *const keys[LABEL_MESSAGE] = {[LABEL_MODEL] = "models",
                                                    [LABEL_TURN] = "turns",
                                                    [LABEL_USER] = "user_classes",
                                                    [LABEL_NAME] = "names"};
    object =
        with(window_json(result, window, object), "server_metrics", server_json(result, window));
    for (size_t label = 0; label < LABEL_MESSAGE; label++) {
        object = with(object, keys[label], parts_json(result, &by[label]));
    }
    return object;
}
