#include <locale.h>
#include <stdio.h>

#include "common/base/console.h"
#include "master/analysis/threshold.h"
#include "master/terminal/keys.h"
#include "master/terminal/scene.h"
#include "tests/unit/support/check.h"

#define WORKERS 200

struct stand {
    struct plan plan;
    struct catalog *catalog;
    struct stats stats;
    struct timeline timeline;
    struct gauges gauges;
    struct history history;
    struct worker_result workers[WORKERS];
    struct result result;
    struct board board;
    struct trend trend;
    struct controls controls;
    struct canvas canvas;
    struct buffer text;
    struct terminal_hooks hooks;
    struct load_target target;
    int changes;
    int stops;
};

static bool steer(void *context, enum steering_kind kind, double value, struct error *error)
{
    struct stand *stand = context;
    if (kind == STEERING_USERS) {
        return error_set(error, "it follows a rate");
    }
    stand->changes++;
    stand->target.qps = kind == STEERING_RATE ? value : stand->target.qps;
    stand->target.pending_until_ns = 12 * NS_PER_S;
    return true;
}

static struct load_target tell_target(void *context)
{
    return ((struct stand *)context)->target;
}

static void stop(void *context)
{
    ((struct stand *)context)->stops++;
}

/* Requests of 8 tokens that were sent in that second, with TTFTs of `first_ms` and up. */
static void report(struct stand *stand, int64_t second, int first_ms, int count)
{
    struct interval interval = {.number = second};
    struct histogram *ttft = stats_open_histogram(&interval.stats, SERIES_TTFT_MS);
    require(ttft);
    for (int i = 0; i < count; i++) {
        require(histogram_record(ttft, first_ms + i));
    }
    require(stats_add(&interval.stats, SERIES_SENT, count) &&
            stats_add(&interval.stats, SERIES_OK, count) &&
            stats_add(&interval.stats, SERIES_OUTPUT_TOTAL, 8 * count) &&
            stats_merge(&stand->stats, &interval.stats) &&
            timeline_add(&stand->timeline, &interval) &&
            history_add(&stand->history, stand->catalog, &interval));
    stats_free(&interval.stats);
    struct result *result = &stand->result;
    result->history_until_ns = max_i64(result->history_until_ns, (second + 1) * NS_PER_S);
    result->whole_run = result_make_window(&stand->stats, &stand->timeline, &stand->gauges, true, 0,
                                           result->history_until_ns);
}

/* Ten seconds at ten requests each, with TTFTs of 1 to 100 ms. */
static int set_up(void **state)
{
    struct stand *stand = calloc(1, sizeof *stand);
    require(stand && setlocale(LC_CTYPE, "C.UTF-8"));
    stand->plan = (struct plan){.stream = true, .qps = 10, .run_time_ns = 40 * NS_PER_S};
    stand->catalog = catalog_new();
    require(stand->catalog);
    stand->history.length = 1;
    for (int i = 0; i < WORKERS; i++) {
        stand->workers[i] = (struct worker_result){
            .cpu_percent = NAN, .max_send_lag_ms = NAN, .max_read_lag_ms = NAN};
        snprintf(stand->workers[i].name, WORKER_NAME_CAPACITY,
                 "a-long-name-of-a-host-in-a-cluster-%d", i + 1);
    }
    stand->result = (struct result){.plan = &stand->plan,
                                    .catalog = stand->catalog,
                                    .timeline = &stand->timeline,
                                    .history = &stand->history,
                                    .ending = ENDED_NOT_YET,
                                    .workers = stand->workers,
                                    .worker_count = WORKERS};
    buffer_append_text(&stand->result.server, "model \033[2J\xff\xc2\x9b漢字e\xcc\x81");
    require(text_list_add(&stand->result.reasons, span_of("A worker was \033[1mslow.")));
    for (int second = 0; second < 10; second++) {
        report(stand, second, 10 * second + 1, 10);
    }
    stand->target.qps = 10;
    stand->hooks = (struct terminal_hooks){steer, tell_target, stop, stand};
    stand->controls = controls_start(&stand->hooks, 0);
    stand->canvas.has_unicode = true;
    *state = stand;
    return 0;
}

static int tear_down(void **state)
{
    struct stand *stand = *state;
    stand->result.workers = NULL;
    result_free(&stand->result);
    board_free(&stand->board);
    trend_free(&stand->trend);
    canvas_free(&stand->canvas);
    buffer_free(&stand->text);
    history_free(&stand->history);
    timeline_free(&stand->timeline);
    stats_free(&stand->stats);
    catalog_destroy(&stand->catalog);
    free(stand);
    return 0;
}

static void update(struct stand *stand, int64_t elapsed_s, int64_t reported_s)
{
    struct progress progress = {
        .elapsed_s = elapsed_s, .reported_s = reported_s, .target = stand->target};
    require(board_fill(&stand->board, &stand->result, stand->controls.hooks ? &progress : NULL));
    require(trend_update(&stand->trend, &stand->result, SERIES_TTFT_MS, SIZE_MAX));
}

