#include <jansson.h>

#include "master/analysis/findings.h"
#include "master/report/result_json.h"
#include "master/report/summary.h"
#include "master/report/wording.h"
#include "tests/unit/support/check.h"

struct sample {
    struct plan plan;
    struct catalog *catalog;
    struct stats stats;
    struct worker_result worker;
    struct result result;
    struct buffer out;
};

static void count(struct sample *sample, size_t series, double amount)
{
    require(stats_add(&sample->stats, series, amount));
}

static void count_error(struct sample *sample, const char *message, double amount)
{
    struct series_key key = {.kind = SERIES_ERROR, .name = span_of("http_status")};
    key.labels[LABEL_MESSAGE] = span_of(message);
    size_t series;
    require(catalog_intern(sample->catalog, &key, &series));
    count(sample, series, amount);
}

/* Ten seconds in which 100 requests were ok, with TTFTs of 1 to 100 ms, 5 failed and 2 were lost.
 */
static int set_up(void **state)
{
    struct sample *sample = calloc(1, sizeof *sample);
    require(sample);
    static char *url = "http://me:hunter22@127.0.0.1:1";
    static char *model = "m\033[2J\xff";
    sample->plan = (struct plan){.urls = {&url, 1, 0},
                                 .models = {&model, 1, 0},
                                 .provider = "vllm",
                                 .stream = true,
                                 .users = 4,
                                 .seed = 7};
    sample->catalog = catalog_new();
    struct histogram *ttft = stats_open_histogram(&sample->stats, SERIES_TTFT_MS);
    require(sample->catalog && ttft);
    for (int ms = 1; ms <= 100; ms++) {
        require(histogram_record(ttft, ms));
    }
    count(sample, SERIES_SENT, 107);
    count(sample, SERIES_OK, 100);
    count(sample, SERIES_FAILED, 5);
    count(sample, SERIES_OUTPUT_TOTAL, 6400);
    count_error(sample, "500: rare", 1);
    count_error(sample, "503: \033[31moverloaded", 4);
    sample->worker = (struct worker_result){.name = "host-1",
                                            .users = 4,
                                            .sent = 107,
                                            .cpu_percent = NAN,
                                            .clock_uncertainty_ms = NAN,
                                            .lost = true};
    sample->result = (struct result){
        .version = "0",
        .plan = &sample->plan,
        .catalog = sample->catalog,
        .whole_run = {.stats = &sample->stats,
                      .duration_ns = 10 * NS_PER_S,
                      .peak_in_flight = 4,
                      .requests_series = SERIES_OK,
                      .input_series = SERIES_INPUT_TOTAL},
        .workers = &sample->worker,
        .worker_count = 1,
    };
    buffer_append_text(&sample->result.why_not_steady, "the run was too short to tell");
    *state = sample;
    return 0;
}

static int tear_down(void **state)
{
    struct sample *sample = *state;
    sample->result.workers = NULL;
    result_free(&sample->result);
    stats_free(&sample->stats);
    catalog_destroy(&sample->catalog);
    buffer_free(&sample->out);
    free(sample);
    return 0;
}

static void test_summary_shows_the_figures(void **state)
{
    struct sample *sample = *state;
    summary_write(&sample->result, &sample->out);
    const char *text = buffer_text(&sample->out);
    assert_contains(text, "TTFT (ms)      100    50.5    50.0    90.0   ~95.0   ~99.0     100\n");
    assert_contains(text, "Output tokens/s                     640\n");
    assert_contains(text, "lost with a worker                  2\n");
    assert_contains(text, "4  http_status      503: ?[31moverloaded\n      1  http_status");
    assert_contains(text, "no steady state: the run was too short");
    assert_contains(text, "LOST");
    assert_contains(text, "Verdict: INVALID");
    assert_null(strstr(text, "cut off"));
}

static void test_input_that_nobody_counted_is_not_shown_as_none(void **state)
{
    struct sample *sample = *state;
    summary_write(&sample->result, &sample->out);
    assert_contains(buffer_text(&sample->out), "Input tokens/s                        -\n");
}

