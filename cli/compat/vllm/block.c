#include "cli/compat/vllm/block.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define WIDTH 50
#define MOST_ERRORS 10
#define NAME_CAPACITY 96

struct row {
    const char *label;
    const char *key;
};

static const struct row generation_rows[] = {
    {"Benchmark duration (s):", "duration"},
    {"Total input tokens:", "total_input_tokens"},
    {"Total generated tokens:", "total_output_tokens"},
    {"Request throughput (req/s):", "request_throughput"},
    {"Request goodput (req/s):", "request_goodput"},
    {"Output token throughput (tok/s):", "output_throughput"},
    {"Peak output token throughput (tok/s):", "max_output_tokens_per_s"},
};

static const struct row pooling_rows[] = {
    {"Benchmark duration (s):", "duration"},
    {"Total input tokens:", "total_input_tokens"},
    {"Request throughput (req/s):", "request_throughput"},
    {"Input throughput (inputs/s):", "input_sequence_throughput"},
};

static const struct row diffusion_rows[] = {
    {"Committed throughput (tok/s):", "diffusion_committed_throughput"},
    {"Denoising steps per canvas:", "diffusion_steps_per_canvas"},
    {"Committed per denoising step:", "diffusion_committed_per_step"},
    {"Committed tokens:", "diffusion_committed_tokens"},
    {"Denoising steps:", "diffusion_denoising_steps"},
    {"Canvas positions evaluated:", "diffusion_canvas_positions"},
};

static const struct row speculation_rows[] = {
    {"Acceptance rate (%):", "spec_decode_acceptance_rate"},
    {"Acceptance length:", "spec_decode_acceptance_length"},
    {"Drafts:", "spec_decode_num_drafts"},
    {"Draft tokens:", "spec_decode_draft_tokens"},
    {"Accepted tokens:", "spec_decode_accepted_tokens"},
    {"Verified tokens:", "spec_decode_verified_tokens"},
};

static const struct {
    const char *title;
    const char *name;
} metrics[VLLM_METRIC_COUNT] = {
    [VLLM_TTFT] = {"Time to First Token", "TTFT"},
    [VLLM_TPOT] = {"Time per Output Token (excl. 1st token)", "TPOT"},
    [VLLM_ITL] = {"Inter-token Latency", "ITL"},
    [VLLM_E2EL] = {"End-to-end Latency", "E2EL"},
    [VLLM_QUEUE_TIME] = {"Client-side Queueing", "Client Queue Time"},
    [VLLM_QUEUED_E2EL] = {"Queue-inclusive End-to-end Latency", "E2EL incl. Client Queue"},
};

void vllm_write_opening(const struct options *options, struct buffer *out)
{
    const struct vllm_arguments *arguments = options_settings(options);
    buffer_append_text(out, "Starting main benchmark run...\n");
    if (vllm_is_self_timed(options)) {
        buffer_append_text(out, "Self timing is set, using the timestamps from the trace file.\n");
        return;
    }
    if (arguments->ramp_strategy) {
        buffer_printf(out,
                      "Traffic ramp-up strategy: %s.\nWill increase RPS from %" PRId64
                      " to %" PRId64 " RPS over the duration of the benchmark.\n",
                      arguments->ramp_strategy, arguments->ramp_start_per_s,
                      arguments->ramp_end_per_s);
    } else {
        buffer_printf(out, "Traffic request rate: %s\n", python_real(arguments->request_rate).text);
    }
    buffer_printf(out, "Burstiness factor: %s (%s)\nMaximum request concurrency: ",
                  python_real(arguments->burstiness).text,
                  arguments->burstiness == 1 ? "Poisson process" : "Gamma distribution");
    if (arguments->max_concurrency > 0) {
        buffer_printf(out, "%" PRId64 "\n", arguments->max_concurrency);
    } else {
        buffer_append_text(out, "None\n");
    }
}

static void write_real(const char *label, double value, struct buffer *out)
{
    buffer_printf(out, "%-40s %-10.2f\n", label, value);
}

static void write_count(const char *label, int64_t count, struct buffer *out)
{
    buffer_printf(out, "%-40s %-10" PRId64 "\n", label, count);
}

static double number_of(const json_t *figures, const char *key)
{
    return json_number_value(json_object_get(figures, key));
}

/* Those that have a number. */
static void write_rows(const json_t *figures, const struct row *rows, size_t count,
                       struct buffer *out)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        const json_t *value = json_object_get(figures, row->key);
        if (json_is_integer(value)) {
            write_count(row->label, json_integer_value(value), out);
        } else if (json_is_real(value)) {
            write_real(row->label, json_real_value(value), out);
        }
    }
}

