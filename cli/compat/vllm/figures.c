#include "cli/compat/vllm/figures.h"

#include <stdio.h>

#include "cli/compat/vllm/counters.h"
#include "master/report/json_building.h"

#define KEY_CAPACITY 96
#define SPACES " \t\r\n"

enum column_of_requests {
    INPUT_LENS,
    OUTPUT_LENS,
    TTFTS,
    ITLS,
    LATENCIES,
    START_TIMES,
    QUEUE_TIMES,
    GENERATED_TEXTS,
    ERRORS,
    LIST_COUNT,
};

static const struct {
    const char *key;
    bool is_detail;
    bool is_for_pooling;
} lists[LIST_COUNT] = {
    [INPUT_LENS] = {"input_lens", true, true},
    [OUTPUT_LENS] = {"output_lens", true, false},
    [TTFTS] = {"ttfts", true, false},
    [ITLS] = {"itls", true, false},
    [LATENCIES] = {"latencies", false, true},
    [START_TIMES] = {"start_times", true, false},
    [QUEUE_TIMES] = {"queue_times", false, true},
    [GENERATED_TEXTS] = {"generated_texts", true, false},
    [ERRORS] = {"errors", true, true},
};

json_t *vllm_real_json(double value)
{
    return isinf(value) ? json_string("inf") : figure(value);
}

struct python_text vllm_percentile_word(double percent)
{
    struct python_text word = python_real(percent);
    if (percent == floor(percent)) {
        snprintf(word.text, sizeof word.text, "%d", (int)percent);
    }
    return word;
}

static json_t *text_json(const char *text)
{
    return text ? python_string(span_of(text)) : json_null();
}

static json_t *add_metadata(json_t *object, const struct text_list *pairs)
{
    for (size_t i = 0; i < pairs->count; i++) {
        struct span key;
        struct span value = span_of(pairs->items[i]);
        span_split(&value, '=', &key);
        json_t *name = python_string(span_trim(key, SPACES));
        object = with(object, json_string_value(name), python_string(span_trim(value, SPACES)));
        json_decref(name);
    }
    return object;
}

static json_t *settings_json(const struct vllm_run *run)
{
    const struct vllm_arguments *arguments = run->arguments;
    const char *backend = vllm_backend_of(arguments)->name;
    json_t *object = json_pack("{ssssss}", "date", python_stamp(run->end_unix_s).text,
                               "endpoint_type", backend, "backend", backend);
    object = with(object, "label", text_json(arguments->label));
    object = with(object, "model_id", text_json(arguments->model));
    object = with(object, "tokenizer_id", text_json(vllm_tokenizer_of(arguments)));
    object = with(object, "num_prompts", json_integer(arguments->num_prompts));
    object = add_metadata(object, &arguments->metadata);
    object = with(object, "request_rate", vllm_real_json(arguments->request_rate));
    object = with(object, "burstiness", vllm_real_json(arguments->burstiness));
    object = with(object, "max_concurrency",
                  arguments->max_concurrency > 0 ? json_integer(arguments->max_concurrency)
                                                 : json_null());
    if (arguments->ramp_strategy) {
        object = with(object, "ramp_up_strategy", json_string(arguments->ramp_strategy));
        object = with(object, "ramp_up_start_rps", json_integer(arguments->ramp_start_per_s));
        object = with(object, "ramp_up_end_rps", json_integer(arguments->ramp_end_per_s));
    }
    return object;
}

struct totals {
    int64_t requests;
    int64_t inputs;
    int64_t input_tokens;
    int64_t output_tokens;
};

static struct totals totals_of(const struct vllm_run *run)
{
    struct totals totals = {0};
    for (size_t i = 0; i < run->tally->count; i++) {
        const struct vllm_request *request = &run->tally->requests[i];
        if (request->is_ok) {
            totals.requests++;
            totals.inputs += plan_inputs_at(run->plan, request->index);
            totals.input_tokens += request->input_tokens;
            totals.output_tokens += request->output_tokens;
        }
    }
    return totals;
}

int64_t vllm_count_failed(const struct vllm_run *run)
{
    return (int64_t)run->tally->count - totals_of(run).requests + run->lost;
}

static json_t *rate_json(const struct vllm_run *run, double amount)
{
    return figure(run->tally->duration_s > 0 ? amount / run->tally->duration_s : 0);
}

static json_t *add_pooling_totals(json_t *object, const struct vllm_run *run, struct totals totals)
{
    object = with(object, "total_input_tokens", json_integer(totals.input_tokens));
    object = with(object, "total_input_sequences", json_integer(totals.inputs));
    object = with(object, "request_throughput", rate_json(run, (double)totals.requests));
    object = with(object, "input_sequence_throughput", rate_json(run, (double)totals.inputs));
    return with(object, "total_token_throughput", rate_json(run, (double)totals.input_tokens));
}

static json_t *add_generation_totals(json_t *object, const struct vllm_run *run,
                                     struct totals totals)
{
    int64_t good = vllm_tally_count_good(run->tally, &run->arguments->goodput);
    object = with(object, "failed", json_integer(vllm_count_failed(run)));
    object = with(object, "total_input_tokens", json_integer(totals.input_tokens));
    object = with(object, "total_output_tokens", json_integer(totals.output_tokens));
    object = with(object, "request_throughput", rate_json(run, (double)totals.requests));
    object =
        with(object, "request_goodput",
             run->arguments->goodput_texts.count > 0 ? rate_json(run, (double)good) : json_null());
    object = with(object, "output_throughput", rate_json(run, (double)totals.output_tokens));
    return with(object, "total_token_throughput",
                rate_json(run, (double)(totals.input_tokens + totals.output_tokens)));
}

