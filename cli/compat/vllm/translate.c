#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/compat/dialect.h"
#include "cli/compat/model_list.h"
#include "cli/compat/python.h"
#include "cli/compat/vllm/arguments.h"
#include "cli/compat/vllm/counters.h"
#include "cli/compat/vllm/datasets.h"
#include "cli/compat/vllm/report.h"
#include "common/base/random.h"
#include "common/url.h"
#include "master/hub/hub.h"

/* Above these the native options end. The gaps of such a shape are even to a thousandth. */
#define MOST_BURSTINESS 1e6
#define LONGEST_LIMIT_MS 1e11

static void write_base_url(struct translation *translation, struct buffer *url)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const char *host = arguments->host;
    const char *scheme_end = strstr(host, "://");
    if (!scheme_end) {
        bool needs_brackets = host[0] != '[' && strchr(host, ':');
        buffer_printf(url, needs_brackets ? "http://[%s]" : "http://%s", host);
    } else {
        buffer_append_text(url, host);
    }
    bool has_room = !scheme_end || !strpbrk(scheme_end + strlen("://"), ":/?");
    if (has_room && (translation_use(translation, "port") || !scheme_end)) {
        buffer_printf(url, ":%" PRId64, arguments->port);
    }
}

/* vLLM appends the path to the URL as it is, whereas Throng first takes a "/v1" off that. */
static void set_endpoint(struct translation *translation, const char *url)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const char *path = arguments->endpoint;
    struct url_place place;
    struct error unused;
    if (!path) {
        return;
    }
    path += path[0] == '/';
    const char *cut =
        url_check(url, &unused) && url_locate(url, &place) ? place.path + place.root_size : "";
    bool is_repeated = *cut && span_starts_with(span_of(path), cut + 1);
    translation_set(translation, "endpoint", "endpoint", "%s/%s", is_repeated ? "" : cut, path);
}

static void set_server(struct translation *translation, const struct vllm_arguments *arguments)
{
    struct buffer url = {0};
    if (arguments->base_urls.count > 0) {
        translation_set_each(translation, "host", "base-url", &arguments->base_urls);
        buffer_append_text(&url, arguments->base_urls.items[0]);
    } else {
        write_base_url(translation, &url);
        translation_set(translation, "host", "host", "%s", buffer_text(&url));
    }
    set_endpoint(translation, buffer_text(&url));
    translation->failed |= url.failed;
    buffer_free(&url);
    translation_set_each(translation, "header", "header", &arguments->headers);
    translation_copy(translation, "insecure", "insecure");
    if (arguments->api_key) {
        translation_set(translation, "api-key", "api-key", "%s", arguments->api_key);
    }
}

/* Requests name its `id`, and the result and the tokenizer its `root`. */
static bool take_first_model(struct translation *translation, struct vllm_arguments *arguments,
                             struct error *error)
{
    json_t *entries = model_list_ask(translation, "/v1/models", error);
    if (!entries) {
        return false;
    }
    const json_t *first = json_array_get(entries, 0);
    const char *id = json_string_value(json_object_get(first, "id"));
    const char *root = json_string_value(json_object_get(first, "root"));
    bool ok = text_replace(&arguments->model, root && *root ? root : id) &&
              (arguments->served_name || text_replace(&arguments->served_name, id));
    json_decref(entries);
    return ok || error_out_of_memory(error);
}

static bool set_models(struct translation *translation, struct vllm_arguments *arguments,
                       struct error *error)
{
    if (!translation_use(translation, "model") && !arguments->own.prints_native &&
        !take_first_model(translation, arguments, error)) {
        return false;
    }
    if (arguments->lora_modules.count > 0) {
        translation_set_each(translation, "model", "lora-modules", &arguments->lora_modules);
        return true;
    }
    if (arguments->model) {
        translation_set(translation, "model", "model", "%s", arguments->model);
    }
    if (arguments->served_name) {
        translation_set(translation, "served-model-name", "served-model-name", "%s",
                        arguments->served_name);
    }
    return true;
}

/* A model's name is often no tokenizer's, and the user who gave none needs the way out. */
static bool check_model_tokenizer(const char *name, struct error *error)
{
    bool has_other_format = false;
    char *path = hub_find_tokenizer(name, &has_other_format, error);
    bool ok = path || has_other_format;
    free(path);
    return ok || error_set(error,
                           "the model has no tokenizer here; give --tokenizer, or do without by "
                           "--skip-tokenizer-init. %.500s",
                           error->message);
}

static bool set_tokenizer(struct translation *translation, const struct vllm_arguments *arguments,
                          struct error *error)
{
    const char *name = vllm_tokenizer_of(arguments);
    translation_use(translation, "skip-tokenizer-init");
    if (name) {
        translation_set(translation, "tokenizer", arguments->tokenizer ? "tokenizer" : "model",
                        "%s", name);
    }
    return !name || arguments->tokenizer || arguments->own.prints_native ||
           check_model_tokenizer(name, error);
}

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
static bool lift_fields(struct translation *translation, json_t *body)
{
    static const char *const lifted[][2] = {
        {"max_tokens", "max-tokens"}, {"max_completion_tokens", "max-tokens"}, {"n", "n"}};
    bool has_length = false;
    for (size_t i = 0; i < COUNT_OF(lifted); i++) {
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
    *has_length = lift_fields(translation, extra);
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
    set_server(translation, arguments);
    set_requests(translation, arguments);
    set_request_ids(translation, arguments);
    set_load(translation, arguments);
    set_reports(translation, arguments);
    return set_body(translation, arguments, &has_length, error) &&
           vllm_translate_dataset(translation, has_length, error) &&
           set_models(translation, arguments, error) &&
           set_tokenizer(translation, arguments, error);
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
