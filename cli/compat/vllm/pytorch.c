#include "cli/compat/vllm/pytorch.h"

#include <stdio.h>

#include "cli/compat/vllm/figures.h"
#include "cli/options/slots.h"
#include "master/report/json_building.h"

static const char *const metric_keys[] = {"median_ttft_ms", "mean_ttft_ms", "std_ttft_ms",
                                          "p99_ttft_ms",    "mean_tpot_ms", "median_tpot_ms",
                                          "std_tpot_ms",    "p99_tpot_ms",  "median_itl_ms",
                                          "mean_itl_ms",    "std_itl_ms",   "p99_itl_ms"};
static const char *const bulky_keys[] = {"ttfts", "itls", "generated_texts", "errors"};

static json_t *buckets_json(const struct vllm_buckets *buckets)
{
    json_t *object = json_object();
    for (size_t i = 0; i < buckets->count; i++) {
        const struct vllm_bucket *bucket = &buckets->items[i];
        char key[OPTION_NAME_CAPACITY];
        snprintf(key, sizeof key, "(%d, %d, %d)", bucket->height, bucket->width, bucket->frames);
        object = with(object, key, json_real(bucket->weight));
    }
    return object;
}

static bool holds_json(const struct option *row)
{
    return row->placeholder &&
           (strcmp(row->placeholder, "JSON") == 0 || strcmp(row->placeholder, "RATIO") == 0);
}

/* As argparse would hold it. Secrets are redacted by their types. */
static json_t *argument_json(const struct options *options, const struct option *row)
{
    const struct slot *slot = slot_named(options, row->name);
    if (row->type == &option_switch) {
        return json_boolean(*(const bool *)slot->field);
    }
    if (slot->source == OPTION_UNSET) {
        return json_null();
    }
    if (row->type == &option_real) {
        return vllm_real_json(*(const double *)slot->field);
    }
    if (row->type == &option_path) {
        return python_string(span_of(*(char *const *)slot->field));
    }
    json_t *parsed =
        holds_json(row) ? json_loads(*(char *const *)slot->field, JSON_DECODE_ANY, NULL) : NULL;
    return parsed ? parsed : options_value(options, row->name);
}

/* vLLM has changed these by the time that it writes them. */
static json_t *settle_arguments(json_t *object, const struct options *options)
{
    static const char *const output_keys[] = {
        "random_output_len",           "sonnet_output_len", "sharegpt_output_len",
        "custom_output_len",           "hf_output_len",     "spec_bench_output_len",
        "prefix_repetition_output_len"};
    const struct vllm_arguments *arguments = options_settings(options);
    for (size_t i = 0; options_given(options, "output-len") && i < COUNT_OF(output_keys); i++) {
        object = with(object, output_keys[i], json_integer(arguments->output_tokens));
    }
    if (options_given(options, "input-len")) {
        object = with(object, "random_input_len", json_integer(arguments->input_tokens));
        object = with(object, "sonnet_input_len", json_integer(arguments->input_tokens));
    }
    if (!arguments->endpoint) {
        object = with(object, "endpoint", json_string(vllm_backend_of(arguments)->path));
    }
    object = with(object, "request_id_prefix", json_string(arguments->request_id_prefix));
    object = with(object, "ignore_eos", json_boolean(vllm_ignores_eos(arguments)));
    object = with(object, "self_timed", json_boolean(vllm_is_self_timed(options)));
    return with(object, "random_mm_bucket_config", buckets_json(&arguments->buckets));
}

static json_t *arguments_json(const struct options *options, json_t *figures)
{
    json_t *object = json_pack("{ssss}", "subparser", "bench", "bench_type", "serve");
    for (size_t i = 0; i < VLLM_SECTION_COUNT; i++) {
        const struct option_section *section = vllm_syntax.sections[i].section;
        for (const struct option *row = section->options; row < section->options + section->count;
             row++) {
            char key[OPTION_NAME_CAPACITY];
            option_key(row, key);
            object = row->variable_only ? object : with(object, key, argument_json(options, row));
        }
    }
    json_t *parallel = json_object_get(figures, "tensor_parallel_size");
    object = settle_arguments(object, options);
    return parallel ? with(object, "tensor_parallel_size", json_incref(parallel)) : object;
}

/* From --metadata. */
static const char *noted(const json_t *figures, const char *key)
{
    const char *text = json_string_value(json_object_get(figures, key));
    return text ? text : "";
}

static json_t *benchmark_json(const struct options *options, json_t *figures)
{
    const char *name = ((const struct vllm_arguments *)options_settings(options))->result_name;
    const char *mode = noted(figures, "compilation_config.mode");
    return json_pack("{sss{sosssssb}}", "name", "vLLM benchmark", "extra_info", "args",
                     arguments_json(options, figures), "compilation_config.mode", mode,
                     "optimization_level", noted(figures, "optimization_level"), "use_compile",
                     strcmp(mode, "0") != 0 && !(name && strstr(name, "eager")));
}

static json_t *other_figures(json_t *figures)
{
    json_t *others = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (figures, key, value) {
        others = with(others, key, json_incref(value));
    }
    for (size_t i = 0; i < COUNT_OF(metric_keys); i++) {
        json_object_del(others, metric_keys[i]);
    }
    for (size_t i = 0; i < COUNT_OF(bulky_keys); i++) {
        json_object_del(others, bulky_keys[i]);
    }
    return others;
}

json_t *vllm_pytorch_records(const struct options *options, json_t *figures)
{
    json_t *benchmark = benchmark_json(options, figures);
    json_t *others = other_figures(figures);
    json_t *records = json_array();
    for (size_t i = 0; i < COUNT_OF(metric_keys); i++) {
        json_t *value = json_object_get(figures, metric_keys[i]);
        if (value) {
            records =
                appended(records, json_pack("{sOs{sO}s{sss[O]sO}}", "benchmark", benchmark, "model",
                                            "name", json_object_get(figures, "model_id"), "metric",
                                            "name", metric_keys[i], "benchmark_values", value,
                                            "extra_info", others));
        }
    }
    json_decref(benchmark);
    json_decref(others);
    return records;
}