static json_t *gaps_json(const struct vllm_tally *tally, const struct vllm_request *request)
{
    json_t *gaps = json_array();
    for (size_t event = 1; event < request->event_count; event++) {
        gaps = appended(gaps, figure(vllm_tally_gap_s(tally, request, event)));
    }
    return gaps;
}

static json_t *cell_json(const struct vllm_run *run, const struct vllm_request *request,
                         enum column_of_requests list)
{
    switch (list) {
    case INPUT_LENS:
        return json_integer(request->input_tokens);
    case OUTPUT_LENS:
        return json_integer(request->output_tokens);
    case TTFTS:
        return figure(request->ttft_s);
    case ITLS:
        return gaps_json(run->tally, request);
    case LATENCIES:
        return figure(request->latency_s);
    case START_TIMES:
        return figure(run->start_monotonic_s + request->sent_s);
    case QUEUE_TIMES:
        return figure(vllm_queue_time_s(request));
    case GENERATED_TEXTS:
        return python_string(vllm_tally_text(run->tally, request));
    default:
        return python_string(vllm_tally_error(run->tally, request));
    }
}

static json_t *add_lists(json_t *object, const struct vllm_run *run, bool pools)
{
    for (enum column_of_requests list = 0; list < LIST_COUNT; list++) {
        if ((lists[list].is_detail && !run->arguments->saves_details) ||
            (pools && !lists[list].is_for_pooling)) {
            continue;
        }
        json_t *cells = json_array();
        for (size_t i = 0; i < run->tally->count; i++) {
            cells = appended(cells, cell_json(run, &run->tally->requests[i], list));
        }
        object = with(object, lists[list].key, cells);
    }
    return object;
}

static json_t *add_peaks(json_t *object, const struct vllm_run *run)
{
    struct vllm_peaks peaks = {0};
    bool ok = vllm_tally_find_peaks(run->tally, &peaks);
    object = with(object, "max_output_tokens_per_s", ok ? figure(peaks.tokens_per_s) : NULL);
    object = with(object, "max_concurrent_requests", json_integer(peaks.requests));
    return with(object, "rtfx", rate_json(run, run->audio_s));
}

static double rate_at(const struct vllm_run *run, int64_t index)
{
    double start = (double)run->arguments->ramp_start_per_s;
    double end = (double)run->arguments->ramp_end_per_s;
    double part = fmin((double)index / (double)max_i64(run->plan->num_requests - 1, 1), 1);
    return run->plan->ramp_shape == RAMP_LINEAR ? start + (end - start) * part
                                                : start * pow(end / start, part);
}

static json_t *rate_change_json(const struct vllm_run *run, int64_t rate, double at_s)
{
    return json_pack("{sIss}", "rps", (json_int_t)rate, "timestamp",
                     python_iso_time(run->start_unix_s + at_s).text);
}

static json_t *rate_changes_json(const struct vllm_run *run)
{
    int64_t reached = run->arguments->ramp_start_per_s;
    json_t *changes = appended(json_array(), rate_change_json(run, reached, 0));
    for (size_t i = 0; i < run->tally->count; i++) {
        const struct vllm_request *request = &run->tally->requests[i];
        while (reached < (int64_t)rate_at(run, request->index)) {
            changes = appended(changes, rate_change_json(run, ++reached, request->due_s));
        }
    }
    return changes;
}

static json_t *add_statistic(json_t *object, const char *lead, const char *name,
                             enum vllm_metric metric, json_t *value)
{
    char key[KEY_CAPACITY];
    snprintf(key, sizeof key, "%s%s_%s_ms", lead, name, vllm_metric_name(metric));
    return with(object, key, value);
}

static json_t *add_statistics(json_t *object, const struct vllm_run *run, enum vllm_metric metric)
{
    const struct vllm_percentiles *percentiles = &run->arguments->percentiles;
    struct sample_set samples = {0};
    vllm_tally_gather_ms(run->tally, metric, &samples);
    object = add_statistic(object, "", "mean", metric,
                           samples.failed ? NULL : figure(sample_set_mean(&samples)));
    object =
        add_statistic(object, "", "median", metric, figure(sample_set_percentile(&samples, 50)));
    object = add_statistic(object, "", "std", metric, figure(sample_set_sd(&samples)));
    for (size_t i = 0; i < percentiles->count; i++) {
        double percent = percentiles->items[i];
        object = add_statistic(object, "p", vllm_percentile_word(percent).text, metric,
                               figure(sample_set_percentile(&samples, percent)));
    }
    sample_set_free(&samples);
    return object;
}

json_t *vllm_figures(const struct vllm_run *run)
{
    if (run->tally->failed) {
        return NULL;
    }
    bool pools = vllm_backend_pools(vllm_backend_of(run->arguments));
    struct totals totals = totals_of(run);
    json_t *object = with(settings_json(run), "duration", figure(run->tally->duration_s));
    object = with(object, "completed", json_integer(totals.requests));
    object = (pools ? add_pooling_totals : add_generation_totals)(object, run, totals);
    object = add_lists(object, run, pools);
    object = pools ? object : add_peaks(object, run);
    if (run->plan->ramp_over == RAMP_OVER_REQUESTS) {
        object = with(object, "rps_change_events", rate_changes_json(run));
    }
    object = vllm_counters_add(object, &run->server, run->tally->duration_s);
    for (enum vllm_metric metric = 0; metric < VLLM_METRIC_COUNT; metric++) {
        object =
            run->arguments->shows_metric[metric] ? add_statistics(object, run, metric) : object;
    }
    return object;
}
