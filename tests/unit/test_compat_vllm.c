/* vLLM's formulas on requests that were worked by hand, and the values of its flags. */
#include "tests/unit/support/check.h"

#include "cli/compat/vllm/block.h"
#include "common/base/clock.h"

#define END (-1)

struct event {
    int64_t after_ms;
    bool has_text;
};

struct sample {
    int64_t index;
    const char *outcome;
    double due_s;
    double sent_s;
    int output_tokens;
    int64_t end_ms;
    struct event events[6];
};

/* Out of order, as workers report them. Each has 10 input tokens. */
static const struct sample samples[] = {
    {1, "ok", 0.7, 0.8, 9, 700, {{200, false}, {400, true}, {600, true}, {END, false}}},
    {0, "ok", 0.5, 0.5, 3, 200, {{100, true}, {120, true}, {160, true}, {END, false}}},
    {3, "failed", 1, 1, 0, 1000, {{10, true}, {END, false}}},
    {2, "ok", 0.9, 1.2, 1, 350, {{300, true}, {END, false}}},
};

static void add_sample(struct vllm_tally *tally, const struct sample *sample)
{
    struct buffer marks = {0};
    struct request_entry entry = request_entry_blank();
    int64_t before_ms = sample->events[0].after_ms;
    for (const struct event *event = sample->events; event->after_ms != END; event++) {
        reply_marks_add(&marks, (struct reply_mark){(event->after_ms - before_ms) * NS_PER_MS, true,
                                                    event->has_text, false});
        before_ms = event->after_ms;
    }
    entry.texts[ENTRY_OUTCOME] = span_of(sample->outcome);
    entry.numbers[ENTRY_INDEX] = (double)sample->index;
    entry.numbers[ENTRY_DUE_S] = sample->due_s;
    entry.numbers[ENTRY_SENT_S] = sample->sent_s;
    entry.numbers[ENTRY_INPUT_TOKENS] = 10;
    entry.numbers[ENTRY_OUTPUT_TOKENS] = sample->output_tokens;
    entry.details =
        (struct request_details){.first_event_ns = sample->events[0].after_ms * NS_PER_MS,
                                 .end_ns = sample->end_ms * NS_PER_MS,
                                 .events = buffer_span(&marks)};
    vllm_tally_add(tally, &entry);
    buffer_free(&marks);
}

static struct vllm_tally tally_of(bool chats)
{
    struct vllm_tally tally = {.chats = chats, .is_paced = true};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        add_sample(&tally, &samples[i]);
    }
    vllm_tally_sort(&tally);
    return tally;
}

static void assert_figure(const json_t *figures, const char *key, double expected)
{
    const json_t *value = json_object_get(figures, key);
    if (!json_is_number(value) || fabs(json_number_value(value) - expected) > 1e-4) {
        fail_msg("%s is %.9g, not %.9g", key, json_number_value(value), expected);
    }
}

static void test_every_figure_follows_its_formula(void **state)
{
    (void)state;
    static const struct {
        const char *key;
        double value;
    } expected[] = {
        {"duration", 2}, /* The failure ends last. */
        {"completed", 3},
        {"failed", 3}, /* Two were lost. */
        {"request_throughput", 1.5},
        {"output_throughput", 6.5},
        {"total_token_throughput", 21.5},
        {"mean_ttft_ms", 200}, /* 100, 200, 300 */
        {"std_ttft_ms", 81.64966},
        {"p90_ttft_ms", 280},
        {"mean_tpot_ms", 40},   /* 60 / 2 and 400 / 8 */
        {"median_itl_ms", 120}, /* 20, 40, 200, 200 */
        {"mean_itl_ms", 115},
        {"median_e2el_ms", 300},              /* 160, 600, 300 */
        {"median_client_queue_time_ms", 100}, /* 0, 100, 300 */
        {"p90_e2el_including_client_queue_ms", 680},
        {"max_output_tokens_per_s", 12}, /* The second from 0.5 s has all of the first two. */
        {"max_concurrent_requests", 2},
    };
    struct vllm_arguments arguments = {.shows_metric = {true, true, true, true, true, true},
                                       .percentiles = {{90}, 1}};
    struct vllm_tally tally = tally_of(false);
    static const struct plan plan;
    struct vllm_run run = {.arguments = &arguments, .tally = &tally, .plan = &plan, .lost = 2};
    json_t *figures = vllm_figures(&run);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_figure(figures, expected[i].key, expected[i].value);
    }
    struct buffer text = {0};
    vllm_write_block(&run, figures, &text);
    assert_non_null(
        strstr(buffer_text(&text), "\nP90 TTFT (ms):                           280.00    \n"));
    buffer_free(&text);
    json_decref(figures);
    vllm_tally_free(&tally);
}

static void test_a_chat_passes_over_an_event_that_is_no_token(void **state)
{
    (void)state;
    struct vllm_tally tally = tally_of(true);
    assert_near(tally.requests[1].ttft_s, 0.4, 1e-9);
    assert_int_equal(tally.requests[1].event_count, 2);
    vllm_tally_free(&tally);
}

static void test_a_good_request_is_at_or_under_every_limit(void **state)
{
    (void)state;
    static const struct {
        const char *limits[2];
        int64_t good;
    } cases[] = {
        {{"ttft:300"}, 3}, {{"ttft:299.9"}, 2},          {{"tpot:30"}, 2},
        {{"tpot:0"}, 1},   {{"tpot:30", "e2el:299"}, 1}, {{"ttft:1", "ttft:100"}, 1},
    };
    struct vllm_tally tally = tally_of(false);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vllm_goodput goodput = {0};
        struct error error;
        for (size_t at = 0; at < 2 && cases[i].limits[at]; at++) {
            assert_true(vllm_read_limit(cases[i].limits[at], &goodput, &error));
        }
        assert_int_equal(vllm_tally_count_good(&tally, &goodput), cases[i].good);
    }
    vllm_tally_free(&tally);
}

static void test_buckets_are_read_as_python_reads_them(void **state)
{
    (void)state;
    static const char *const wrong[] = {"",
                                        "{}",
                                        "{(1, 2): 1}",
                                        "{(1, 2, 0): 1}",
                                        "{(1.5, 2, 1): 1}",
                                        "{(1, 2, 1): -1}",
                                        "{(1, 2, 1): nan}",
                                        "{(1, 2, 1): 1",
                                        "{(1, 2, 1): 1 (1, 3, 1): 1}",
                                        "{'(1, 2, 1)\": 1}",
                                        "{(1, 2, 1): 1} x"};
    struct vllm_buckets buckets;
    struct error error;
    require(
        vllm_read_buckets(" {(4,8,1):9,\n'(1, 2, 3)': .25, (4, 8, 1): 1e-1,} ", &buckets, &error));
    assert_int_equal(buckets.count, 2);
    assert_true(buckets.items[0].height == 4 && buckets.items[0].width == 8);
    assert_true(buckets.items[0].weight == 0.1 && buckets.items[1].frames == 3);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(vllm_read_buckets(wrong[i], &buckets, &error));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_figure_follows_its_formula),
        cmocka_unit_test(test_a_chat_passes_over_an_event_that_is_no_token),
        cmocka_unit_test(test_a_good_request_is_at_or_under_every_limit),
        cmocka_unit_test(test_buckets_are_read_as_python_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
