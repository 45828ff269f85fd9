#include "cli/compat/openvino/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/compat/openvino/arguments.h"
#include "cli/compat/request_figures.h"
#include "common/json/quote.h"

struct openvino_report {
    struct audience audience;
    struct screen *screen;
    const struct openvino_arguments *arguments;
    int64_t ok;
    double input_tokens;
    double output_tokens;
    double ttft_sum_ms;
    double tpot_sum_ms;
    double duration_s;
};

static const char *word_for(bool value)
{
    return value ? "true" : "false";
}

static void write_parameters(const struct openvino_arguments *arguments, struct buffer *out)
{
    buffer_printf(out,
                  "Benchmarking parameters: \n\tMax number of batched tokens: %" PRId64
                  "\n\tScheduling type: %s\n",
                  arguments->max_batch_tokens,
                  arguments->splits_and_fuses ? "dynamic split-fuse" : "vLLM");
    if (!arguments->splits_and_fuses) {
        buffer_printf(out, "\tMax number of batched sequences: %d\n", OPENVINO_MAX_SEQUENCES);
    }
    buffer_printf(out,
                  "Dataset parameters: \n\tNum prompts: %" PRId64 "\n\tMax input length: %" PRId64
                  "\n\tMax output length: %" PRId64
                  "\n\tTarget device: %s\n\tPlugin configuration JSON: %s\n",
                  arguments->num_prompts, arguments->max_input_tokens, arguments->max_output_tokens,
                  arguments->device, arguments->device_config);
}

static void write_text_field(const char *name, const char *text, struct buffer *out)
{
    buffer_printf(out, "    %s: ", name);
    quote_json(out, span_of(text));
    buffer_append_text(out, "\n");
}

static void write_server_config(const struct openvino_arguments *arguments, struct buffer *out)
{
    buffer_append_text(out, "Throng cannot set the engine. To match, serve the model with this in "
                            "its graph.pbtxt:\nnode_options: {\n"
                            "  [type.googleapis.com/mediapipe.LLMCalculatorOptions]: {\n");
    write_text_field("models_path", arguments->model_path, out);
    buffer_printf(out,
                  "    max_num_batched_tokens: %" PRId64 "\n    cache_size: %" PRId64
                  "\n    max_num_seqs: %d\n    dynamic_split_fuse: %s\n"
                  "    enable_prefix_caching: false\n",
                  arguments->max_batch_tokens, arguments->cache_gb, OPENVINO_MAX_SEQUENCES,
                  word_for(arguments->splits_and_fuses));
    write_text_field("device", arguments->device, out);
    write_text_field("plugin_config", *arguments->device_config ? arguments->device_config : "{}",
                     out);
    if (openvino_speculates(arguments)) {
        write_text_field("draft_models_path", arguments->draft_model_path, out);
    }
    if (arguments->evicts_cache) {
        buffer_append_text(out, "    cache_eviction_config: {start_size: 32, recent_size: 32, "
                                "max_cache_size: 128, aggregation_mode: NORM_SUM, "
                                "kv_crush_config: {budget: 256, anchor_point_mode: MEAN}}\n");
    }
    buffer_append_text(out, "  }\n}\n");
}

static void on_request(struct audience *audience, const char *worker,
                       const struct request_entry *entry)
{
    (void)worker;
    struct openvino_report *report = CONTAINER_OF(audience, struct openvino_report, audience);
    report->duration_s = fmax(report->duration_s, request_end_s(entry));
    if (!request_is_ok(entry)) {
        return;
    }
    const double *numbers = entry->numbers;
    double tokens = request_number(entry, ENTRY_OUTPUT_TOKENS);
    double ttft_ms = isnan(numbers[ENTRY_TTFT_MS]) ? numbers[ENTRY_E2E_MS] : numbers[ENTRY_TTFT_MS];
    report->ok++;
    report->input_tokens += request_number(entry, ENTRY_INPUT_TOKENS);
    report->output_tokens += tokens;
    report->ttft_sum_ms += ttft_ms;
    report->tpot_sum_ms += tokens > 1 ? (numbers[ENTRY_E2E_MS] - ttft_ms) / (tokens - 1) : 0;
}

static enum exit_code on_result(struct audience *audience, const struct result *result,
                                enum exit_code code)
{
    (void)result;
    const struct openvino_report *report = CONTAINER_OF(audience, struct openvino_report, audience);
    if (report->ok == 0) {
        return code;
    }
    screen_say(report->screen,
               "Benchmark finished, summarizing statistics...\nBenchmark duration: %.0f s\n"
               "Total number of input tokens: %.0f\nTotal number of output tokens: %.0f\n"
               "Input throughput: %.0f tokens / s\nOutput throughput: %.0f tokens / s\n"
               "Mean TTFT: %.0f ms\nMean TPOT: %.0f ms\nBenchmark finished",
               report->duration_s, report->input_tokens, report->output_tokens,
               report->input_tokens / report->duration_s,
               report->output_tokens / report->duration_s, report->ttft_sum_ms / (double)report->ok,
               report->tpot_sum_ms / (double)report->ok);
    return code;
}

struct audience *openvino_report_open(const struct stand_in *stand_in, struct error *error)
{
    struct openvino_report *report = malloc(sizeof *report);
    if (!report) {
        error_out_of_memory(error);
        return NULL;
    }
    *report = (struct openvino_report){
        .audience = {.on_request = on_request, .on_result = on_result},
        .screen = stand_in->screen,
        .arguments = options_settings(stand_in->arguments),
    };
    struct buffer text = {0};
    write_server_config(report->arguments, &text);
    write_parameters(report->arguments, &text);
    screen_show(report->screen, &text);
    return &report->audience;
}

void openvino_report_close(struct audience *audience)
{
    free(CONTAINER_OF(audience, struct openvino_report, audience));
}
