#include <math.h>
#include <stdio.h>

#include "cli/compat/dialect.h"
#include "cli/compat/python.h"
#include "cli/compat/vllm/arguments.h"
#include "cli/compat/vllm/counters.h"
#include "cli/compat/vllm/datasets.h"
#include "cli/compat/vllm/report.h"
#include "cli/compat/vllm/server.h"
#include "common/base/random.h"
#include "master/report/json_building.h"

/* Above these the native options end. The gaps of such a shape are even to a thousandth. */
#define MOST_BURSTINESS 1e6
#define LONGEST_LIMIT_MS 1e11

static void set_sampling(struct translation *translation, const struct vllm_backend *backend)
{
    static const char *const names[] = {
        "temperature",       "top-p", "top-k", "min-p", "frequency-penalty", "presence-penalty",
        "repetition-penalty"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        translation_copy(translation, names[i], names[i]);
    }
    if (backend->chats) {
        return;
    }
    translation_copy(translation, "logprobs", "logprobs");
    if (!options_given(translation->arguments, "repetition-penalty")) {
        translation_set(translation, "repetition-penalty", NULL, "1");
    }
}

/* Throng judges replies by these fields, so it takes them only as options. Returns whether the
 * output length was one. */
static bool lift_fields(struct translation *translation, json_t *body, bool transcribes)
{
    static const char *const lifted[][2] = {
        {"max_tokens", "max-tokens"}, {"max_completion_tokens", "max-tokens"}, {"n", "n"}};
    bool has_length = false;
    for (size_t i = 0; !transcribes && i < COUNT_OF(lifted); i++) {
        const json_t *value = json_object_get(body, lifted[i][0]);
        if (json_is_integer(value)) {
            translation_set(translation, lifted[i][1], "extra-body", "%" JSON_INTEGER_FORMAT,
                            json_integer_value(value));
            json_object_del(body, lifted[i][0]);
            has_length |= strcmp(lifted[i][1], "max-tokens") == 0;
        }
    }
    const char *model = json_string_value(json_object_get(body, "model"));
    if (model) {
        translation_override(translation, "served-model-name", "extra-body", model);
        json_object_del(body, "model");
    }
    if (json_is_true(json_object_get(body, "stream"))) {
        json_object_del(body, "stream");
    }
    return has_length;
}

static bool set_body(struct translation *translation, const struct vllm_arguments *arguments,
                     bool *has_length, struct error *error)
{
    json_t *extra = json_loads(arguments->extra_body ? arguments->extra_body : "{}", 0, NULL);
    if (!json_is_object(extra)) {
        json_decref(extra);
        return error_set(error, "--extra-body must be a JSON object, as in '{\"seed\": 1}'");
    }
    json_t *body = json_loads(vllm_backend_of(arguments)->body, 0, NULL);
    translation_use(translation, "ignore-eos");
    translation_use(translation, "extra-body");
    bool transcribes = vllm_backend_of(arguments)->work == WORK_TRANSCRIPTION;
    int64_t most_tokens = transcribes ? vllm_transcript_tokens(translation) : 0;
    if (most_tokens > 0) {
        body = with(body, "max_completion_tokens", json_integer(most_tokens));
    }
    *has_length = lift_fields(translation, extra, transcribes);
    bool ok = (!vllm_ignores_eos(arguments) ||
               json_object_set_new(body, "ignore_eos", json_true()) == 0) &&
              json_object_update(body, extra) == 0;
    struct buffer text = {0};
    if (ok && json_object_size(body) > 0) {
        python_write_json(body, &text);
        translation_set(translation, "extra-body", "extra-body", "%s", buffer_text(&text));
    }
    translation->failed |= !ok || text.failed;
    buffer_free(&text);
    json_decref(body);
    json_decref(extra);
    return true;
}

static void set_requests(struct translation *translation, const struct vllm_arguments *arguments)
{
    const struct vllm_backend *backend = vllm_backend_of(arguments);
    translation_set(translation, "provider", "backend", "%s", backend->provider);
    translation_set(translation, "task", "backend", "%s", plan_work_name(backend->work));
    translation_set(translation, "chat", "backend", backend->chats ? "on" : "off");
    translation_set(translation, "stream", "backend", vllm_backend_pools(backend) ? "off" : "on");
    translation_set(translation, "request-timeout", NULL, "6h");
    if (backend->work == WORK_GENERATE) {
        set_sampling(translation, backend);
        translation_set(translation, "ignore-eos", NULL, "off");
    }
}