static void press(struct stand *stand, const char *keys)
{
    for (struct span bytes = span_of(keys); bytes.size > 0;) {
        controls_press(&stand->controls, &stand->board, keys_next(&bytes), 0);
    }
}

/* With runs of spaces folded. Every row must be printable, and exactly as wide as the screen. */
static const char *draw(struct stand *stand, int width, int height)
{
    controls_review(&stand->controls, 0);
    require(canvas_reset(&stand->canvas, width, height));
    scene_draw(&(struct scene){&stand->board, &stand->trend, &stand->controls, span_of("漢\033\n"),
                               true, 0},
               &stand->canvas);
    buffer_clear(&stand->text);
    for (int y = 0; y < height; y++) {
        const struct glyph *row = &stand->canvas.glyphs[(size_t)y * (size_t)width];
        int columns = 0;
        for (int x = 0; x < width; x++) {
            wchar_t character = row[x].character;
            require(character == 0 || wcwidth(character) > 0);
            require(stand->canvas.has_unicode || character < 127);
            columns += wcwidth(character);
            if (character != 0 && (character != L' ' || (x > 0 && row[x - 1].character != L' '))) {
                buffer_printf(&stand->text, "%lc", (wint_t)character);
            }
        }
        assert_int_equal(columns, width);
        buffer_append_text(&stand->text, "\n");
    }
    return buffer_text(&stand->text);
}

static void test_overview_has_the_figures(void **state)
{
    update(*state, 10, 10);
    const char *text = draw(*state, 80, 24);
    assert_contains(text, "model ?[2J??漢字e INVALID");
    assert_contains(text, "0:10 of 0:40");
    assert_contains(text, " 25%");
    assert_contains(text, "│ 10.0 sent │ 80.0 out │ 0 mean │ - │ 100 ok");
    assert_contains(text, "TTFT (ms) 100 50.5 50.0 90.0 95.0 99.0 100");
    assert_contains(text, "Invalid A worker was ?[1mslow.");
    assert_contains(text, "200 sending, highest CPU -, highest lag -");
}

static void test_a_reason_of_a_valid_run_is_only_a_warning(void **state)
{
    struct stand *stand = *state;
    stand->result.valid = true;
    update(stand, 10, 10);
    assert_contains(draw(stand, 80, 24), "Warning A worker was");
}

static void test_a_missed_threshold_shows(void **state)
{
    struct stand *stand = *state;
    char *texts[] = {"ttft_ms.max<50", "ttft_ms.min<50"};
    stand->result.goals.thresholds = (struct text_list){texts, COUNT_OF(texts), 0};
    stand->result.valid = true;
    require(threshold_judge_all(&stand->result));
    update(stand, 10, 10);
    press(stand, "7");
    const char *text = draw(stand, 80, 24);
    assert_contains(text, "missed so far \n- ttft_ms.max<50: 100");
    assert_contains(text, "met so far \n- ttft_ms.min<50: 1");
    require(board_fill(&stand->board, &stand->result, NULL));
    assert_contains(draw(stand, 80, 24), "THRESHOLD MISSED: see view 7");
}

static void test_a_second_that_is_partly_reported_is_not_shown(void **state)
{
    struct stand *stand = *state;
    report(stand, 10, 1, 5);
    update(stand, 11, 10);
    assert_contains(draw(stand, 80, 24), "10.0 sent");
    assert_int_equal(stand->board.point_count, 10);
    update(stand, 11, 11);
    assert_contains(draw(stand, 80, 24), "5.00 sent");
}

static void test_spread_counts_every_sample_in_its_range(void **state)
{
    update(*state, 10, 10);
    press(*state, "4");
    const char *text = draw(*state, 80, 24);
    assert_contains(text, "\n1 1.5 1 1.0% ");
    assert_contains(text, "\n20 30 10 29.0% ");
    assert_contains(text, "\n70 100 30 99.0% ");
    assert_contains(text, "\n100 150 1 100.0% ");
    assert_contains(draw(*state, 80, 7), "\n0 100 99 99.0% ");
}

static void test_trend_takes_in_late_samples(void **state)
{
    struct stand *stand = *state;
    update(stand, 10, 10);
    assert_near(stand->trend.points[2].p50, 25, 0);
    report(stand, 2, 500, 1);
    report(stand, 11, 7, 1);
    update(stand, 12, 12);
    assert_near(stand->trend.points[2].p99, 500, 0);
    assert_true(isnan(stand->trend.points[10].p50));
    assert_near(stand->trend.points[11].p50, 7, 0);
    /* Points double in length, and are read again a few at a time. */
    report(stand, HISTORY_MAX_SLICES, 1, 1);
    require(trend_update(&stand->trend, &stand->result, SERIES_TTFT_MS, 1000));
    assert_true(isnan(stand->trend.points[0].p50));
    require(trend_update(&stand->trend, &stand->result, SERIES_TTFT_MS, 1000));
    assert_near(stand->trend.points[0].p99, 20, 0);
}

