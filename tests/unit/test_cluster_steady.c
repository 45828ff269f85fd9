#include "master/coordinator_inside.h"
#include "tests/unit/support/rig_cluster.h"
#include "tests/unit/support/rig_figures.h"

static struct rig *rig_of(double qps, int64_t users, int64_t run_time_s, enum steady_mode mode)
{
    struct rig *rig = rig_new();
    rig->plan.qps = qps;
    rig->plan.users = users;
    rig->plan.run_time_ns = run_time_s * NS_PER_S;
    rig->config.steady.mode = mode;
    rig_set_latency(rig, 100);
    return rig;
}

static void check_window(const struct result *result, int64_t from_s, int64_t until_s)
{
    require(result->steady_state.stats);
    assert_near(ns_to_s(result->steady_state.start_ns), from_s, 0);
    assert_near(ns_to_s(result->steady_state.duration_ns), until_s - from_s, 0);
}

static void check_no_window(const struct result *result, const char *why)
{
    assert_null(result->steady_state.stats);
    assert_contains(buffer_text(&result->why_not_steady), why);
}

static void second_worker_is_slow(const struct rig_request *request, struct rig_reply *reply)
{
    reply->first_event_ns = (request->worker == 1 ? 4200 : 1500) * NS_PER_MS;
}

static void first_response_needs_one_success_with_a_rate_and_one_per_user_without(void **state)
{
    (void)state;
    for (int is_paced = 0; is_paced <= 1; is_paced++) {
        struct rig *rig = rig_of(is_paced ? 10 : 0, is_paced ? 0 : 6, 10, STEADY_FIRST_RESPONSE);
        rig->server.script = second_worker_is_slow;
        check_window(rig_run(rig, 3), is_paced ? 2 : 5, 10);
        rig_destroy(&rig);
    }
}

static void first_response_waits_for_spawning_but_not_for_workers_without_users(void **state)
{
    (void)state;
    struct rig *rig = rig_of(0, 3, 10, STEADY_FIRST_RESPONSE);
    rig->plan.spawn_rate_per_s = 0.5;
    check_window(rig_run(rig, 4), 5, 10);
    rig_destroy(&rig);
}

static void a_duration_or_off_overrides_the_search(void **state)
{
    (void)state;
    struct rig *rig = rig_of(10, 0, 10, STEADY_AFTER_DURATION);
    rig->config.steady.after_ns = 2500 * NS_PER_MS;
    const struct result *result = rig_run(rig, 2);
    check_window(result, 3, 10);
    assert_int_equal(rig_count(&result->steady_state, SERIES_OK), 70);
    rig_destroy(&rig);

    rig = rig_of(10, 0, 10, STEADY_AFTER_DURATION);
    rig->config.steady.after_ns = 10 * NS_PER_S;
    check_no_window(rig_run(rig, 2), "no whole second of sending followed the warm-up of 10 s");
    rig_destroy(&rig);

    rig = rig_of(10, 0, 10, STEADY_OFF);
    check_no_window(rig_run(rig, 2), "is off");
    rig_destroy(&rig);
}

static void the_window_ends_when_sending_stops(void **state)
{
    (void)state;
    for (int ending = ENDED_BY_TIME; ending <= ENDED_BY_SIGNAL; ending++) {
        struct rig *rig = rig_of(10, 0, 0, STEADY_AUTO);
        rig->plan.run_time_ns = ending == ENDED_BY_TIME ? 30500 * NS_PER_MS : 0;
        rig->plan.num_requests = ending == ENDED_BY_COUNT ? 305 : 0;
        rig_set_latency(rig, 4550);
        rig_open(rig, 2);
        if (ending == ENDED_BY_SIGNAL) {
            rig_run_until(rig, 30.35);
            coordinator_interrupt(rig->coordinator);
        }
        const struct result *result = rig_result(rig);
        assert_int_equal(result->ending, ending);
        check_window(result, 5, 30);
        assert_int_equal(rig_count(&result->steady_state, SERIES_OK), 250);
        assert_near(window_per_s(&result->steady_state, SERIES_OUTPUT_TOTAL), 10, 0);
        assert_near(ns_to_s(result->whole_run.duration_ns), 34.95, 1e-5);
        rig_destroy(&rig);
    }
}

static void cold_for_four_seconds(const struct rig_request *request, struct rig_reply *reply)
{
    reply->first_event_ns = (request->arrived_ns < 3990 * NS_PER_MS ? 1000 : 100) * NS_PER_MS;
}