static void test_summary_is_plain_text_within_80_columns(void **state)
{
    struct sample *sample = *state;
    struct histogram *gaps = stats_open_histogram(&sample->stats, SERIES_ITL_MS);
    require(gaps && histogram_record(gaps, 123456));
    /* Doubling it 27 times gives the count of an hour at full speed. */
    for (int i = 0; i < 27; i++) {
        struct stats copy = {0};
        require(stats_merge_series(&copy, &sample->stats, SERIES_ITL_MS));
        require(stats_merge(&sample->stats, &copy));
        stats_free(&copy);
    }
    count_error(sample,
                "a long message that goes on and on, well past the edge of any terminal "
                "that is eighty columns wide, and so has to be wrapped",
                2);
    summary_write(&sample->result, &sample->out);
    const char *text = buffer_text(&sample->out);
    assert_null(strstr(text, "hunter22"));
    for (const char *line = text; *line != '\0'; line += strcspn(line, "\n") + 1) {
        assert_in_range(strcspn(line, "\n"), 0, 80);
        assert_true(strcspn(line, "\033\xff") >= strcspn(line, "\n"));
    }
    assert_contains(text, "ITL (ms)        134M  123456");
}

static const json_t *at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    require(value);
    return value;
}

static void test_json_has_figures_and_nulls(void **state)
{
    struct sample *sample = *state;
    json_t *settings = json_pack("{s:n, s:i}", "model", "users", 4);
    result_json_write(&sample->result, settings, &sample->out);
    json_t *root = json_loads(buffer_text(&sample->out), 0, NULL);
    require(root && !sample->out.failed);
    const json_t *whole = at(root, "whole_run");
    assert_near(json_real_value(at(whole, "requests_per_s")), 10, 0);
    assert_near(json_real_value(at(whole, "output_tokens_per_s")), 640, 0);
    assert_int_equal(json_integer_value(at(at(whole, "requests"), "lost")), 2);
    assert_true(json_is_true(at(whole, "output_tokens_estimated")));
    assert_int_equal(json_integer_value(at(json_array_get(at(whole, "errors"), 0), "count")), 4);
    const json_t *ttft = at(at(whole, "metrics"), "ttft_ms");
    assert_near(json_real_value(at(ttft, "sd")), sqrt((100 * 100 - 1) / 12.0), 1e-9);
    assert_near(json_real_value(at(ttft, "p99.9")), 100, 0);
    assert_true(json_is_null(at(at(at(whole, "metrics"), "tpot_ms"), "mean")));
    assert_true(json_is_null(at(root, "steady_state")));
    assert_true(json_is_null(at(json_array_get(at(root, "workers"), 0), "cpu_percent")));
    assert_string_equal(json_string_value(at(at(root, "plan"), "provider")), "vllm");
    assert_true(json_is_null(at(settings, "model")));
    json_decref(root);
    json_decref(settings);
}

static void test_json_takes_any_text_as_a_record_gives_it_back(void **state)
{
    struct sample *sample = *state;
    /* U+202E reverses what follows, and the warning ends within a character. */
    char *models[] = {"two  spaces", (char[]){'a', '\xE2', '\x80', '\xAE', 'b', '\0'}};
    sample->plan.models = (struct text_list){models, COUNT_OF(models), 0};
    struct findings warnings = {.list = &sample->result.warnings};
    findings_add(&warnings, "%0*d caf\xC3", 1500, 0);
    json_t *settings = json_object();
    json_t *root = result_json_make(&sample->result, settings);
    json_t *names = json_object_get(json_object_get(root, "plan"), "model");
    const char *warning = json_string_value(json_array_get(json_object_get(root, "warnings"), 0));
    require(names && warning);
    assert_string_equal(json_string_value(json_array_get(names, 0)), "two  spaces");
    assert_string_equal(json_string_value(json_array_get(names, 1)), "a?b");
    assert_string_equal(warning + 1500, " caf?");
    json_decref(root);
    json_decref(settings);
}

static void test_figures_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(wording_figure(0).text, "0");
    assert_string_equal(wording_figure(0.0214).text, "0.021");
    assert_string_equal(wording_figure(9.996).text, "10.0");
    assert_string_equal(wording_figure(99.96).text, "100");
    assert_string_equal(wording_figure(12345.6).text, "12346");
    assert_string_equal(wording_figure(NAN).text, "-");
}

#define WITH_SAMPLE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SAMPLE(test_summary_shows_the_figures),
        WITH_SAMPLE(test_input_that_nobody_counted_is_not_shown_as_none),
        WITH_SAMPLE(test_summary_is_plain_text_within_80_columns),
        WITH_SAMPLE(test_json_has_figures_and_nulls),
        WITH_SAMPLE(test_json_takes_any_text_as_a_record_gives_it_back),
        cmocka_unit_test(test_figures_have_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