static void write_errors(const struct vllm_tally *tally, struct buffer *out)
{
    int shown = 0;
    for (size_t i = 0; i < tally->count && shown < MOST_ERRORS; i++) {
        struct span error = vllm_tally_error(tally, &tally->requests[i]);
        if (tally->requests[i].is_ok) {
            continue;
        }
        if (shown == 0) {
            buffer_printf(out, "Failed requests during benchmark run detected (capping to %d):\n",
                          MOST_ERRORS);
        }
        buffer_printf(out, "Error %d: %.*s\n", shown++, (int)error.size, error.data);
    }
}

static void write_totals(const struct vllm_run *run, const json_t *figures, struct buffer *out)
{
    const struct vllm_arguments *arguments = run->arguments;
    write_count("Successful requests:", (int64_t)number_of(figures, "completed"), out);
    write_count("Failed requests:", vllm_count_failed(run), out);
    if (arguments->max_concurrency > 0) {
        write_count("Maximum request concurrency:", arguments->max_concurrency, out);
    }
    if (isfinite(arguments->request_rate)) {
        write_real("Request rate configured (RPS):", arguments->request_rate, out);
    }
    if (vllm_backend_pools(vllm_backend_of(arguments))) {
        write_rows(figures, pooling_rows, COUNT_OF(pooling_rows), out);
    } else {
        write_rows(figures, generation_rows, COUNT_OF(generation_rows), out);
        write_real("Peak concurrent requests:", number_of(figures, "max_concurrent_requests"), out);
    }
    if (number_of(figures, "rtfx") > 0) {
        write_real("RTFx (Inverse Real-Time Factor):", number_of(figures, "rtfx"), out);
    }
    write_real("Total token throughput (tok/s):", number_of(figures, "total_token_throughput"),
               out);
}

/* `statistic` is the first word of the label, and in lower case that of the key. */
static void write_statistic(const json_t *figures, const char *statistic, enum vllm_metric metric,
                            struct buffer *out)
{
    char label[NAME_CAPACITY];
    char key[NAME_CAPACITY];
    snprintf(label, sizeof label, "%s %s (ms):", statistic, metrics[metric].name);
    snprintf(key, sizeof key, "%c%s_%s_ms", statistic[0] - 'A' + 'a', statistic + 1,
             vllm_metric_name(metric));
    write_real(label, number_of(figures, key), out);
}

static void write_metric(const struct vllm_percentiles *percentiles, const json_t *figures,
                         enum vllm_metric metric, struct buffer *out)
{
    python_write_centred(metrics[metric].title, '-', WIDTH, out);
    write_statistic(figures, "Mean", metric, out);
    write_statistic(figures, "Median", metric, out);
    for (size_t i = 0; i < percentiles->count; i++) {
        char statistic[sizeof(struct python_text) + 1];
        snprintf(statistic, sizeof statistic, "P%s",
                 vllm_percentile_word(percentiles->items[i]).text);
        write_statistic(figures, statistic, metric, out);
    }
}

static void write_decoding(const json_t *figures, struct buffer *out)
{
    const json_t *positions = json_object_get(figures, "spec_decode_per_position_acceptance_rates");
    if (json_is_number(json_object_get(figures, diffusion_rows[0].key))) {
        python_write_centred("Diffusion Decoding", '-', WIDTH, out);
        write_rows(figures, diffusion_rows, COUNT_OF(diffusion_rows), out);
        return;
    }
    if (json_is_array(positions)) {
        python_write_centred("Speculative Decoding", '-', WIDTH, out);
        write_rows(figures, speculation_rows, COUNT_OF(speculation_rows), out);
    }
    for (size_t i = 0; i < json_array_size(positions); i++) {
        char label[NAME_CAPACITY];
        snprintf(label, sizeof label, "  Position %zu:", i);
        buffer_append_text(out, i == 0 ? "Per-position acceptance (%):\n" : "");
        write_real(label, 100 * json_number_value(json_array_get(positions, i)), out);
    }
}

void vllm_write_block(const struct vllm_run *run, const json_t *figures, struct buffer *out)
{
    write_errors(run->tally, out);
    python_write_centred(" Serving Benchmark Result ", '=', WIDTH, out);
    write_totals(run, figures, out);
    for (enum vllm_metric metric = 0; metric < VLLM_METRIC_COUNT; metric++) {
        if (run->arguments->shows_metric[metric]) {
            write_metric(&run->arguments->percentiles, figures, metric, out);
        }
    }
    write_decoding(figures, out);
    python_write_centred("", '=', WIDTH, out);
}
