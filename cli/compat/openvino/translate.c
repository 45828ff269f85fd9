#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "cli/compat/dialect.h"
#include "cli/compat/model_list.h"
#include "cli/compat/openvino/arguments.h"
#include "cli/compat/openvino/report.h"
#include "cli/compat/python.h"
#include "common/base/console.h"

/* The original's, for its draws from the dataset. */
#define SEED 42

static struct span last_folder(const char *path)
{
    struct span whole = span_of(path);
    while (whole.size > 0 && whole.data[whole.size - 1] == '/') {
        whole.size--;
    }
    const char *slash = memrchr(whole.data, '/', whole.size);
    return slash ? (struct span){slash + 1, (size_t)(whole.data + whole.size - slash - 1)} : whole;
}

/* Guessing among several would measure another model than the user believes. */
static bool choose_model(struct translation *translation, const char *path, struct error *error)
{
    json_t *entries = model_list_ask(translation, "/v3/models", error);
    const char *chosen = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *id = json_string_value(json_object_get(json_array_get(entries, i), "id"));
        if (json_array_size(entries) == 1 || span_equals(last_folder(id), last_folder(path))) {
            chosen = id;
            matches++;
        }
    }
    if (matches == 1) {
        translation_set(translation, "model", "model", "%s", chosen);
    } else if (entries) {
        error_set(error,
                  "the server has %zu models, and --model does not single one out; add "
                  "--served_model_name",
                  json_array_size(entries));
    }
    json_decref(entries);
    return matches == 1;
}

static void set_tokenizer(struct translation *translation, const char *path)
{
    struct buffer file = {0};
    buffer_printf(&file, "%s/tokenizer.json", path);
    translation->failed |= file.failed;
    if (translation_use(translation, "model") || access(buffer_text(&file), F_OK) == 0) {
        translation_copy(translation, "tokenizer", "model");
    } else {
        console_note("Note: there is no tokenizer.json here; give the model's folder with -m.");
    }
    buffer_free(&file);
}

static void set_load(struct translation *translation, const struct openvino_arguments *arguments)
{
    bool is_paced = arguments->request_rate > 0 && isfinite(arguments->request_rate);
    translation_copy(translation, "num-requests", "num_prompts");
    translation_set(translation, "qps", "request_rate", "%s",
                    python_real(is_paced ? arguments->request_rate : INFINITY).text);
    if (is_paced) {
        translation_set(translation, "qps-distribution", "request_rate", "exponential");
    }
    translation_set(translation, "steady-state", NULL, "off");
    translation_set(translation, "request-timeout", NULL, "24h");
}

static void set_workload(struct translation *translation,
                         const struct openvino_arguments *arguments)
{
    translation_set(translation, "dataset", "dataset", "sharegpt");
    translation_copy(translation, "dataset-path", "dataset");
    translation_set(translation, "ignore-speakers", NULL, "on");
    translation_set(translation, "shuffle", NULL, "off");
    translation_set(translation, "dataset-size", "num_prompts", "%" PRId64,
                    arguments->num_prompts * 6 / 5);
    translation_set(translation, "draw", NULL, "c-rand");
    translation_set(translation, "seed", NULL, "%d", SEED);
    translation_copy(translation, "max-input-tokens", "max_input_len");
    translation_copy(translation, "max-tokens-cap", "max_output_len");
    translation_set(translation, "temperature", NULL, "0");
    if (openvino_speculates(arguments)) {
        translation_copy(translation, "num-assistant-tokens", "num_assistant_tokens");
    } else {
        translation_pass_over(translation, "num_assistant_tokens", "it needs --draft_model");
    }
}

static void record_engine(struct translation *translation)
{
    const struct option_section *section = &openvino_engine_section;
    for (const struct option *row = section->options; row < section->options + section->count;
         row++) {
        json_t *value = options_value(translation->arguments, row->name);
        struct buffer text = {0};
        if (json_is_string(value)) {
            buffer_append_text(&text, json_string_value(value));
        } else if (!json_is_null(value)) {
            python_write_json(value, &text);
        }
        for (char *at = text.data; at && (at = strpbrk(at, "\t\r\n"));) {
            *at = ' ';
        }
        translation_set(translation, "metadata", row->name, "%s=%s", row->name, buffer_text(&text));
        translation->failed |= text.failed;
        buffer_free(&text);
        json_decref(value);
    }
}

static bool translate(struct translation *translation, struct error *error)
{
    const struct openvino_arguments *arguments = options_settings(translation->arguments);
    translation_set_each(translation, "host", "host", &arguments->urls);
    translation_set(translation, "provider", NULL, "ovms");
    if (arguments->api_key) {
        translation_set(translation, "api-key", "api_key", "%s", arguments->api_key);
    }
    translation_copy(translation, "model", "served_model_name");
    if (!arguments->served_name && !arguments->own.prints_native &&
        !choose_model(translation, arguments->model_path, error)) {
        return false;
    }
    set_tokenizer(translation, arguments->model_path);
    set_load(translation, arguments);
    set_workload(translation, arguments);
    record_engine(translation);
    return true;
}

const struct dialect openvino_dialect = {
    .name = "openvino",
    .program = "OpenVINO's continuous batching benchmark, against a Model Server",
    .syntax = &openvino_syntax,
    .translate = translate,
    .open = openvino_report_open,
    .close = openvino_report_close,
};
