#include "cli/compat/gke/monitoring.h"

#include <math.h>
#include <stdlib.h>

#include "cli/compat/gke/arguments.h"
#include "cli/compat/gke/google.h"
#include "cli/compat/python.h"
#include "common/base/clock.h"
#include "common/base/console.h"
#include "common/url.h"
#include "master/report/json_building.h"
#include "master/scrape/page_lines.h"
#include "master/scrape/query.h"

#define TIMEOUT_NS (30 * NS_PER_S)
#define LONGEST_REPLY_BYTES ((size_t)16 << 20)

static const struct statistic {
    const char *name;
    const char *of_gauge; /* a call, up to its last argument */
    const char *quantile; /* of a histogram */
    bool is_mean;
} statistics[] = {
    {"Mean", "avg_over_time(", NULL, true},
    {"Median", "quantile_over_time(0.5, ", "0.5", false},
    {"Sd", "stddev_over_time(", NULL, false},
    {"Min", "min_over_time(", "0", false},
    {"Max", "max_over_time(", "1", false},
    {"P90", "quantile_over_time(0.9, ", "0.9", false},
    {"P99", "quantile_over_time(0.99, ", "0.99", false},
};

/* A figure's place is its metric's number times that of the statistics, plus its own. */
struct inquiry {
    double values[GKE_MOST_SERVER_METRICS * COUNT_OF(statistics)];
    size_t places[GKE_MOST_SERVER_METRICS * COUNT_OF(statistics)]; /* by the number of the URL */
    size_t answered;
    bool has_several_series;
    bool has_failed;
    struct error failure;
};

bool gke_monitoring_translate(struct translation *translation, struct error *error)
{
    const struct gke_arguments *arguments = options_settings(translation->arguments);
    const char *endpoint = arguments->monitoring_endpoint;
    if (strpbrk(endpoint, "@?#,") || !url_check(endpoint, error) || url_is_exposed(endpoint)) {
        return error_set(error, "--monitoring-endpoint gets a token, so it must be an https:// "
                                "address, without credentials or a query");
    }
    struct span root = span_trim(span_of(endpoint), "/");
    struct buffer project = {0};
    bool ok = google_find_project(&project, error);
    translation_set(translation, "server-metrics-prometheus", "scrape-server-metrics",
                    "%.*s/v1/projects/%s/location/global/prometheus", (int)root.size, root.data,
                    buffer_text(&project));
    translation_set(translation, "server-metrics-selector", "backend", "job=\"%s-podmonitoring\"",
                    gke_backends[arguments->backend].name);
    buffer_free(&project);
    return ok;
}

/* Nothing for a statistic that the metric lacks. `range` follows the name of a series. */
static void write_query(const struct gke_server_metric *metric, const struct statistic *statistic,
                        const char *range, struct buffer *out)
{
    const char *name = metric->name;
    if (!metric->is_histogram) {
        buffer_printf(out, "%s%s%s)", statistic->of_gauge, name, range);
    } else if (statistic->is_mean) {
        buffer_printf(out, "sum(rate(%s_sum%s)) / sum(rate(%s_count%s))", name, range, name, range);
    } else if (statistic->quantile) {
        buffer_printf(out, "histogram_quantile(%s, sum(rate(%s_bucket%s)) by (le))",
                      statistic->quantile, name, range);
    }
}

static bool list_urls(const struct gke_monitoring *monitoring, double end_unix_s, double duration_s,
                      struct inquiry *inquiry, struct text_list *urls)
{
    const struct scrape_config *config = &monitoring->native->master.scrape;
    struct span selector = span_trim(span_of(config->selector), "{}");
    struct buffer range = {0};
    buffer_printf(&range, "{%.*s}[%.0fs]", (int)selector.size, selector.data,
                  fmax(round(duration_s), 1));
    bool ok = !range.failed;
    for (size_t place = 0; place < monitoring->backend->metric_count * COUNT_OF(statistics);
         place++) {
        struct buffer query = {0};
        struct buffer url = {0};
        write_query(&monitoring->backend->metrics[place / COUNT_OF(statistics)],
                    &statistics[place % COUNT_OF(statistics)], buffer_text(&range), &query);
        query_write_url(config, "/api/v1/query", "query", buffer_text(&query), &url);
        buffer_printf(&url, "&time=%.3f", end_unix_s);
        inquiry->values[place] = NAN;
        inquiry->places[urls->count] = place;
        ok = ok && !query.failed && !url.failed &&
             (query.size == 0 || text_list_add(urls, buffer_span(&url)));
        buffer_free(&query);
        buffer_free(&url);
    }
    buffer_free(&range);
    return ok;
}

