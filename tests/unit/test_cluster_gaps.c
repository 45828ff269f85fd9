/* The first gap, fitted gaps, and ramps over requests. */
#include "common/schedule.h"
#include "tests/unit/support/rig_cluster.h"
#include "tests/unit/support/rig_figures.h"

static double due_s(const struct plan *plan, int64_t index)
{
    struct schedule schedule = schedule_start(plan);
    while (schedule.index < index) {
        schedule_advance(&schedule);
    }
    return ns_to_s(schedule.due_ns);
}

static struct rig *rig_of_rate(double qps, int64_t requests)
{
    struct rig *rig = rig_new();
    rig->plan.qps = qps;
    rig->plan.num_requests = requests;
    return rig;
}

static struct rig *rig_of_ramp(double from_qps, double to_qps, int64_t requests)
{
    struct rig *rig = rig_of_rate(from_qps, requests);
    rig->plan.ramp_to_qps = to_qps;
    rig->plan.ramp_over = RAMP_OVER_REQUESTS;
    return rig;
}

static void assert_arrivals(const struct rig *rig, const double *times_s, size_t count)
{
    assert_int_equal(rig->server.log_count, count);
    for (size_t i = 0; i < count; i++) {
        assert_near(ns_to_s(rig->server.log[i].arrived_ns), times_s[i], 1e-5);
    }
}

static void a_first_gap_delays_every_request_and_not_the_rate(void **state)
{
    (void)state;
    for (size_t workers = 1; workers <= 3; workers += 2) {
        struct rig *rig = rig_of_rate(2, 4);
        rig->plan.first_gap = true;
        const struct result *result = rig_run(rig, workers);
        assert_arrivals(rig, (double[]){0.5, 1, 1.5, 2}, 4);
        assert_near(result->schedule.target_per_s, 2, 1e-4);
        assert_near(result->schedule.achieved_per_s, 2, 1e-4);
        assert_valid(result);
        rig_destroy(&rig);
    }
}

static void a_seek_allows_for_the_first_gap(void **state)
{
    (void)state;
    struct plan plan = {.qps = 10, .first_gap = true};
    struct schedule schedule = schedule_start(&plan);
    assert_true(schedule_seek(&schedule, 100 * NS_PER_S, 2));
    assert_int_equal(schedule.index, 999);
    assert_int_equal(schedule.due_ns, 100 * NS_PER_S);
}

static void a_random_first_gap_is_drawn_like_the_others(void **state)
{
    (void)state;
    struct moments first_s = {0};
    for (int64_t seed = 0; seed < 10000; seed++) {
        struct plan plan = {.qps = 4, .qps_distribution = ARRIVAL_EXPONENTIAL, .seed = seed};
        double second_s = due_s(&plan, 1);
        plan.first_gap = true;
        moments_add(&first_s, due_s(&plan, 0));
        assert_near(due_s(&plan, 1) - due_s(&plan, 0), second_s, 1e-8);
    }
    assert_near(moments_mean(&first_s), 0.25, 0.01);
    assert_near(moments_standard_deviation(&first_s), 0.25, 0.015);
}

static void fitted_gaps_keep_their_proportions_and_end_on_time(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        struct rig *rig = rig_of_rate(5, 20);
        struct plan *plan = &rig->plan;
        plan->qps_distribution = ARRIVAL_EXPONENTIAL;
        plan->first_gap = variant & 1;
        double end_s = plan->first_gap ? 4 : 3.8;
        assert_true(fabs(due_s(plan, 19) - end_s) > 0.01);
        double times_s[20];
        for (int i = 0; i < 20; i++) {
            times_s[i] = due_s(plan, i) * end_s / due_s(plan, 19);
        }
        plan->fits_gaps = true;
        plan->gap_scale = schedule_gap_scale(plan);
        const struct result *result = rig_run(rig, variant & 2 ? 3 : 1);
        assert_arrivals(rig, times_s, 20);
        assert_near(result->schedule.achieved_per_s, 5, 1e-4);
        assert_valid(result);
        rig_destroy(&rig);
    }
}

static void fitting_survives_one_request_gaps_of_zero_and_lanes(void **state)
{
    (void)state;
    for (int64_t seed = 0; seed < 600; seed++) {
        int64_t lanes = 1 + seed / 10 % 3;
        struct plan plan = {
            .qps = 2,
            .qps_distribution = ARRIVAL_GAMMA,
            .burstiness = seed < 300 ? PLAN_MIN_BURSTINESS : 1,
            .num_requests = 1 + seed % 5,
            .first_gap = seed % 2,
            .fits_gaps = true,
            .rate_per_model = true,
            .models.count = (size_t)lanes,
            .seed = seed,
        };
        plan.gap_scale = schedule_gap_scale(&plan);
        int64_t last = plan.num_requests - 1;
        assert_near(due_s(&plan, last), (double)(last + plan.first_gap) / 2 / (double)lanes, 1e-9);
        for (int64_t i = 0; i < last; i++) {
            assert_true(due_s(&plan, i) >= 0 && due_s(&plan, i) <= due_s(&plan, i + 1));
        }
    }
}

