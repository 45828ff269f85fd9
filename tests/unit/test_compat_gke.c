/* The GKE generator's formulas, on numbers that were worked by hand. */
#include "tests/unit/support/check.h"

#include "cli/compat/gke/layout.h"
#include "cli/compat/gke/page.h"

/* With one failure they span 4 s. */
static const struct gke_sample samples[] = {
    {.input_tokens = 10, .output_tokens = 10, .latency_s = 1, .ttft_s = 0.1},
    {.input_tokens = 16, .output_tokens = 4, .latency_s = 2, .ttft_s = 0.5},
    {.input_tokens = 30, .output_tokens = 0, .latency_s = 3, .ttft_s = 3},
};

static struct gke_tally tally_of_samples(void)
{
    struct gke_tally tally = {0};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        gke_tally_attempt(&tally, 1, 1 + samples[i].latency_s);
        gke_tally_succeed(&tally, &samples[i]);
    }
    gke_tally_attempt(&tally, 0.5, 4.5);
    tally.errors[gke_error_of(span_of("dns"))]++;
    return tally;
}

static struct buffer written(struct gke_tally *tally,
                             void (*write)(const struct gke_outcome *, struct buffer *))
{
    struct gke_arguments arguments = {
        .tokenizer = "t", .file_prefix = "p", .request_rate = 5, .streams = true};
    struct gke_outcome outcome = {&arguments, "org/m",      tally, gke_tally_cost(tally, 6.3),
                                  0,          json_object()};
    struct buffer out = {0};
    write(&outcome, &out);
    json_decref(outcome.server_metrics);
    gke_tally_free(tally);
    require(!out.failed);
    return out;
}

static void test_console_lines(void **state)
{
    (void)state;
    struct gke_tally tally = tally_of_samples();
    struct buffer lines = written(&tally, gke_layout_lines);
    assert_contains(lines.data, "{'ClientConnectorError': 1, 'TimeoutError': 0, ");
    assert_contains(lines.data,
                    "Total time: 4.00 s\nSuccessful/total requests: 3/4\nRequests/min: 45.00\n"
                    "Output_tokens/min: 210.00\nInput_tokens/min: 840.00\nTokens/min: 1050.00\n"
                    "Average Time to First Token (s): 1.20\nCost $/1k tokens: 0.5\n"
                    "Average seconds/token (includes waiting time on server): 0.08\n"
                    "Average milliseconds/request (includes waiting time on server): 2000.00\n"
                    "Average milliseconds/output_token (includes waiting time on server): 300.00\n"
                    "Average input length: 18.67\nAverage output length: 4.67\n");
    buffer_free(&lines);
}

static double number_at(const json_t *object, const char *key)
{
    require(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static void test_json_figures(void **state)
{
    (void)state;
    static const struct {
        const char *key;
        double value;
    } figures[] = {
        {"benchmark_time", 4},
        {"throughput_rps", 0.75},
        {"throughput", 3.5},
        {"total_output_token", 14},
        {"total_tokens", 70},
        {"tokens_per_min", 1050},
        {"min_per_token_latency", 0.05},
        {"median_TTFT", 0.5},
        {"sd_latency", 816.496581},
        {"p90_latency", 2800},
        {"p99_latency", 2980},
        {"max_per_output_token_latency", 500},
        {"median_input_len", 16},
        {"min_output_len", 0},
    };
    struct gke_tally tally = tally_of_samples();
    struct buffer text = written(&tally, gke_layout_json);
    json_t *root = json_loads(text.data, 0, NULL);
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        assert_near(number_at(json_object_get(root, "metrics"), figures[i].key), figures[i].value,
                    1e-6);
    }
    json_t *stats =
        json_array_get(json_object_get(json_object_get(root, "summary_stats"), "stats"), 0);
    assert_near(number_at(json_object_get(stats, "request_latency"), "mean"), 2000, 1e-9);
    assert_near(number_at(json_object_get(stats, "throughput"), "mean"), 3.5, 1e-9);
    assert_near(number_at(json_object_get(stats, "input_length"), "max"), 30, 1e-9);
    assert_near(number_at(json_object_get(stats, "output_length"), "max"), 10, 1e-9);
    assert_near(number_at(json_object_get(stats, "tpot"), "p90"), 460, 1e-9);
    json_decref(root);
    buffer_free(&text);
}

static void test_no_request_divides_by_nothing(void **state)
{
    (void)state;
    struct buffer lines = written(&(struct gke_tally){0}, gke_layout_lines);
    assert_contains(lines.data, "0/0\nRequests/min: 0.00\n");
    assert_null(strstr(lines.data, "Cost"));
    assert_null(strstr(lines.data, "nan"));
    buffer_free(&lines);
}

static void test_histograms(void **state)
{
    (void)state;
    static const char *const lines[] = {
        ":prompt_length_bucket{le=\"8.0\"} 0.0\n",
        ":prompt_length_bucket{le=\"16.0\"} 2.0\n",
        ":response_length_bucket{le=\"32768.0\"} 4.0\n",
        ":request_latency_per_output_token_bucket{le=\"0.1\"} 1.0\n",
        ":request_latency_per_output_token_count 3.0\n",
        ":time_per_output_token_bucket{le=\"+Inf\"} 2.0\n",
        ":time_per_output_token_sum 0.6\n",
        ":time_to_first_token_bucket{le=\"2.5\"} 2.0\n",
        ":time_to_first_token_count 3.0\n",
        "\nLatencyProfileGenerator:active_requests 2.5\n",
    };
    struct gke_page page = {0};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        gke_page_add(&page, &samples[i]);
    }
    gke_page_add(&page, &(struct gke_sample){100, 5, 1, NAN});
    gke_page_write(&page, 2.5, &text);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_contains(buffer_text(&text), lines[i]);
    }
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_console_lines),
        cmocka_unit_test(test_json_figures),
        cmocka_unit_test(test_no_request_divides_by_nothing),
        cmocka_unit_test(test_histograms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