static void on_reply(void *context, const struct call *call)
{
    struct inquiry *inquiry = context;
    json_t *reply = call->is_ok ? json_loadb(call->body.data, call->body.size, 0, NULL) : NULL;
    json_t *series = json_object_get(json_object_get(reply, "data"), "result");
    const char *text =
        json_string_value(json_array_get(json_object_get(json_array_get(series, 0), "value"), 1));
    double value;
    if (text && page_read_number(span_of(text), &value)) {
        inquiry->values[inquiry->places[call->number]] = value;
    }
    inquiry->has_several_series |= json_array_size(series) > 1;
    if (json_is_array(series)) {
        inquiry->answered++;
    } else {
        inquiry->has_failed = true;
        error_set(&inquiry->failure, "%s",
                  call->is_ok ? "the reply is not a query's result" : call->failure.message);
    }
    json_decref(reply);
}

static json_t *gather(const struct gke_backend *backend, const struct inquiry *inquiry,
                      struct buffer *missing)
{
    json_t *metrics = json_object();
    for (size_t i = 0; i < backend->metric_count; i++) {
        const double *values = &inquiry->values[i * COUNT_OF(statistics)];
        json_t *figures = json_object();
        for (size_t at = 0; at < COUNT_OF(statistics); at++) {
            if (isfinite(values[at])) {
                figures = with(figures, statistics[at].name, json_real(values[at]));
            }
        }
        if (figures && json_object_size(figures) == 0) {
            buffer_printf(missing, "%s%s", missing->size > 0 ? ", " : "", backend->metrics[i].name);
            json_decref(figures);
        } else {
            metrics = with(metrics, backend->metrics[i].name, figures);
        }
    }
    return metrics;
}

static void warn(struct gke_monitoring *monitoring, const struct inquiry *inquiry,
                 const struct buffer *missing)
{
    if (inquiry->has_failed) {
        console_note("Warning: server metrics are missing, because a query failed: %s.",
                     inquiry->failure.message);
    } else if (missing->size > 0 && !monitoring->has_warned) {
        console_note("Warning: Managed Prometheus has too few samples of %s.",
                     buffer_text(missing));
    }
    if (inquiry->has_several_series && !monitoring->has_warned) {
        console_note("Warning: a gauge of the server has several series, as of several replicas, "
                     "and its figures are of the first. Those in --json are of all.");
    }
    monitoring->has_warned |= missing->size > 0 || inquiry->has_several_series;
}

json_t *gke_monitoring_ask(struct gke_monitoring *monitoring, double end_unix_s, double duration_s)
{
    const struct load_settings *native = monitoring->native;
    struct inquiry inquiry = {0};
    struct text_list urls = {0};
    struct buffer missing = {0};
    json_t *metrics = NULL;
    if (monitoring->is_out_of_reach) {
        return json_object();
    }
    if (list_urls(monitoring, end_unix_s, duration_s, &inquiry, &urls)) {
        const struct calls calls = {.urls = &urls,
                                    .timeout_ns = TIMEOUT_NS,
                                    .longest_body = LONGEST_REPLY_BYTES,
                                    .on_done = on_reply,
                                    .context = &inquiry};
        if (!caller_make_once(&native->plan, &native->master.scrape, &calls, &inquiry.failure)) {
            inquiry.has_failed = true;
        }
        monitoring->is_out_of_reach = inquiry.answered == 0;
        metrics = gather(monitoring->backend, &inquiry, &missing);
        warn(monitoring, &inquiry, &missing);
    }
    text_list_free(&urls);
    buffer_free(&missing);
    return metrics;
}

void gke_monitoring_write(json_t *metrics, struct buffer *out)
{
    const char *name;
    json_t *figures;
    json_object_foreach (metrics, name, figures) {
        const char *statistic;
        json_t *value;
        buffer_printf(out, "Metric Name: %s\n", name);
        json_object_foreach (figures, statistic, value) {
            buffer_printf(out, "%s: %s\n", statistic, python_real(json_real_value(value)).text);
        }
    }
}
