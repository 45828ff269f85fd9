/* Locust's formulas and the script's resets, on numbers that were worked by hand. */

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "cli/compat/locust/board.h"

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-9)

static void values_are_rounded_as_python_does(void **state)
{
    (void)state;
    static const double cases[][2] = {{0.5, 0},     {1.5, 2},     {99.4, 99},    {99.6, 100},
                                      {125, 120},   {125.1, 130}, {135, 140},    {996, 1000},
                                      {1250, 1200}, {3432, 3400}, {58760, 59000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_near(locust_round(cases[i][0]), cases[i][1]);
    }
}

static void percentiles_are_rounded_but_stay_within_the_extremes(void **state)
{
    (void)state;
    static const double values[] = {3468, 12.4, 147, 152};
    struct locust_row row = {0};
    assert_near(locust_row_percentile(&row, 0.5), 0);
    assert_near(locust_row_mean(&row), 0);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_true(locust_row_add(&row, 0, values[i], 0, false));
    }
    assert_near(locust_row_mean(&row), 944.85);
    assert_near(locust_row_percentile(&row, 0.24), 12.4);
    assert_near(locust_row_percentile(&row, 0.25), 150);
    assert_near(locust_row_percentile(&row, 0.74), 150);
    assert_near(locust_row_percentile(&row, 0.75), 3468);
    assert_near(locust_row_percentile(&row, 1), 3468);
    locust_row_free(&row);
}

static void the_recent_part_is_ten_whole_seconds(void **state)
{
    (void)state;
    struct locust_row row = {0};
    for (int second = 0; second <= 30; second++) {
        assert_true(locust_row_add(&row, second + 0.5, second, 0, second % 5 == 0));
    }
    assert_true(locust_row_add(&row, 3, 77, 0, true));
    struct locust_row recent;
    assert_true(locust_row_recent(&row, 30, &recent));
    assert_int_equal(recent.counts.total, 10);
    assert_int_equal(recent.failures, 2);
    assert_near(locust_row_percentile(&recent, 0), 20);
    assert_near(locust_row_percentile(&recent, 1), 29);
    locust_row_free(&recent);
    assert_true(locust_row_recent(&row, 41, &recent));
    assert_int_equal(recent.counts.total, 0);
    locust_row_free(&row);
}

static void add(struct locust_board *board, double end_s, char *user, char *error)
{
    locust_board_add(board, &(struct locust_outcome){.end_s = end_s,
                                                     .head_ms = 5,
                                                     .first_token_ms = 200,
                                                     .total_ms = 420,
                                                     .characters = 55,
                                                     .tokens = 11,
                                                     .prompt_tokens = 512,
                                                     .is_streamed = true,
                                                     .user = user,
                                                     .error = error});
}

static void one_request_gives_each_metric(void **state)
{
    (void)state;
    static const double means[LOCUST_ROW_COUNT] = {5, 4, 20, 11, 420.0 / 11, 512, 200, 420};
    struct locust_board board = {.users_to_serve = 2, .reset_due_s = INFINITY};
    add(&board, 1, "a", NULL);
    for (size_t i = 0; i < LOCUST_ROW_COUNT; i++) {
        assert_near(locust_row_mean(&board.rows[i]), means[i]);
    }
    locust_board_free(&board);
}

static void the_reset_waits_for_a_success_of_every_user(void **state)
{
    (void)state;
    struct locust_board board = {.users_to_serve = 2, .reset_due_s = INFINITY};
    const struct locust_row *requests = &board.rows[LOCUST_POST];
    add(&board, 1, "a", NULL);
    add(&board, 2, "a", NULL);
    add(&board, 3, "b", "refused");
    assert_false(board.is_steady);
    add(&board, 4, "b", NULL);
    assert_true(board.is_steady);
    assert_int_equal(requests->counts.total + requests->failures, 0);
    assert_int_equal(board.error_count, 0);
    add(&board, 4.5, "a", NULL);
    add(&board, 3.9, "a", NULL); /* Reported late, and of the warm-up. */
    add(&board, 8, "c", NULL);
    assert_near(locust_board_rate(&board, requests->counts.total), 0.5);
    assert_near(locust_board_recent_rate(&board, 2, 9), 0.4);
    assert_near(locust_board_recent_rate(&board, 2, 60), 0.2);
    locust_board_free(&board);
}

static void the_end_of_spawning_resets_once_more(void **state)
{
    (void)state;
    struct locust_board board = {.users_to_serve = 1, .reset_due_s = 3};
    for (int i = 0; i < 5; i++) {
        add(&board, i + 0.5, "a", NULL);
    }
    assert_near(locust_board_rate(&board, board.rows[LOCUST_POST].counts.total), 2 / 1.5);
    locust_board_free(&board);
}

static void endless_kinds_of_error_are_all_counted(void **state)
{
    (void)state;
    struct locust_board board = {.users_to_serve = 1, .reset_due_s = INFINITY};
    for (int i = 0; i < 300; i++) {
        char error[16];
        snprintf(error, sizeof error, "%d", i % 150);
        add(&board, i, "a", error);
    }
    assert_int_equal(board.error_count, LOCUST_MAX_ERRORS);
    assert_int_equal(board.errors[0].count, 2);
    assert_near(board.errors[0].last_s, 150);
    assert_int_equal(board.errors[LOCUST_MAX_ERRORS - 1].count, 300 - 2 * 99);
    locust_board_free(&board);
}

static void outcomes_leave_the_queue_in_the_order_of_their_ends(void **state)
{
    (void)state;
    static const double ends_s[] = {2.5, 0.7, 0.2, 1.5};
    struct locust_queue queue = {0};
    struct locust_outcome outcome;
    for (size_t i = 0; i < COUNT_OF(ends_s); i++) {
        assert_true(locust_queue_add(&queue, (struct locust_outcome){.end_s = ends_s[i]}));
    }
    assert_true(locust_queue_take(&queue, 1, &outcome) && outcome.end_s == 0.2);
    assert_true(locust_queue_take(&queue, 1, &outcome) && outcome.end_s == 0.7);
    assert_false(locust_queue_take(&queue, 1, &outcome));
    assert_true(locust_queue_add(&queue, (struct locust_outcome){.end_s = 1.25}));
    assert_true(locust_queue_take(&queue, 2, &outcome) && outcome.end_s == 1.25);
    assert_true(locust_queue_take(&queue, 2, &outcome) && outcome.end_s == 1.5);
    locust_queue_free(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_rounded_as_python_does),
        cmocka_unit_test(percentiles_are_rounded_but_stay_within_the_extremes),
        cmocka_unit_test(the_recent_part_is_ten_whole_seconds),
        cmocka_unit_test(one_request_gives_each_metric),
        cmocka_unit_test(the_reset_waits_for_a_success_of_every_user),
        cmocka_unit_test(the_end_of_spawning_resets_once_more),
        cmocka_unit_test(endless_kinds_of_error_are_all_counted),
        cmocka_unit_test(outcomes_leave_the_queue_in_the_order_of_their_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
