#include <inttypes.h>
#include <math.h>

#include "cli/compat/dialect.h"
#include "cli/compat/gke/arguments.h"
#include "cli/compat/gke/monitoring.h"
#include "cli/compat/gke/report.h"
#include "cli/compat/python.h"
#include "common/base/clock.h"
#include "common/url.h"

/* The original's, for every request to Saxml. */
#define SAX_TOP_K 50

static void set_address(struct translation *translation, const struct gke_arguments *arguments)
{
    const char *host = arguments->host;
    if (strstr(host, "://")) {
        translation_set(translation, "host", "host", "%s", host);
        translation_pass_over(translation, "port", "--host is a whole URL");
    } else {
        bool needs_brackets = strchr(host, ':') && host[0] != '[';
        translation_set(translation, "host", "host",
                        needs_brackets ? "http://[%s]:%" PRId64 : "http://%s:%" PRId64, host,
                        arguments->port);
        translation_use(translation, "port");
    }
    translation_set(translation, "provider", "backend", "%s",
                    gke_backends[arguments->backend].provider);
    if (arguments->backend == GKE_VLLM) {
        translation_pass_over(translation, "endpoint", "vllm always has v1/completions");
    } else {
        translation_set(translation, "endpoint", "endpoint", "/%s",
                        arguments->endpoint + strspn(arguments->endpoint, "/"));
    }
    translation_set(translation, "keep-alive", NULL, "off");
}

/* What all requests call the model, where --models only labels them; else empty. */
static struct span served_name(const struct gke_arguments *arguments)
{
    const char *triton_path = strstr(arguments->endpoint, &URL_TRITON_MODELS[1]);
    if (arguments->backend == GKE_VLLM) {
        return span_of("");
    }
    if (arguments->backend == GKE_SAX) {
        return span_of(arguments->sax_model ? arguments->sax_model : "");
    }
    if (arguments->backend == GKE_TRITON && triton_path) {
        const char *name = triton_path + strlen(&URL_TRITON_MODELS[1]);
        return (struct span){name, strcspn(name, "/")};
    }
    return span_of(arguments->models.count > 1 ? arguments->models.items[0] : "");
}

static void set_models(struct translation *translation, const struct gke_arguments *arguments)
{
    struct span name = served_name(arguments);
    translation_set_each(translation, "model", "models", &arguments->models);
    for (size_t i = 0; name.size > 0 && i < arguments->models.count; i++) {
        translation_set(translation, "served-model-name",
                        arguments->backend == GKE_SAX ? "sax_model" : "models", "%.*s",
                        (int)name.size, name.data);
    }
    if (arguments->backend == GKE_SAX) {
        translation_use(translation, "sax_model");
    } else {
        translation_pass_over(translation, "sax_model", "it needs --backend sax");
    }
}

static void set_load(struct translation *translation, const struct gke_arguments *arguments)
{
    translation_set(translation, "num-requests", "num-prompts", "%" PRId64,
                    arguments->num_prompts * (int64_t)arguments->models.count);
    translation_set(translation, "qps", "request-rate", "%s",
                    python_real(arguments->request_rate).text);
    if (isfinite(arguments->request_rate)) {
        translation_set(translation, "qps-distribution", "request-rate", "exponential");
        translation_set(translation, "rate-per-model", "request-rate", "on");
    }
    translation_set(translation, "seed", "seed", "%" PRId64,
                    translation_use(translation, "seed") ? arguments->seed
                                                         : clock_wall_ns() / NS_PER_S);
    translation_set(translation, "request-timeout", "request-timeout", "%.6f",
                    arguments->request_timeout_s > 0 ? arguments->request_timeout_s
                                                     : GKE_LONGEST_TIMEOUT_S);
    translation_set(translation, "steady-state", NULL, "off");
}

static void set_workload(struct translation *translation, const struct gke_arguments *arguments)
{
    translation_copy(translation, "tokenizer", "tokenizer");
    if (arguments->uses_dummy_text) {
        translation_set(translation, "dataset", "use-dummy-text", "padded");
        translation_set(translation, "pad-token-id", "use-dummy-text", "0");
        translation_copy(translation, "prompt-tokens", "max-input-length");
        translation_copy(translation, "max-tokens", "max-output-length");
        translation_pass_over(translation, "dataset", "--use-dummy-text takes its place");
        return;
    }
    translation_set(translation, "dataset", "dataset", "sharegpt");
    translation_copy(translation, "dataset-path", "dataset");
    translation_set(translation, "ignore-speakers", NULL, "on");
    translation_set(translation, "draw", NULL, "random");
    translation_copy(translation, "max-input-tokens", "max-input-length");
    translation_copy(translation, "max-output-tokens", "max-output-length");
    translation_set(translation, "max-total-tokens", NULL, "%d", PLAN_MAX_TOKENS);
}

