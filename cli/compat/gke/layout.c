#include "cli/compat/gke/layout.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/compat/python.h"
#include "common/base/clock.h"
#include "master/report/json_building.h"

#define S_PER_MIN 60
#define WAITING " (includes waiting time on server)"

static const struct {
    const char *key;
    const char *label;
} sets[GKE_SET_COUNT] = {
    [GKE_PER_TOKEN_S] = {"per_token_latency", "seconds/token" WAITING},
    [GKE_TTFT_S] = {"TTFT", "Time to First Token (s)"},
    [GKE_LATENCY_MS] = {"latency", "milliseconds/request" WAITING},
    [GKE_PER_OUTPUT_TOKEN_MS] = {"per_output_token_latency", "milliseconds/output_token" WAITING},
    [GKE_INPUT_TOKENS] = {"input_len", "input length"},
    [GKE_OUTPUT_TOKENS] = {"output_len", "output length"},
};

static double per_min(const struct gke_tally *tally, double amount)
{
    return S_PER_MIN * gke_tally_per_s(tally, amount);
}

static void write_average(const struct gke_tally *tally, enum gke_set set, struct buffer *out)
{
    buffer_printf(out, "Average %s: %.2f\n", sets[set].label, sample_set_mean(&tally->sets[set]));
}

void gke_layout_lines(const struct gke_outcome *outcome, struct buffer *out)
{
    const struct gke_tally *tally = outcome->tally;
    double input = gke_tally_sum(tally, GKE_INPUT_TOKENS);
    double output = gke_tally_sum(tally, GKE_OUTPUT_TOKENS);
    buffer_printf(out, "====Result for Model: %s====\nErrors: {", outcome->model);
    for (enum gke_error error = 0; error < GKE_ERROR_COUNT; error++) {
        buffer_printf(out, "%s'%s': %" PRId64, error > 0 ? ", " : "", gke_error_name(error),
                      tally->errors[error]);
    }
    buffer_printf(out,
                  "}\nTotal time: %.2f s\nSuccessful/total requests: %" PRId64 "/%" PRId64
                  "\nRequests/min: %.2f\nOutput_tokens/min: %.2f\nInput_tokens/min: %.2f\n"
                  "Tokens/min: %.2f\n",
                  gke_tally_duration_s(tally), gke_tally_succeeded(tally), tally->attempted,
                  per_min(tally, (double)gke_tally_succeeded(tally)), per_min(tally, output),
                  per_min(tally, input), per_min(tally, input + output));
    if (gke_streams(outcome->arguments)) {
        write_average(tally, GKE_TTFT_S, out);
    }
    if (!isnan(outcome->cost)) {
        buffer_printf(out, "Cost $/1k tokens: %s\n", python_real(outcome->cost).text);
    }
    for (enum gke_set set = 0; set < GKE_SET_COUNT; set++) {
        if (set != GKE_TTFT_S) {
            write_average(tally, set, out);
        }
    }
}

/* `set_key` is NULL for the names in summary_stats. */
static json_t *with_statistics(json_t *object, struct sample_set *set, const char *set_key)
{
    const struct {
        const char *name;
        double value;
    } statistics[] = {
        {set_key ? "avg" : "mean", sample_set_mean(set)},
        {"median", sample_set_percentile(set, 50)},
        {"sd", sample_set_sd(set)},
        {"min", sample_set_percentile(set, 0)},
        {"max", sample_set_percentile(set, 100)},
        {"p90", sample_set_percentile(set, 90)},
        {"p99", sample_set_percentile(set, 99)},
    };
    for (size_t i = 0; i < COUNT_OF(statistics); i++) {
        char key[48];
        snprintf(key, sizeof key, "%s%s%s", statistics[i].name, set_key ? "_" : "",
                 set_key ? set_key : "");
        object = with(object, key, figure(statistics[i].value));
    }
    return object;
}

static json_t *request_rate(const struct gke_arguments *arguments)
{
    return isfinite(arguments->request_rate) ? json_real(arguments->request_rate)
                                             : json_string("inf");
}

static json_t *with_tokens(json_t *object, const struct gke_tally *tally, const char *total_key,
                           const char *rate_key, double tokens)
{
    object = with(object, total_key, json_integer(llround(tokens)));
    return with(object, rate_key, figure(per_min(tally, tokens)));
}