static void test_every_view_fits_every_size(void **state)
{
    struct stand *stand = *state;
    static const int widths[] = {1, 2, 7, 19, 24, 41, 60, 80, 121, 200};
    static const int heights[] = {1, 2, 3, 6, 8, 13, 24, 60};
    for (int variant = 0; variant < 3; variant++) {
        for (const char *key = "12345678?r"; *key; key++) {
            press(stand, (char[]){*key, '\0'});
            for (size_t i = 0; i < COUNT_OF(widths) * COUNT_OF(heights); i++) {
                const char *text =
                    draw(stand, widths[i % COUNT_OF(widths)], heights[i / COUNT_OF(widths)]);
                assert_null(strstr(text, "nan"));
            }
        }
        stand->canvas.has_unicode = variant == 0;
        stand->controls = controls_start(variant == 0 ? &stand->hooks : NULL, 0);
        update(stand, 10, 10);
    }
}

static void test_workers_scroll_and_keep_the_ends_of_their_names(void **state)
{
    update(*state, 10, 10);
    press(*state, "6");
    assert_contains(draw(*state, 80, 24), "-cluster-1 sending");
    press(*state, "\033[F");
    assert_contains(draw(*state, 80, 24), "-cluster-200 sending");
    press(*state, "\033[5~\033OA");
    assert_contains(draw(*state, 80, 24), "169-184 of 200");
}

static void test_changes_are_pending_done_or_refused(void **state)
{
    struct stand *stand = *state;
    update(stand, 10, 10);
    press(stand, "++");
    assert_contains(draw(stand, 80, 24), "Pending: a rate of 12/s, on all workers at 0:12.");
    assert_contains(draw(stand, 80, 24), "12.0 pending");
    stand->target.pending_until_ns = 0;
    assert_contains(draw(stand, 80, 24), "Done: a rate of 12/s.");
    press(stand, "u3\r");
    assert_contains(draw(stand, 80, 24), "Not changed: it follows a rate.");
    press(stand, "r1,5\rr1e3\rr.\rr1.2.3\rr-1\rr\rr7q\033");
    assert_int_equal(stand->changes, 2);
    /* Alt-q, F1, a report of the mode of keys, and help that is closed with q. */
    press(stand, "\033q\033OP\033[?1;2p?q");
    assert_int_equal(stand->changes + stand->stops, 2);
    press(stand, "r0.5\rq");
    assert_near(stand->target.qps, 0.5, 0);
    assert_int_equal(stand->stops, 1);
}

static void test_steps_go_up_and_come_back_the_same_way(void **state)
{
    (void)state;
    for (int is_whole = 0; is_whole <= 1; is_whole++) {
        double value = is_whole ? 1 : 0.01;
        while (value < 1e6) {
            double next = controls_step(value, true, is_whole);
            assert_true(next > value && next <= fmax(value * 1.11, value + is_whole));
            assert_near(controls_step(next, false, is_whole), value, 0);
            value = next;
        }
    }
    assert_near(controls_step(1, false, true), 1, 0);
    assert_near(controls_step(33.3, true, false), 34, 0);
    assert_near(controls_step(33.3, false, false), 32, 0);
}

static void test_a_result_closes_unless_a_key_is_pressed(void **state)
{
    struct stand *stand = *state;
    stand->controls = controls_start(NULL, 0);
    update(stand, 0, 0);
    assert_contains(draw(stand, 80, 24), "UNFINISHED");
    assert_contains(draw(stand, 80, 24), "Closing in 30 s");
    press(stand, "+pz");
    assert_int_equal(stand->controls.leave_at_ns, NEVER_NS);
    press(stand, "q1");
    assert_int_equal(stand->controls.leave_at_ns, 0);
}

static void test_the_console_holds_the_newest_lines(void **state)
{
    (void)state;
    console_hold();
    int count = 2 * CONSOLE_HELD_BYTES / 900;
    for (int i = 1; i <= count; i++) {
        console_note("%0900d", i);
    }
    console_error("the \033last");
    struct span held = console_held();
    assert_in_range(held.size, CONSOLE_HELD_BYTES / 2 - 1000, CONSOLE_HELD_BYTES + 1000);
    assert_int_equal(strcspn(held.data, "\n"), 900);
    assert_true(span_ends_with(held, "\nthrong: the ?last\n"));
}

#define ON_STAND(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_STAND(test_overview_has_the_figures),
        ON_STAND(test_a_reason_of_a_valid_run_is_only_a_warning),
        ON_STAND(test_a_missed_threshold_shows),
        ON_STAND(test_a_second_that_is_partly_reported_is_not_shown),
        ON_STAND(test_spread_counts_every_sample_in_its_range),
        ON_STAND(test_trend_takes_in_late_samples),
        ON_STAND(test_every_view_fits_every_size),
        ON_STAND(test_workers_scroll_and_keep_the_ends_of_their_names),
        ON_STAND(test_changes_are_pending_done_or_refused),
        cmocka_unit_test(test_steps_go_up_and_come_back_the_same_way),
        ON_STAND(test_a_result_closes_unless_a_key_is_pressed),
        cmocka_unit_test(test_the_console_holds_the_newest_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
