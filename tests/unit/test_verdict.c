#include "master/analysis/verdict.h"
#include "master/analysis/warnings.h"
#include "tests/unit/support/rig_figures.h"

/* A faultless run of 100 s on two workers, with 1,000 requests. */
struct run {
    struct plan plan;
    struct stats whole;
    struct stats steady;
    struct worker_result workers[2];
    struct result result;
};

static void sample(struct stats *stats, size_t series, int count, double value)
{
    struct histogram *histogram = stats_open_histogram(stats, series);
    for (int i = 0; i < count; i++) {
        require(histogram && histogram_record(histogram, value));
    }
}

static void begin(struct run *run, int requests)
{
    *run = (struct run){.plan = {.qps = 10, .prompt_tokens = 100},
                        .workers = {{.name = "a"}, {.name = "b"}}};
    run->result = (struct result){
        .plan = &run->plan,
        .whole_run = {.stats = &run->whole, .duration_ns = 100 * NS_PER_S},
        .steady_state = {.stats = &run->steady, .duration_ns = 10 * NS_PER_S},
        .schedule = {.due = requests, .target_per_s = 10, .achieved_per_s = 10},
        .workers = run->workers,
        .worker_count = 2,
    };
    require(stats_add(&run->whole, SERIES_OK, requests));
    sample(&run->whole, SERIES_OUTPUT_TOKENS, requests, 1);
    sample(&run->whole, SERIES_SEND_LAG_MS, requests, 1);
    sample(&run->whole, SERIES_READ_LAG_MS, requests, 1);
}

static void release(struct run *run)
{
    run->result.workers = NULL;
    result_free(&run->result);
    stats_free(&run->whole);
    stats_free(&run->steady);
}

static void expect(struct run *run, bool invalid, const char *reason)
{
    require(verdict_judge(&run->result));
    assert_int_equal(run->result.valid, !invalid);
    assert_int_equal(run->result.reasons.count, invalid);
    assert_int_equal(rig_mentions(&run->result.reasons, reason), invalid);
    release(run);
}

static void each_counter_has_its_limit(void **state)
{
    (void)state;
    const struct {
        size_t series;
        int requests;
        int limit;
        const char *reason;
    } cases[] = {
        {SERIES_LATE_SENDS, 1000, 10, "1.1% of sends in the run"},
        {SERIES_LATE_READS, 1000, 10, "1.1% of reads in the run"},
        {SERIES_LATE_SENDS, 10, 2, "30.0% of sends"},
        {SERIES_STALLED_MS, 1000, 4000, "stood still for 4.0 s"},
        {SERIES_UNLEASED_MS, 1000, 0, "out of touch"},
        {SERIES_CLIENT_ERRORS, 1000, 0, "The client, not the server"},
    };
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        for (int over = 0; over <= 1; over++) {
            struct run run;
            begin(&run, cases[c].requests);
            require(stats_add(&run.whole, cases[c].series, cases[c].limit + over));
            expect(&run, over, cases[c].reason);
        }
    }
}

static void the_steady_window_is_judged_on_its_own(void **state)
{
    (void)state;
    for (int over = 0; over <= 1; over++) {
        struct run run;
        begin(&run, 1000);
        require(stats_add(&run.whole, SERIES_STALLED_MS, 400 + over));
        require(stats_add(&run.steady, SERIES_STALLED_MS, 400 + over));
        expect(&run, over, "in steady state");
    }
}

static void a_short_run_is_forgiven_one_short_stall_and_its_cpu_use(void **state)
{
    (void)state;
    for (int over = 0; over <= 1; over++) {
        struct run run;
        begin(&run, 10);
        run.result.whole_run.duration_ns = NS_PER_S / 2;
        run.workers[0].cpu_percent = 100;
        require(stats_add(&run.whole, SERIES_STALLED_MS, 200 + over));
        expect(&run, over, "stood still");
    }
}