static void no_warm_up_sample_gets_in_however_late_its_report(void **state)
{
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        bool is_paced = kind % 2;
        struct rig *rig = rig_of(is_paced ? 12 : 0, is_paced ? 0 : 3, 160,
                                 kind / 2 ? STEADY_AUTO : STEADY_AFTER_DURATION);
        rig->config.steady.after_ns = 4 * NS_PER_S;
        rig->server.script = cold_for_four_seconds;
        rig_open(rig, 2);
        rig_run_until(rig, 2.5);
        rig->workers[1].link.drops_reports = true;
        rig_run_until(rig, 10);
        rig_add_worker(rig, 0);
        rig_run_until(rig, kind / 2 ? 60 : 150);
        rig->workers[1].link.drops_reports = false;
        const struct result *result = rig_result(rig);
        assert_near(rig_max(&result->whole_run, SERIES_E2E_MS), 1000, 0.01);
        assert_near(rig_max(&result->steady_state, SERIES_E2E_MS), 100, 0.01);
        double start_s = ns_to_s(result->steady_state.start_ns);
        assert_near(start_s, 5, 1);
        assert_near(rig_count(&result->steady_state, SERIES_OK),
                    rig_server_arrivals(&rig->server, start_s, 160), 1);
        rig_destroy(&rig);
    }
}

static void cold_for_twenty_seconds(const struct rig_request *request, struct rig_reply *reply)
{
    reply->first_event_ns = (request->arrived_ns < 19990 * NS_PER_MS ? 1000 : 250) * NS_PER_MS;
}

static void a_warm_up_that_looks_level_at_first_is_left_out(void **state)
{
    (void)state;
    for (int64_t run_time_s = 60; run_time_s <= 300; run_time_s += 240) {
        struct rig *rig = rig_of(0, 4, run_time_s, STEADY_AUTO);
        rig->server.script = cold_for_twenty_seconds;
        const struct result *result = rig_run(rig, 1);
        assert_near(rig_max(&result->steady_state, SERIES_E2E_MS), 250, 0.01);
        assert_near(ns_to_s(result->steady_state.start_ns), 22, 2);
        rig_destroy(&rig);
    }
}

static void hiccups_twice(const struct rig_request *request, struct rig_reply *reply)
{
    int64_t second = request->arrived_ns / NS_PER_S;
    reply->first_event_ns = (second == 10 || second == 50 ? 3000 : 100) * NS_PER_MS;
}

static void a_hiccup_after_the_warm_up_stays_in(void **state)
{
    (void)state;
    struct rig *rig = rig_of(10, 0, 60, STEADY_AUTO);
    rig->server.script = hiccups_twice;
    check_window(rig_run(rig, 1), 1, 60);
    rig_destroy(&rig);
}

static void a_growing_queue_is_named_and_memory_stays_bounded(void **state)
{
    (void)state;
    for (int overloaded = 0; overloaded <= 1; overloaded++) {
        struct rig *rig = rig_of(overloaded ? 5.5 : 4, 0, 1500, STEADY_AUTO);
        rig->plan.qps_distribution = ARRIVAL_EXPONENTIAL;
        rig->server.slots = 5;
        rig_set_latency(rig, 1000);
        rig_open(rig, 1);
        const struct ledger *ledger = &rig->coordinator->tally.ledger;
        for (int at_s = 50; at_s < 1500; at_s += 50) {
            rig_run_until(rig, at_s);
            assert_in_range(ledger->undecided_count, 0, overloaded || at_s < 300 ? 125 : 2);
            assert_true(at_s <= 125 || !ledger->timeline.rows[at_s - 125].levels);
        }
        const struct result *result = rig_result(rig);
        if (overloaded) {
            check_no_window(result, "requests in flight kept growing");
        } else {
            assert_true(result->steady_state.duration_ns > 1400 * NS_PER_S);
        }
        rig_destroy(&rig);
    }
}

static void a_chosen_window_over_a_growing_queue_draws_a_warning(void **state)
{
    (void)state;
    struct rig *rig = rig_of(15, 0, 20, STEADY_FIRST_RESPONSE);
    rig->server.slots = 1;
    const struct result *result = rig_run(rig, 2);
    check_window(result, 1, 20);
    assert_mentions(result->warnings, "was not steady");
    rig_destroy(&rig);
}

static void a_short_run_or_an_endless_ramp_says_so(void **state)
{
    (void)state;
    struct rig *rig = rig_of(10, 0, 3, STEADY_AUTO);
    check_no_window(rig_run(rig, 1), "too short");
    rig_destroy(&rig);

    rig = rig_of(10, 0, 20, STEADY_AUTO);
    rig->plan.ramp_to_qps = 20;
    check_no_window(rig_run(rig, 1), "ramping until the end");
    rig_destroy(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_response_needs_one_success_with_a_rate_and_one_per_user_without),
        cmocka_unit_test(first_response_waits_for_spawning_but_not_for_workers_without_users),
        cmocka_unit_test(a_duration_or_off_overrides_the_search),
        cmocka_unit_test(the_window_ends_when_sending_stops),
        cmocka_unit_test(no_warm_up_sample_gets_in_however_late_its_report),
        cmocka_unit_test(a_warm_up_that_looks_level_at_first_is_left_out),
        cmocka_unit_test(a_hiccup_after_the_warm_up_stays_in),
        cmocka_unit_test(a_growing_queue_is_named_and_memory_stays_bounded),
        cmocka_unit_test(a_chosen_window_over_a_growing_queue_draws_a_warning),
        cmocka_unit_test(a_short_run_or_an_endless_ramp_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
