#include "cli/compat/openvino/arguments.h"

#include "cli/compat/argument_types.h"
#include "cli/load/list_types.h"
#include "common/plan.h"

#define FIELD(name) offsetof(struct openvino_arguments, name)

static const struct option server_options[] = {
    {
        .name = "host",
        .letter = 'H',
        .type = &url_list_type,
        .offset = FIELD(urls),
        .help = "The OpenVINO Model Server, as in http://127.0.0.1:8000 (required)",
    },
    {
        .name = "served_model_name",
        .type = &option_text,
        .offset = FIELD(served_name),
        .placeholder = "NAME",
        .help =
            "What it calls the model; by default its only one, or that which is named like --model",
    },
    {
        .name = "api_key",
        .type = &option_token,
        .offset = FIELD(api_key),
        .help = "Sent as a bearer token",
    },
};

static const struct option load_options[] = {
    {
        .name = "num_prompts",
        .letter = 'n',
        .type = &option_integer,
        .offset = FIELD(num_prompts),
        .fallback = "1000",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_USERS),
        .help = "Requests to send",
    },
    {
        .name = "request_rate",
        .type = &option_real,
        .offset = FIELD(request_rate),
        .fallback = "inf",
        .max = "inf",
        .help = "Poisson arrivals a second; inf or 0 sends all at once",
    },
    {
        .name = "model",
        .letter = 'm',
        .type = &option_text,
        .offset = FIELD(model_path),
        .placeholder = "FOLDER",
        .fallback = ".",
        .help = "The model's folder, whose tokenizer.json counts the dataset",
    },
    {
        .name = "dataset",
        .type = &option_path,
        .offset = FIELD(dataset_path),
        .fallback = "./ShareGPT_V3_unfiltered_cleaned_split.json",
        .help = "A ShareGPT file",
    },
    {
        .name = "max_input_len",
        .type = &option_integer,
        .offset = FIELD(max_input_tokens),
        .fallback = "1024",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Leave out longer prompts",
    },
    {
        .name = "max_output_len",
        .type = &option_integer,
        .offset = FIELD(max_output_tokens),
        .fallback = "2048",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Ask for at most this many tokens",
    },
    {
        .name = "num_assistant_tokens",
        .type = &option_integer,
        .offset = FIELD(assistant_tokens),
        .fallback = "5",
        .min = "1",
        .max = "10000",
        .help = "With --draft_model, the tokens that it proposes at a time",
    },
};

static const struct option engine_options[] = {
    {
        .name = "max_batch_size",
        .letter = 'b',
        .type = &option_integer,
        .offset = FIELD(max_batch_tokens),
        .fallback = "256",
        .min = "1",
        .help = "Tokens in a batch",
    },
    {
        .name = "dynamic_split_fuse",
        .type = &option_switch,
        .offset = FIELD(splits_and_fuses),
        .fallback = "true",
        .help = "--dynamic_split_fuse=false gives vLLM's scheduling",
    },
    {
        .name = "cache_size",
        .type = &option_integer,
        .offset = FIELD(cache_gb),
        .fallback = "16",
        .help = "The KV cache in GB",
    },
    {
        .name = "use_cache_eviction",
        .type = &option_switch,
        .offset = FIELD(evicts_cache),
        .fallback = "false",
        .help = "Evict tokens from that cache",
    },
    {
        .name = "device",
        .type = &option_text,
        .offset = FIELD(device),
        .fallback = "CPU",
        .help = "Where the model runs",
    },
    {
        .name = "device_config",
        .type = &any_text_type,
        .offset = FIELD(device_config),
        .placeholder = "JSON",
        .fallback = "{\"PERF_COUNT\":true}",
        .help = "The device's settings, as a flat object",
    },
    {
        .name = "draft_model",
        .type = &any_text_type,
        .offset = FIELD(draft_model_path),
        .placeholder = "FOLDER",
        .help = "The folder of a model for speculative decoding",
    },
};

static const struct option_section server_rows = OPTION_SECTION("Server", server_options);
static const struct option_section load_rows = OPTION_SECTION("Load", load_options);
const struct option_section openvino_engine_section = OPTION_SECTION(
    "Server settings, which are recorded and printed, but not applied", engine_options);

static const struct command_section sections[] = {
    {&server_rows, 0}, {&load_rows, 0},           {&openvino_engine_section, 0},
    {&own_section, 0}, {&own_cluster_section, 0},
};

static bool check_device_config(const struct options *options, const char *text,
                                struct error *error)
{
    json_t *config = *text ? json_loads(text, 0, NULL) : json_object();
    bool is_flat = json_is_object(config);
    const char *key;
    json_t *value;
    json_object_foreach (config, key, value) {
        is_flat &= json_is_string(value) || json_is_number(value) || json_is_boolean(value);
    }
    json_decref(config);
    return is_flat || error_set(error,
                                "%s must be a JSON object of texts, numbers and booleans, as in "
                                "'{\"PERF_COUNT\":true}'",
                                options_origin(options, "device_config"));
}

static bool finish(struct options *options, struct error *error)
{
    const struct openvino_arguments *arguments = options_settings(options);
    if (arguments->urls.count == 0) {
        return error_set(error, "-H/--host is required, since Throng runs no model itself; give an "
                                "OpenVINO Model Server's URL, as in -H http://127.0.0.1:8000");
    }
    return check_device_config(options, arguments->device_config, error);
}

const struct command openvino_syntax = {
    .name = "compat openvino",
    .summary = "Run OpenVINO's continuous batching benchmark against a Model Server",
    .usage = "-H URL [options]",
    .example = "-H http://127.0.0.1:8000 -m models/qwen --dataset sharegpt.json -n 200",
    .sections = sections,
    .section_count = COUNT_OF(sections),
    .settings_size = sizeof(struct openvino_arguments),
    .is_foreign = true,
    .finish = finish,
};