static void each_figure_of_the_cluster_has_its_limit(void **state)
{
    (void)state;
    for (int over = 0; over <= 1; over++) {
        struct run run;
        begin(&run, 1000);
        run.workers[1].cpu_percent = 89 + over;
        expect(&run, over, "Worker b used 90% of its core");

        begin(&run, 1000);
        run.workers[1].cpu_percent = 45;
        run.workers[1].cpu_wait_percent = 44 + over;
        expect(&run, over,
               "b was short of CPU: it ran for 45% of the time and waited for a core for 45%");

        begin(&run, 1000);
        run.workers[1].clock_uncertainty_ms = 50 + over;
        expect(&run, over, "Worker b knew the master's clock only to within 51 ms");

        begin(&run, 1000);
        run.workers[0].lost = over;
        expect(&run, over, "worker a was lost");

        begin(&run, 1000);
        run.result.missed = over;
        expect(&run, over, "missed 1 of");

        begin(&run, 1000);
        run.plan.qps = 0;
        run.result.vacancy_ns = (100 + over) * NS_PER_MS;
        expect(&run, over, "had no worker");
    }
}

static void a_cap_explains_missed_slots_only_if_nothing_else_could(void **state)
{
    (void)state;
    const struct cluster_event silence = {.change = CHANGE_SILENT};
    for (int doubt = 0; doubt <= 4; doubt++) {
        struct run run;
        begin(&run, 1000);
        run.plan.users = 4;
        run.result.missed = 50;
        require(stats_add(&run.whole, SERIES_CAP_WAITS, doubt != 1));
        run.result.events = &silence;
        run.result.event_count = doubt == 2;
        run.result.ending = doubt == 3 ? ENDED_BY_COUNT : ENDED_BY_TIME;
        run.result.vacancy_ns = doubt == 4 ? NS_PER_S : 0;
        require(verdict_judge(&run.result));
        assert_int_equal(run.result.valid, doubt == 0);
        assert_mentions(run.result.reasons, doubt == 0 ? "Your cap of 4" : "missed 50");
        release(&run);
    }
}

static void expect_warning(struct run *run, bool warned, const char *warning)
{
    struct catalog *catalog = catalog_new();
    run->result.catalog = catalog;
    require(catalog && warnings_gather(&run->result));
    catalog_destroy(&catalog);
    assert_int_equal(run->result.warnings.count, warned);
    assert_int_equal(rig_mentions(&run->result.warnings, warning), warned);
    release(run);
}

static void each_warning_has_its_limit(void **state)
{
    (void)state;
    const struct {
        size_t series;
        int limit;
        const char *warning;
    } cases[] = {
        {SERIES_SHORT_REPLIES, 10, "11 of 1000 replies were shorter"},
        {SERIES_LONG_REPLIES, 10, "11 of 1000 replies were longer"},
        {SERIES_OUTPUT_ESTIMATED, 0, "Output tokens are estimated"},
        {SERIES_INPUT_ESTIMATED, 0, "Input tokens are estimated"},
    };
    for (int over = 0; over <= 1; over++) {
        struct run run;
        for (size_t c = 0; c < COUNT_OF(cases); c++) {
            begin(&run, 1000);
            require(stats_add(&run.whole, cases[c].series, cases[c].limit + over));
            expect_warning(&run, over, cases[c].warning);
        }
        begin(&run, 1000);
        sample(&run.whole, SERIES_INPUT_TOKENS, 1000, 90 - over);
        require(stats_add(&run.whole, SERIES_INPUT_PLANNED, 1000 * 100));
        expect_warning(&run, over, "counted 89 prompt tokens");
    }
}

static void workers_are_judged_together_against_the_quota_that_they_share(void **state)
{
    (void)state;
    const struct {
        int64_t other_pool;
        double other_percent;
        bool other_left;
        bool invalid;
    } cases[] = {
        {1, 46, false, true}, {1, 44, false, false}, {2, 46, false, false}, {1, 46, true, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run;
        begin(&run, 1000);
        run.workers[0].quota = (struct cpu_quota){1000, 1};
        run.workers[0].cpu_percent = 45;
        run.workers[1].quota = (struct cpu_quota){1000, cases[i].other_pool};
        run.workers[1].cpu_percent = cases[i].other_percent;
        run.workers[1].left = cases[i].other_left;
        expect(&run, cases[i].invalid, "91% of the CPU quota");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_counter_has_its_limit),
        cmocka_unit_test(the_steady_window_is_judged_on_its_own),
        cmocka_unit_test(a_short_run_is_forgiven_one_short_stall_and_its_cpu_use),
        cmocka_unit_test(each_figure_of_the_cluster_has_its_limit),
        cmocka_unit_test(a_cap_explains_missed_slots_only_if_nothing_else_could),
        cmocka_unit_test(each_warning_has_its_limit),
        cmocka_unit_test(workers_are_judged_together_against_the_quota_that_they_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
