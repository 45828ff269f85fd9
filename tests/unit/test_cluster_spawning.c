/* Batches and jitter, and users that spawn under a rate or into bursts. */
#include "tests/unit/support/rig_cluster.h"
#include "tests/unit/support/rig_figures.h"

static struct rig *rig_of_spawning(int64_t users, double rate_per_s, int64_t run_time_s)
{
    struct rig *rig = rig_new();
    rig->plan.users = users;
    rig->plan.spawn_rate_per_s = rate_per_s;
    rig->plan.run_time_ns = run_time_s * NS_PER_S;
    return rig;
}

static double arrival_s(const struct rig *rig, size_t number)
{
    return ns_to_s(rig->server.log[number].arrived_ns);
}

static void assert_arrivals(const struct rig *rig, const double *times_s, size_t count)
{
    assert_int_equal(rig->server.log_count, count);
    for (size_t i = 0; i < count; i++) {
        assert_near(arrival_s(rig, i), times_s[i], 1e-5);
    }
}

static void steer(struct rig *rig, double at_s, enum steering_kind kind, double value)
{
    struct error error = {0};
    rig_run_until(rig, at_s);
    assert_true(coordinator_steer(rig->coordinator, kind, value, &error));
}

static void users_start_in_batches(void **state)
{
    (void)state;
    for (size_t workers = 1; workers <= 3; workers += 2) {
        struct rig *rig = rig_of_spawning(7, 2.5, 5);
        rig->plan.spawn_batch = 2;
        rig_set_latency(rig, 6000);
        assert_valid(rig_run(rig, workers));
        assert_arrivals(rig, (double[]){0, 0, 0.8, 0.8, 1.6, 1.6, 2.4}, 7);
        rig_destroy(&rig);
    }
}

static struct rig *rig_of_jitter(int64_t seed, int64_t latency_ms, int64_t run_time_s)
{
    struct rig *rig = rig_of_spawning(200, 200, run_time_s);
    rig->plan.spawn_batch = 200;
    rig->plan.spawn_jitter_ns = 2 * NS_PER_S;
    rig->plan.seed = seed;
    rig_set_latency(rig, latency_ms);
    return rig;
}

static void jitter_is_uniform_seeded_and_the_same_on_any_workers(void **state)
{
    (void)state;
    double times_s[200];
    struct rig *rig = rig_of_jitter(1, 4000, 3);
    assert_valid(rig_run(rig, 1));
    assert_int_equal(rig_server_arrivals(&rig->server, 0, 2), 200);
    assert_in_range(rig_server_arrivals(&rig->server, 0, 0.5), 30, 70);
    assert_in_range(rig_server_arrivals(&rig->server, 1.5, 2), 30, 70);
    for (size_t i = 0; i < 200; i++) {
        times_s[i] = arrival_s(rig, i);
        assert_true(i == 0 || times_s[i] > times_s[i - 1]);
    }
    rig_destroy(&rig);

    rig = rig_of_jitter(1, 4000, 3);
    rig_run(rig, 3);
    assert_arrivals(rig, times_s, 200);
    rig_destroy(&rig);

    rig = rig_of_jitter(2, 4000, 3);
    rig_run(rig, 1);
    assert_true(fabs(arrival_s(rig, 100) - times_s[100]) > 1e-4);
    rig_destroy(&rig);
}

static void jitter_comes_once_even_for_a_user_that_changes_workers(void **state)
{
    (void)state;
    struct rig *rig = rig_of_jitter(1, 250, 12);
    rig_open(rig, 1);
    rig_run_until(rig, 3);
    rig_add_worker(rig, 0);
    const struct result *result = rig_result(rig);
    assert_in_range(rig_server_arrivals(&rig->server, 2, 12), 7990, 8000);
    assert_true(result->workers[1].sent > 1000);
    assert_true(result->steady_state.start_ns >= 2 * NS_PER_S);
    rig_destroy(&rig);
}

static void a_growing_cap_holds_slots_back_and_is_named(void **state)
{
    (void)state;
    for (size_t workers = 1; workers <= 3; workers += 2) {
        struct rig *rig = rig_of_spawning(4, 1, 5);
        rig->plan.qps = 10;
        rig_set_latency(rig, 6000);
        const struct result *result = rig_run(rig, workers);
        assert_int_equal(rig->server.log_count, 4);
        for (size_t i = 0; i < 4; i++) {
            /* A worker's first user may have to wait for that worker's first slot. */
            assert_near(arrival_s(rig, i), (double)i + 0.1, 0.10001);
        }
        assert_int_equal(result->schedule.due, 50);
        assert_true(rig_max(&result->whole_run, SERIES_SEND_LAG_MS) > 2699);
        assert_mentions(result->reasons, "cap of 4 in flight (-u), growing to that by 1 a second");
        assert_valid(result);
        rig_destroy(&rig);
    }
}

static void no_slot_waits_for_a_worker_that_has_no_user_yet(void **state)
{
    (void)state;
    struct rig *rig = rig_of_spawning(6, 0.5, 30);
    rig->plan.qps = 10;
    rig_set_latency(rig, 50);
    const struct result *result = rig_run(rig, 3);
    assert_int_equal(rig->server.log_count, 300);
    for (size_t i = 0; i < 300; i++) {
        assert_near(arrival_s(rig, i), (double)i / 10, 1e-5);
    }
    assert_true(result->workers[2].sent > 50);
    assert_int_equal(result->reasons.count, 0);
    assert_int_equal(result->steady_state.start_ns, 10 * NS_PER_S);
    rig_destroy(&rig);
}