/* A printed plan stays the same from one time to the next. */
static void set_request_ids(struct translation *translation, struct vllm_arguments *arguments)
{
    char prefix[24] = "bench-";
    int64_t fresh;
    if (!arguments->own.prints_native && random_fresh(&fresh)) {
        snprintf(prefix, sizeof prefix, "bench-%08x-", (unsigned)fresh);
    }
    if (arguments->request_id_prefix || text_replace(&arguments->request_id_prefix, prefix)) {
        translation_set(translation, "request-id-prefix", "request-id-prefix", "%s",
                        arguments->request_id_prefix);
    } else {
        translation->failed = true;
    }
}

static void set_arrivals(struct translation *translation, const struct vllm_arguments *arguments)
{
    if (arguments->ramp_strategy) {
        translation_use(translation, "request-rate");
        translation_copy(translation, "qps", "ramp-up-start-rps");
        translation_copy(translation, "ramp-to", "ramp-up-end-rps");
        translation_copy(translation, "ramp-shape", "ramp-up-strategy");
        translation_set(translation, "ramp-over", "ramp-up-strategy", "requests");
    } else {
        translation_set(translation, "qps", "request-rate", "%s",
                        python_real(arguments->request_rate).text);
        if (isinf(arguments->request_rate)) {
            translation_pass_over(translation, "burstiness", "it needs a finite --request-rate");
            return;
        }
        translation_set(translation, "fit-gaps", "request-rate", "on");
    }
    translation_set(translation, "first-gap", NULL, "on");
    translation_use(translation, "burstiness");
    if (arguments->burstiness <= MOST_BURSTINESS) {
        translation_copy(translation, "burstiness", "burstiness");
    }
}

static void set_load(struct translation *translation, const struct vllm_arguments *arguments)
{
    if (!vllm_is_self_timed(translation->arguments)) {
        set_arrivals(translation, arguments);
    }
    translation_copy(translation, "users", "max-concurrency");
    translation_copy(translation, "num-warmups", "num-warmups");
    translation_copy(translation, "ready-check-timeout", "ready-check-timeout-sec");
    translation_copy(translation, "profile", "profile");
    translation_use(translation, "probe-request-rate");
    translation_set(translation, "steady-state", NULL, "off");
}

/* For Throng's own result, which cannot take every limit. */
static void set_goodput(struct translation *translation, const struct vllm_goodput *goodput)
{
    bool fits = true;
    translation_use(translation, "goodput");
    for (enum vllm_metric metric = 0; metric < VLLM_METRIC_COUNT; metric++) {
        double limit_ms = goodput->limit_ms[metric];
        fits &= !goodput->has_limit[metric] || (limit_ms > 0 && limit_ms < LONGEST_LIMIT_MS);
    }
    for (enum vllm_metric metric = 0; fits && metric < VLLM_METRIC_COUNT; metric++) {
        if (goodput->has_limit[metric]) {
            translation_set(translation, "goodput", "goodput", "%s:%s", vllm_metric_name(metric),
                            python_real(goodput->limit_ms[metric]).text);
        }
    }
}

static void set_reports(struct translation *translation, const struct vllm_arguments *arguments)
{
    static const char *const for_files[] = {"save-result",   "append-result",   "save-detailed",
                                            "result-dir",    "result-filename", "label",
                                            "pytorch-format"};
    for (size_t i = 0; i < COUNT_OF(for_files); i++) {
        if (arguments->saves || arguments->appends) {
            translation_use(translation, for_files[i]);
        } else {
            translation_pass_over(translation, for_files[i], "it needs --save-result");
        }
    }
    translation_use(translation, "percentile-metrics");
    translation_use(translation, "metric-percentiles");
    translation_copy(translation, "quiet", "disable-tqdm");
    translation_copy(translation, "metadata", "metadata");
    if (!vllm_backend_pools(vllm_backend_of(arguments))) {
        set_goodput(translation, &arguments->goodput);
        vllm_counters_ask(translation);
    }
}

static bool translate(struct translation *translation, struct error *error)
{
    struct vllm_arguments *arguments = options_settings(translation->arguments);
    bool has_length = false;
    set_requests(translation, arguments);
    set_request_ids(translation, arguments);
    set_load(translation, arguments);
    set_reports(translation, arguments);
    return set_body(translation, arguments, &has_length, error) &&
           vllm_translate_dataset(translation, has_length, error) &&
           vllm_translate_server(translation, error);
}

const struct dialect vllm_dialect = {
    .name = "vllm",
    .program = "vllm bench serve",
    .syntax = &vllm_syntax,
    .leading_words = {"bench", "serve"},
    .translate = translate,
    .open = vllm_report_open,
    .close = vllm_report_close,
};
