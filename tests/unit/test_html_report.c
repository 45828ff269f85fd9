#include "master/report/html/html_report.h"

#include <stdio.h>

#include "master/report/html/chart.h"
#include "master/report/html/markup.h"
#include "master/report/repeat_command.h"
#include "tests/unit/support/check.h"

/* A run that is made up a second at a time. */
struct sample {
    struct plan plan;
    struct catalog *catalog;
    struct stats stats;
    struct timeline timeline;
    struct gauges gauges;
    struct history history;
    struct interval second;
    struct result result;
    struct buffer out;
};

static int set_up(void **state)
{
    static char *model = "m";
    struct sample *sample = calloc(1, sizeof *sample);
    require(sample);
    sample->plan =
        (struct plan){.models = {&model, 1, 0}, .provider = "vllm", .users = 4, .seed = 7};
    sample->catalog = catalog_new();
    require(sample->catalog);
    sample->history.length = 1;
    sample->result = (struct result){.plan = &sample->plan,
                                     .version = "1.0",
                                     .catalog = sample->catalog,
                                     .timeline = &sample->timeline,
                                     .history = &sample->history};
    *state = sample;
    return 0;
}

static int tear_down(void **state)
{
    struct sample *sample = *state;
    result_free(&sample->result);
    history_free(&sample->history);
    gauges_free(&sample->gauges);
    timeline_free(&sample->timeline);
    stats_free(&sample->stats);
    catalog_destroy(&sample->catalog);
    buffer_free(&sample->out);
    free(sample);
    return 0;
}

static size_t custom(struct sample *sample, enum series_kind kind, const char *name)
{
    size_t series;
    struct series_key key = {.kind = kind, .name = span_of(name)};
    require(catalog_intern(sample->catalog, &key, &series));
    return series;
}

static void add(struct sample *sample, size_t series, double value)
{
    struct stats *stats = &sample->second.stats;
    if (catalog_key(sample->catalog, series)->kind == SERIES_HISTOGRAM) {
        struct histogram *histogram = stats_open_histogram(stats, series);
        require(histogram && histogram_record(histogram, value));
    } else {
        require(stats_add(stats, series, value));
    }
}

static void end_second(struct sample *sample, int64_t number)
{
    struct interval *second = &sample->second;
    second->number = number;
    require(history_add(&sample->history, sample->catalog, second) &&
            gauges_add(&sample->gauges, sample->catalog, second) &&
            timeline_add(&sample->timeline, second) && stats_merge(&sample->stats, &second->stats));
    stats_free(&second->stats);
}

static const char *write_page(struct sample *sample, int64_t duration_ms)
{
    struct result *result = &sample->result;
    result->history_until_ns = duration_ms * NS_PER_MS;
    result->whole_run = result_make_window(&sample->stats, &sample->timeline, &sample->gauges, true,
                                           0, result->history_until_ns);
    html_report_write(result, NULL, &sample->out);
    require(!sample->out.failed);
    return buffer_text(&sample->out);
}

static void test_text_stays_text(void **state)
{
    struct buffer *out = &((struct sample *)*state)->out;
    /* The last is U+202E, in pieces so that it does not turn this file's text. */
    const char hostile[] = "</a>&\"'\\\033\xff\xE2\x80\xA8\xC3\xA9\xE2\x80"
                           "\xAE"; /* NOLINT(misc-misleading-bidirectional) */
    markup_text(out, hostile);
    assert_string_equal(buffer_text(out),
                        "&#60;/a&#62;&#38;&#34;&#39;\\\uFFFD\uFFFD\u2028\u00E9\uFFFD");
    buffer_clear(out);
    markup_json_text(out, hostile);
    assert_string_equal(
        buffer_text(out),
        "\"\\u003c/a\\u003e\\u0026\\u0022\\u0027\\u005c\uFFFD\uFFFD\\u2028\u00E9\uFFFD\"");
}

static void test_figures(void **state)
{
    (void)state;
    assert_string_equal(markup_figure(NAN).text, MARKUP_DASH);
    assert_string_equal(markup_amount(-INFINITY).text, MARKUP_DASH);
    assert_string_equal(markup_figure(999.6).text, "1,000");
    assert_string_equal(markup_figure(-123456789.4).text, "-123,456,789");
    assert_string_equal(markup_figure(1e300).text, "1e+300");
    assert_string_equal(markup_figure(12).text, "12.0");
    assert_string_equal(markup_amount(12).text, "12");
    assert_string_equal(markup_amount(-0.0).text, "0");
    assert_string_equal(markup_amount(1.5).text, "1.50");
}

static void test_a_chart_without_values_is_left_out(void **state)
{
    struct buffer *out = &((struct sample *)*state)->out;
    const struct chart_line lines[] = {{"none", CHART_FIRST, (double[]){NAN, INFINITY}},
                                       {"some", CHART_SECOND, (double[]){NAN, 12345.6}}};
    chart_write(&(struct chart){"x", "title", "", lines, 1, 2}, out);
    assert_int_equal(out->size, 0);
    chart_write(&(struct chart){"x", "title", "", lines, 2, 2}, out);
    assert_contains(buffer_text(out),
                    "\"lines\":[{\"style\":\"second\",\"name\":\"some\",\"values\":[null,12346]}]");
}