static void a_cap_that_grows_to_the_end_leaves_no_steady_state(void **state)
{
    (void)state;
    struct rig *rig = rig_of_spawning(100, 1, 20);
    rig->plan.qps = 200;
    const struct result *result = rig_run(rig, 2);
    assert_null(result->steady_state.stats);
    assert_non_null(strstr(buffer_text(&result->why_not_steady), "the cap was growing"));
    assert_valid(result);
    rig_destroy(&rig);
}

static void a_cap_goes_on_growing_after_a_pause(void **state)
{
    (void)state;
    for (int is_infinite = 0; is_infinite <= 1; is_infinite++) {
        struct rig *rig = rig_of_spawning(40, 1, 25);
        rig->plan.qps = is_infinite ? INFINITY : 500;
        rig_open(rig, 3);
        steer(rig, 7.5, STEERING_PAUSE, 0);
        steer(rig, 17.5, STEERING_RESUME, 0);
        const struct result *result = rig_result(rig);
        double paused_s = ns_to_s(result->steerings[0].run_ns);
        double resumed_s = ns_to_s(result->steerings[1].run_ns);
        assert_int_equal(rig->server.peak_in_flight, ceil(paused_s) + ceil(25 - resumed_s));
        assert_valid(result);
        rig_destroy(&rig);
    }
}

static void a_change_of_rate_neither_loses_nor_doubles_a_slot_under_a_growing_cap(void **state)
{
    (void)state;
    struct rig *rig = rig_of_spawning(20, 1, 0);
    rig->plan.qps = 10;
    rig->plan.num_requests = 600;
    rig_set_latency(rig, 30);
    rig_open(rig, 2);
    steer(rig, 2, STEERING_RATE, 20);
    rig_run_until(rig, 7);
    rig_add_worker(rig, 0);
    const struct result *result = rig_result(rig);
    assert_int_equal(rig->server.log_count, 600);
    assert_int_equal(rig_server_sort_bodies(&rig->server), 0);
    assert_int_equal(result->reasons.count, 0);
    assert_in_range(interval_of(result->steady_state.start_ns), 18, 21);
    rig_destroy(&rig);
}

static void first_reply_overruns(const struct rig_request *request, struct rig_reply *reply)
{
    reply->first_event_ns = (request->number == 0 ? 2700 : 100) * NS_PER_MS;
}

static void spawned_users_each_keep_their_own_period(void **state)
{
    (void)state;
    for (size_t workers = 1; workers <= 3; workers += 2) {
        struct rig *rig = rig_of_spawning(3, 4, 6);
        rig->plan.burst_ns = 2 * NS_PER_S;
        rig_set_latency(rig, 100);
        rig->server.script = first_reply_overruns;
        const struct result *result = rig_run(rig, workers);
        assert_arrivals(rig, (double[]){0, 0.25, 0.5, 2.25, 2.5, 2.7, 4.25, 4.5, 4.7}, 9);
        assert_near(rig_max(&result->whole_run, SERIES_SEND_LAG_MS), 0, 0.01);
        assert_valid(result);
        rig_destroy(&rig);
    }
}

static void periods_stay_spread_when_a_worker_joins_and_after_a_pause(void **state)
{
    (void)state;
    struct rig *rig = rig_of_spawning(8, 4, 40);
    rig->plan.burst_ns = 2 * NS_PER_S;
    rig_set_latency(rig, 100);
    rig_open(rig, 1);
    rig_run_until(rig, 4);
    rig_add_worker(rig, 0);
    steer(rig, 15, STEERING_PAUSE, 0);
    steer(rig, 25, STEERING_RESUME, 0);
    const struct result *result = rig_result(rig);
    assert_int_equal(rig_server_arrivals(&rig->server, 9.9, 13.9), 16);
    assert_true(rig->server.peak_in_flight <= 2);
    assert_int_equal(rig_server_arrivals(&rig->server, 19, 25), 0);
    for (int i = 0; i < 32; i++) {
        assert_int_equal(rig_server_arrivals(&rig->server, 29.99 + i / 4.0, 30.01 + i / 4.0), 1);
    }
    assert_valid(result);
    rig_destroy(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_start_in_batches),
        cmocka_unit_test(jitter_is_uniform_seeded_and_the_same_on_any_workers),
        cmocka_unit_test(jitter_comes_once_even_for_a_user_that_changes_workers),
        cmocka_unit_test(a_growing_cap_holds_slots_back_and_is_named),
        cmocka_unit_test(no_slot_waits_for_a_worker_that_has_no_user_yet),
        cmocka_unit_test(a_cap_that_grows_to_the_end_leaves_no_steady_state),
        cmocka_unit_test(a_cap_goes_on_growing_after_a_pause),
        cmocka_unit_test(a_change_of_rate_neither_loses_nor_doubles_a_slot_under_a_growing_cap),
        cmocka_unit_test(spawned_users_each_keep_their_own_period),
        cmocka_unit_test(periods_stay_spread_when_a_worker_joins_and_after_a_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
