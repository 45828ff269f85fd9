/* What vLLM itself refuses, and what Throng cannot do for it. */
#include <math.h>

#include "cli/compat/vllm/arguments.h"
#include "common/base/console.h"

static bool check_endpoint(const struct vllm_arguments *arguments, struct error *error)
{
    const struct vllm_backend *backend = vllm_backend_of(arguments);
    if (backend->nearest) {
        return error_set(error, "Throng does not have --backend %s; the nearest is %s",
                         backend->name, backend->nearest);
    }
    if (!arguments->endpoint) {
        return true;
    }
    struct span path = {arguments->endpoint, strcspn(arguments->endpoint, "?")};
    bool is_chat = span_ends_with(path, "chat/completions");
    bool is_translation = span_ends_with(path, "translations");
    bool fits = is_translation ? backend->work == WORK_TRANSCRIPTION
                               : span_ends_with(path, backend->path_ending);
    if (is_chat && !(fits && backend->chats)) {
        return error_set(error, "that --endpoint takes chats; add --backend openai-chat");
    }
    return fits || error_set(error, "--endpoint must end in %s for --backend %s; change one",
                             backend->path_ending, backend->name);
}

static bool check_ramp(const struct options *options, const struct vllm_arguments *arguments,
                       struct error *error)
{
    if (!arguments->ramp_strategy) {
        return true;
    }
    if (isfinite(arguments->request_rate)) {
        return error_set(error,
                         "--ramp-up-strategy and --request-rate each set the rate; keep one");
    }
    if (!options_given(options, "ramp-up-start-rps") ||
        !options_given(options, "ramp-up-end-rps")) {
        return error_set(error,
                         "--ramp-up-strategy needs --ramp-up-start-rps and --ramp-up-end-rps");
    }
    if (arguments->ramp_start_per_s > arguments->ramp_end_per_s) {
        return error_set(error, "--ramp-up-start-rps is above --ramp-up-end-rps; lower it");
    }
    return arguments->ramp_start_per_s > 0 || strcmp(arguments->ramp_strategy, "linear") == 0 ||
           error_set(error, "an exponential ramp cannot start from 0; raise --ramp-up-start-rps");
}

static bool check_load(const struct options *options, const struct vllm_arguments *arguments,
                       struct error *error)
{
    if (arguments->probe_rate > 0) {
        return error_set(error, "Throng does not have --probe-request-rate; the nearest is a "
                                "`throng run -p 2 -o 1 --qps RATE` beside this run");
    }
    if (options_given(options, "self-timed") && arguments->dataset != VLLM_TIMED_TRACE) {
        return error_set(error, "%s goes only with --dataset-name timed_trace; remove it",
                         options_origin(options, "self-timed"));
    }
    bool may_take_all = arguments->dataset >= VLLM_CUSTOM && arguments->dataset <= VLLM_SPEC_BENCH;
    return (arguments->num_prompts > 0 || may_take_all ||
            error_set(error, "--num-prompts must be at least 1, but for a custom or Spec-Bench "
                             "file; raise it")) &&
           check_ramp(options, arguments, error);
}

static bool check_dataset(const struct vllm_arguments *arguments, struct error *error)
{
    const struct vllm_backend *backend = vllm_backend_of(arguments);
    bool generates = backend->work == WORK_GENERATE;
    int64_t dataset = arguments->dataset;
    if (dataset == VLLM_SPEED_BENCH) {
        return error_set(error,
                         "Throng does not have --dataset-name speed_bench; the nearest is custom, "
                         "with the subset's file as --dataset-path and --backend openai-chat");
    }
    if (dataset < VLLM_SONNET && arguments->dataset_path) {
        return error_set(error, "random prompts take no --dataset-path; give the file's kind with "
                                "--dataset-name, such as sharegpt or custom");
    }
    if (dataset >= VLLM_SONNET && !arguments->dataset_path) {
        return error_set(error, "this --dataset-name needs a file; give it with --dataset-path");
    }
    const char *needed = NULL;
    if (dataset == VLLM_RANDOM_MM && !(generates && backend->chats)) {
        needed = "openai-chat";
    } else if (dataset == VLLM_TIMED_TRACE && !(generates && !backend->chats)) {
        needed = "openai";
    } else if (dataset == VLLM_RANDOM_RERANK && (!vllm_backend_pools(backend) || backend->chats)) {
        needed = "vllm-rerank or openai-embeddings";
    }
    if (needed) {
        return error_set(error, "this --dataset-name needs --backend %s; change one", needed);
    }
    bool has_query =
        dataset == VLLM_RANDOM_RERANK || (dataset == VLLM_RANDOM && arguments->batch_size > 1);
    return backend->work != WORK_RERANK || has_query ||
           error_set(error, "--backend vllm-rerank needs a query and documents; add "
                            "--dataset-name random-rerank");
}

static const char *why_not_shown(const struct vllm_arguments *arguments, enum vllm_metric metric)
{
    if (metric == VLLM_METRIC_COUNT) {
        return "there is no such metric";
    }
    if (metric < VLLM_E2EL && vllm_backend_pools(vllm_backend_of(arguments))) {
        return "this backend streams no tokens";
    }
    if (metric > VLLM_E2EL && arguments->max_concurrency == 0) {
        return "it needs --max-concurrency";
    }
    return metric == VLLM_QUEUED_E2EL && isinf(arguments->request_rate) ? "it needs --request-rate"
                                                                        : NULL;
}

static void choose_metrics(struct vllm_arguments *arguments)
{
    const char *usual = vllm_backend_pools(vllm_backend_of(arguments)) ? "e2el" : "ttft,tpot,itl";
    const char *text = arguments->metrics_text;
    for (struct span name, rest = span_of(text && *text ? text : usual); rest.size > 0;) {
        span_split(&rest, ',', &name);
        enum vllm_metric metric = vllm_metric_named(span_trim(name, " "));
        const char *obstacle = why_not_shown(arguments, metric);
        if (obstacle) {
            console_note("Note: --percentile-metrics names \"%.*s\" in vain: %s.", (int)name.size,
                         name.data, obstacle);
        } else {
            arguments->shows_metric[metric] = true;
        }
    }
}

static bool read_texts(const struct options *options, struct vllm_arguments *arguments,
                       struct error *error)
{
    for (size_t i = 0; i < arguments->goodput_texts.count; i++) {
        if (!vllm_read_limit(arguments->goodput_texts.items[i], &arguments->goodput, error)) {
            return options_blame(options, "goodput", error);
        }
    }
    return (vllm_read_percentiles(arguments->percentiles_text, &arguments->percentiles, error) ||
            options_blame(options, "metric-percentiles", error)) &&
           (vllm_read_ranges(arguments->range_text, &arguments->ranges, error) ||
            options_blame(options, "random-range-ratio", error)) &&
           (vllm_read_buckets(arguments->buckets_text, &arguments->buckets, error) ||
            options_blame(options, "random-mm-bucket-config", error)) &&
           (vllm_read_item_caps(arguments->item_caps_text, &arguments->item_caps, error) ||
            options_blame(options, "random-mm-limit-mm-per-prompt", error));
}

bool vllm_arguments_finish(struct options *options, struct error *error)
{
    struct vllm_arguments *arguments = options_settings(options);
    if (!check_endpoint(arguments, error) || !check_load(options, arguments, error) ||
        !check_dataset(arguments, error) || !read_texts(options, arguments, error)) {
        return false;
    }
    choose_metrics(arguments);
    return true;
}