static json_t *metrics(const struct gke_outcome *outcome)
{
    struct gke_tally *tally = outcome->tally;
    double input = gke_tally_sum(tally, GKE_INPUT_TOKENS);
    double output = gke_tally_sum(tally, GKE_OUTPUT_TOKENS);
    int64_t succeeded = gke_tally_succeeded(tally);
    json_t *object = with(json_object(), "num_prompts_attempted", json_integer(tally->attempted));
    object = with(object, "num_prompts_succeeded", json_integer(succeeded));
    object = with(object, "request_rate", request_rate(outcome->arguments));
    object = with(object, "server_metrics", json_incref(outcome->server_metrics));
    object = with(object, "benchmark_time", figure(gke_tally_duration_s(tally)));
    object = with(object, "throughput_rps", figure(gke_tally_per_s(tally, (double)succeeded)));
    object = with(object, "throughput", figure(gke_tally_per_s(tally, output)));
    object = with_tokens(object, tally, "total_output_token", "output_tokens_per_min", output);
    object = with_tokens(object, tally, "total_input_tokens", "input_tokens_per_min", input);
    object = with_tokens(object, tally, "total_tokens", "tokens_per_min", input + output);
    for (enum gke_set set = 0; set < GKE_SET_COUNT; set++) {
        if (set != GKE_TTFT_S || gke_streams(outcome->arguments)) {
            object = with_statistics(object, &tally->sets[set], sets[set].key);
        }
    }
    for (enum gke_error error = 0; error < GKE_ERROR_COUNT; error++) {
        object = with(object, gke_error_name(error), json_integer(tally->errors[error]));
    }
    return object;
}

/* Takes both. */
static json_t *merged(json_t *object, json_t *more)
{
    bool ok = json_object_update(object, more) == 0;
    json_decref(more);
    if (!ok) {
        json_decref(object);
    }
    return ok ? object : NULL;
}

static struct python_text stamp(const struct gke_outcome *outcome)
{
    return python_stamp(ns_to_s(outcome->start_unix_ns - outcome->start_unix_ns % NS_PER_S));
}

static json_t *dimensions(const struct gke_outcome *outcome)
{
    const struct gke_arguments *arguments = outcome->arguments;
    return merged(json_pack("{ss ss ss ss}", "date", stamp(outcome).text, "backend",
                            gke_backends[arguments->backend].name, "model_id", outcome->model,
                            "tokenizer_id", arguments->tokenizer),
                  gke_extra_dimensions(arguments));
}

static json_t *config(const struct gke_outcome *outcome)
{
    const struct gke_arguments *arguments = outcome->arguments;
    return json_pack("{ss sI ss s{sI sI}}", "model", outcome->model, "num_models",
                     (json_int_t)arguments->models.count, "model_server",
                     gke_backends[arguments->backend].name, "start_time", "seconds",
                     (json_int_t)(outcome->start_unix_ns / NS_PER_S), "nanos",
                     (json_int_t)(outcome->start_unix_ns % NS_PER_S));
}

static json_t *named_server_metrics(json_t *server_metrics)
{
    json_t *list = json_array();
    const char *name;
    json_t *figures;
    json_object_foreach (server_metrics, name, figures) {
        list = appended(list, merged(json_pack("{ss}", "Name", name), json_incref(figures)));
    }
    return list;
}

static json_t *with_block(json_t *object, const char *key, struct sample_set *set)
{
    return with(object, key, with_statistics(json_object(), set, NULL));
}

static json_t *summary_stats(const struct gke_outcome *outcome)
{
    struct gke_tally *tally = outcome->tally;
    double throughput = gke_tally_per_s(tally, gke_tally_sum(tally, GKE_OUTPUT_TOKENS));
    json_t *stats = with(json_object(), "request_rate", request_rate(outcome->arguments));
    stats = with_block(stats, "request_latency", &tally->sets[GKE_LATENCY_MS]);
    stats = with(stats, "throughput", with(json_object(), "mean", figure(throughput)));
    stats = with_block(stats, "input_length", &tally->sets[GKE_INPUT_TOKENS]);
    stats = with_block(stats, "output_length", &tally->sets[GKE_OUTPUT_TOKENS]);
    stats = with_block(stats, "tpot", &tally->sets[GKE_PER_OUTPUT_TOKEN_MS]);
    stats = with(stats, "model_server_metrics", named_server_metrics(outcome->server_metrics));
    return with(json_object(), "stats", appended(json_array(), stats));
}

void gke_layout_json(const struct gke_outcome *outcome, struct buffer *out)
{
    json_t *root = with(json_object(), "metrics", metrics(outcome));
    root = with(root, "dimensions", dimensions(outcome));
    root = with(root, "config", config(outcome));
    root = with(root, "summary_stats", summary_stats(outcome));
    python_write_json(root, out);
    json_decref(root);
}

void gke_layout_file_name(const struct gke_outcome *outcome, struct buffer *out)
{
    const struct gke_arguments *arguments = outcome->arguments;
    buffer_printf(out, "%s-%s-%sqps-%s-", arguments->file_prefix,
                  gke_backends[arguments->backend].name, python_real(arguments->request_rate).text,
                  stamp(outcome).text);
    for (const char *at = outcome->model; *at; at++) {
        buffer_append(out, *at == '/' ? "-" : at, 1);
    }
    buffer_append_text(out, ".json");
}