static void set_temperature(struct translation *translation, const struct gke_arguments *arguments)
{
    translation_set(translation, "temperature", "use-beam-search", "%d",
                    arguments->searches_beams ? 0 : 1);
    translation_set(translation, "top-p", NULL, "1");
}

/* As fields, since the native options refuse what only some releases of these servers take. */
static void set_search_fields(struct translation *translation,
                              const struct gke_arguments *arguments)
{
    translation_set(translation, "extra-body", "best-of",
                    "{\"best_of\":%" PRId64 ",\"use_beam_search\":%s}", arguments->best_of,
                    arguments->searches_beams ? "true" : "false");
}

static void set_triton_beams(struct translation *translation, const struct gke_arguments *arguments)
{
    if (!arguments->searches_beams) {
        translation_pass_over(translation, "best-of", "Triton takes it only as a number of beams");
        return;
    }
    translation_copy(translation, "n", "best-of");
    if (arguments->best_of > 1) {
        translation_set(translation, "use-beam-search", "use-beam-search", "on");
    }
}

static void set_sampling(struct translation *translation, const struct gke_arguments *arguments)
{
    switch (arguments->backend) {
    case GKE_SAX:
        translation_set(translation, "top-k", NULL, "%d", SAX_TOP_K);
        /* fall through */
    case GKE_VLLM:
        set_temperature(translation, arguments);
        set_search_fields(translation, arguments);
        break;
    case GKE_TRITON:
        set_temperature(translation, arguments);
        set_triton_beams(translation, arguments);
        break;
    case GKE_TGI:
        translation_set(translation, "extra-body", "best-of",
                        "{\"parameters\":{\"best_of\":%" PRId64 ",\"do_sample\":true}}",
                        arguments->best_of);
        translation_pass_over(translation, "use-beam-search", "TGI has no beam search");
        break;
    default:
        translation_pass_over(translation, "best-of", "this backend writes one sequence");
        translation_pass_over(translation, "use-beam-search", "this backend has no beam search");
    }
    if (arguments->backend == GKE_NAIVE_TRANSFORMERS) {
        translation_copy(translation, "top-k", "top-k");
    } else {
        translation_pass_over(translation, "top-k", "only naive_transformers is sent it");
    }
}

static void set_streaming(struct translation *translation, const struct gke_arguments *arguments)
{
    bool streams = gke_streams(arguments);
    if (!gke_backends[arguments->backend].streams) {
        translation_pass_over(translation, "stream-request", "only vllm and jetstream stream");
    }
    translation_set(translation, "stream", "stream-request", streams ? "on" : "off");
    translation_set(translation, "ignore-eos", "stream-request",
                    streams && arguments->backend == GKE_VLLM ? "on" : "off");
}

static void use_if(struct translation *translation, const char *flag, bool has_effect,
                   const char *why_not)
{
    if (has_effect) {
        translation_use(translation, flag);
    } else {
        translation_pass_over(translation, flag, why_not);
    }
}

static void set_outputs(struct translation *translation, const struct gke_arguments *arguments)
{
    const char *no_files = "it needs --save-json-results";
    const char *no_upload = "it needs --output-bucket and --save-json-results";
    translation_copy(translation, "machine-cost", "machine-cost");
    translation_copy(translation, "prometheus-port", "prometheus-port");
    translation_copy(translation, "prometheus-host", "prometheus-host");
    translation_use(translation, "save-json-results");
    translation_use(translation, "save-aggregated-result");
    use_if(translation, "file-prefix", arguments->saves_json, no_files);
    use_if(translation, "additional-metadata-metrics-to-save", arguments->saves_json, no_files);
    use_if(translation, "output-bucket", arguments->saves_json, no_files);
    use_if(translation, "output-bucket-filepath", gke_uploads(arguments), no_upload);
    use_if(translation, "output-bucket-endpoint", gke_uploads(arguments), no_upload);
    use_if(translation, "scrape-server-metrics", gke_scrapes(arguments),
           "only vllm and jetstream have metrics to ask for");
    use_if(translation, "monitoring-endpoint", gke_scrapes(arguments),
           "it needs --scrape-server-metrics, and vllm or jetstream");
}

static bool translate(struct translation *translation, struct error *error)
{
    const struct gke_arguments *arguments = options_settings(translation->arguments);
    set_address(translation, arguments);
    set_models(translation, arguments);
    set_load(translation, arguments);
    set_workload(translation, arguments);
    set_sampling(translation, arguments);
    set_streaming(translation, arguments);
    set_outputs(translation, arguments);
    return !gke_scrapes(arguments) || gke_monitoring_translate(translation, error);
}

const struct dialect gke_dialect = {
    .name = "gke",
    .program = "The GKE latency profile generator",
    .syntax = &gke_syntax,
    .leading_words = {"benchmark_serving.py"},
    .translate = translate,
    .open = gke_report_open,
    .close = gke_report_close,
};