static void test_gaps_stay_and_a_last_sliver_joins_the_point_before(void **state)
{
    struct sample *sample = *state;
    add(sample, SERIES_TTFT_MS, 10);
    add(sample, SERIES_SENT, 4);
    end_second(sample, 0);
    add(sample, custom(sample, SERIES_GAUGE, "depth"), 5);
    add(sample, SERIES_TTFT_MS, 20);
    add(sample, SERIES_SENT, 4);
    end_second(sample, 2);
    add(sample, custom(sample, SERIES_GAUGE, "depth"), 1);
    add(sample, SERIES_TTFT_MS, 30);
    add(sample, SERIES_SENT, 6);
    end_second(sample, 3);
    const char *page = write_page(sample, 3250);
    assert_contains(page, "\"time\",\"values\":[0,1,2,3.25]");
    assert_contains(page, "\"sent\",\"values\":[4,0,8]");
    assert_contains(page, "\"p50\",\"values\":[10,null,20]");
    assert_contains(page, "\"p99\",\"values\":[10,null,30]");
    assert_contains(page, "\"level\",\"values\":[null,null,6]");
}

static void test_a_chosen_window_of_a_record_that_breaks_off(void **state)
{
    struct sample *sample = *state;
    struct result *result = &sample->result;
    add(sample, SERIES_SENT, 3);
    end_second(sample, 0);
    result->ending = ENDED_NOT_YET;
    result->window_was_chosen = true;
    result->steady_state = result_make_window(&result->own_steady, &sample->timeline,
                                              &sample->gauges, false, 2, 5 * NS_PER_S);
    const char *page = write_page(sample, 9000);
    assert_contains(page, "<b>Chosen window</b>, from 2 s to 5 s.");
    assert_contains(page, "{\"from\":5,\"until\":9,\"boundary\":false,\"label\":\"left out\"}");
    assert_contains(page, "Still open, or lost</th><td>0</td><td class=\"bad\">3</td>");
    assert_null(strstr(page, "teady state"));
    assert_null(strstr(page, "warm-up"));
}

static void test_a_run_of_no_length_has_dashes(void **state)
{
    const char *page = write_page(*state, 0);
    assert_contains(page, "Requests/s</th><td>" MARKUP_DASH "</td>");
    assert_null(strstr(page, "<figure"));
    assert_null(strstr(page, "nan"));
}

static void test_changes_are_marked_and_listed_in_order(void **state)
{
    struct sample *sample = *state;
    struct result *result = &sample->result;
    const struct steering steerings[] = {{NS_PER_S, STEERING_RATE, 2.5},
                                         {3 * NS_PER_S, STEERING_PAUSE, 0}};
    result->steerings = steerings;
    result->steering_count = COUNT_OF(steerings);
    result->events = &(struct cluster_event){2 * NS_PER_S, CHANGE_SILENT, "<w>"};
    result->divisions = &(struct load_division){2 * NS_PER_S, 1};
    result->event_count = result->division_count = 1;
    const char *page = write_page(sample, 4000);
    assert_contains(page, "1.0 s</th><td class=\"text\">the rate was set to 2.5/s</td>\n<tr><th>"
                          "2.0 s</th><td class=\"text\">&#60;w&#62; went silent</td>\n<tr><th>"
                          "2.0 s</th><td class=\"text\">the load moved to 1 worker</td>\n<tr><th>"
                          "3.0 s</th><td class=\"text\">the load was paused</td>");
    assert_contains(
        page, "{\"from\":3,\"until\":3,\"boundary\":false,\"label\":\"the load was paused\"}");
    assert_contains(page, "does not repeat the changes");
}

static void test_the_most_points_and_metrics_fit_in_5_mb(void **state)
{
    struct sample *sample = *state;
    for (int i = 0; i < SERIES_MAX_CUSTOM; i++) {
        char name[16];
        snprintf(name, sizeof name, "metric_%d", i);
        custom(sample, i % 2 ? SERIES_COUNTER : SERIES_HISTOGRAM, name);
    }
    for (int64_t number = 0; number < HISTORY_MAX_SLICES; number++) {
        for (size_t series = 0; series < catalog_count(sample->catalog); series++) {
            add(sample, series, 123456789);
        }
        end_second(sample, number);
    }
    const char *page = write_page(sample, HISTORY_MAX_SLICES * 1000L);
    assert_in_range(sample->out.size, 1000000, 5000000);
    assert_contains(page, "Not charted here: 164 more custom metrics.");
    assert_contains(page, "<th>metric_198</th>");
    assert_contains(page, "<th>metric_199</th>");
}

static void test_the_command_quotes_keys_and_leaves_out_a_long_value(void **state)
{
    struct sample *sample = *state;
    struct buffer notes = {0};
    json_t *settings = json_pack("{sbso}", "a;rm b", 1, "body", json_sprintf("%20000s", ""));
    require(settings);
    repeat_command_write(&sample->result, settings, &sample->out, &notes);
    assert_string_equal(buffer_text(&sample->out), "throng run '--a;rm b' --body @FILE --seed 7");
    assert_contains(buffer_text(&notes), "put the value of --body in FILE");
    buffer_free(&notes);
    json_decref(settings);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_text_stays_text),
        TEST(test_figures),
        TEST(test_a_chart_without_values_is_left_out),
        TEST(test_gaps_stay_and_a_last_sliver_joins_the_point_before),
        TEST(test_a_chosen_window_of_a_record_that_breaks_off),
        TEST(test_a_run_of_no_length_has_dashes),
        TEST(test_changes_are_marked_and_listed_in_order),
        TEST(test_the_most_points_and_metrics_fit_in_5_mb),
        TEST(test_the_command_quotes_keys_and_leaves_out_a_long_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