static void each_request_of_a_ramp_waits_a_gap_at_its_own_rate(void **state)
{
    (void)state;
    const struct {
        double from_qps;
        double to_qps;
        enum ramp_shape shape;
        bool first_gap;
        double times_s[4];
        double mean_per_s;
    } cases[] = {
        {1, 8, RAMP_EXPONENTIAL, true, {1, 1.5, 1.75, 1.875}, 4 / 1.875},
        {1, 8, RAMP_EXPONENTIAL, false, {0, 0.5, 0.75, 0.875}, 3 / 0.875},
        {0, 3, RAMP_LINEAR, true, {0, 1, 1.5, 11.0 / 6}, 18.0 / 11},
        {4, 1, RAMP_LINEAR, false, {0, 1.0 / 3, 5.0 / 6, 11.0 / 6}, 18.0 / 11},
        {2, 2, RAMP_EXPONENTIAL, true, {0.5, 1, 1.5, 2}, 2},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct rig *rig = rig_of_ramp(cases[i / 2].from_qps, cases[i / 2].to_qps, 4);
        rig->plan.ramp_shape = cases[i / 2].shape;
        rig->plan.first_gap = cases[i / 2].first_gap;
        const struct result *result = rig_run(rig, i % 2 ? 3 : 1);
        assert_arrivals(rig, cases[i / 2].times_s, 4);
        assert_near(result->schedule.target_per_s, cases[i / 2].mean_per_s, 1e-4);
        assert_near(result->schedule.achieved_per_s, cases[i / 2].mean_per_s, 1e-4);
        assert_valid(result);
        rig_destroy(&rig);
    }
}

static void random_gaps_of_a_ramp_are_stretched_by_their_own_rate(void **state)
{
    (void)state;
    struct plan flat = {.qps = 1, .qps_distribution = ARRIVAL_EXPONENTIAL, .num_requests = 50};
    struct plan ramp = flat;
    ramp.ramp_to_qps = 50;
    ramp.ramp_over = RAMP_OVER_REQUESTS;
    for (int64_t i = 1; i < 50; i++) {
        assert_near(schedule_request_qps(&ramp, i), (double)(i + 1), 0);
        assert_near(due_s(&ramp, i) - due_s(&ramp, i - 1),
                    (due_s(&flat, i) - due_s(&flat, i - 1)) / (double)(i + 1), 1e-8);
    }
    ramp.num_requests = 1;
    assert_near(schedule_request_qps(&ramp, 0), 1, 0);
}

static void a_worker_that_joins_a_ramp_finds_its_place(void **state)
{
    (void)state;
    struct rig *rig = rig_of_ramp(10, 30, 400);
    rig_open(rig, 1);
    rig_run_until(rig, 5);
    rig_add_worker(rig, 0);
    const struct result *result = rig_result(rig);
    double times_s[400] = {0};
    for (int i = 1; i < 400; i++) {
        times_s[i] = times_s[i - 1] + 1 / (10 + 20.0 * i / 399);
    }
    assert_arrivals(rig, times_s, 400);
    assert_true(result->workers[1].sent > 100);
    rig_destroy(&rig);
}

static void a_ramp_over_requests_is_never_steady_and_takes_no_new_rate(void **state)
{
    (void)state;
    struct rig *rig = rig_of_ramp(20, 21, 1001);
    struct error error = {0};
    rig_open(rig, 2);
    rig_run_until(rig, 5);
    assert_false(coordinator_steer(rig->coordinator, STEERING_RATE, 5, &error));
    assert_true(coordinator_steer(rig->coordinator, STEERING_PAUSE, 0, &error));
    rig_run_until(rig, 10);
    assert_true(coordinator_steer(rig->coordinator, STEERING_RESUME, 0, &error));
    rig_run_until(rig, 30);
    assert_near(coordinator_target(rig->coordinator).qps, 20 + (double)rig->server.log_count / 1000,
                0.01);
    const struct result *result = rig_result(rig);
    assert_null(result->steady_state.stats);
    assert_non_null(strstr(buffer_text(&result->why_not_steady), "until the last request"));
    assert_valid(result);
    rig_destroy(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_first_gap_delays_every_request_and_not_the_rate),
        cmocka_unit_test(a_seek_allows_for_the_first_gap),
        cmocka_unit_test(a_random_first_gap_is_drawn_like_the_others),
        cmocka_unit_test(fitted_gaps_keep_their_proportions_and_end_on_time),
        cmocka_unit_test(fitting_survives_one_request_gaps_of_zero_and_lanes),
        cmocka_unit_test(each_request_of_a_ramp_waits_a_gap_at_its_own_rate),
        cmocka_unit_test(random_gaps_of_a_ramp_are_stretched_by_their_own_rate),
        cmocka_unit_test(a_worker_that_joins_a_ramp_finds_its_place),
        cmocka_unit_test(a_ramp_over_requests_is_never_steady_and_takes_no_new_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
