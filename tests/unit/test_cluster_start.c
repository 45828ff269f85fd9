#include "tests/unit/support/rig_cluster.h"
#include "tests/unit/support/rig_figures.h"

static struct rig *rig_expecting(int64_t workers)
{
    struct rig *rig = rig_new();
    rig->plan.qps = 10;
    rig->plan.run_time_ns = 10 * NS_PER_S;
    rig->config.expect_workers = workers;
    return rig;
}

static void check_refusal(struct rig *rig, const char *cause)
{
    assert_null(rig_finish(rig));
    assert_int_equal(rig->exit_code, EXIT_CODE_COULD_NOT_START);
    assert_contains(rig->error.message, cause);
    assert_int_equal(rig->server.log_count, 0);
    rig_run_for(rig, 0.01);
    assert_true(rig->workers[0].ended);
    rig_destroy(&rig);
}

static void missing_workers_end_the_wait_at_the_deadline(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(3);
    rig_open(rig, 2);
    rig_run_for(rig, 59.9);
    assert_false(rig->ended);
    rig_run_for(rig, 0.3);
    assert_true(rig->ended);
    check_refusal(rig, "only 2 of 3 workers were ready after 60 s");
}

static void a_lost_first_call_is_repeated_at_once(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(1);
    rig->config.local_workers = 1;
    rig_open(rig, 1);
    rig->workers[0].link.cut_to_master = true;
    rig_run_for(rig, 0.002);
    rig->workers[0].link.cut_to_master = false;
    rig_run_for(rig, 0.04);
    assert_int_equal(rig->server.log_count, 1);
    rig_destroy(&rig);
}

static void a_worker_that_dies_before_it_is_ready_is_named(void **state)
{
    (void)state;
    for (int is_local = 0; is_local <= 1; is_local++) {
        struct rig *rig = rig_expecting(2);
        rig_open(rig, 2);
        rig->workers[1].transport.probe_delay_ns = NS_PER_S;
        rig_run_for(rig, 0.5);
        rig_kill(&rig->workers[1]);
        if (is_local) {
            coordinator_worker_ended(rig->coordinator, "w1", "was killed");
        }
        check_refusal(rig, is_local ? "worker w1 was killed" : "w1 joined but went silent");
    }
}

static void a_failed_probe_stops_the_run_with_its_cause(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(2);
    rig_open(rig, 2);
    rig->workers[1].transport.unreachable = true;
    rig_run_for(rig, 1);
    assert_true(rig->ended);
    assert_int_equal(rig->workers[1].outcome.exit_code, EXIT_CODE_COULD_NOT_START);
    check_refusal(rig, "worker w1: cannot reach the server");
}

static void users_that_cannot_fit_are_refused_before_the_start(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(2);
    rig->plan.users = 2001;
    rig_open(rig, 2);
    check_refusal(rig, "room for only 1000");
}

static void an_interrupt_while_gathering_gives_no_result(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(2);
    rig_open(rig, 1);
    rig_run_for(rig, 1);
    coordinator_interrupt(rig->coordinator);
    check_refusal(rig, "interrupted");
}

static void a_latecomer_that_fails_its_probe_does_no_harm(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(2);
    rig_open(rig, 2);
    rig_run_until(rig, 2);
    rig_add_worker(rig, 0)->transport.unreachable = true;
    const struct result *result = rig_result(rig);
    assert_int_equal(result->worker_count, 2);
    assert_contains(buffer_text(&rig->notes), "Worker w2 failed: cannot reach");
    assert_int_equal(rig->exit_code, EXIT_CODE_DONE);
    assert_valid(result);
    rig_destroy(&rig);
}

static void workers_that_find_different_models_send_the_same_one(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(3);
    rig_open(rig, 3);
    for (size_t i = 0; i < 3; i++) {
        rig->workers[i].transport.model = rig->workers[i].name;
        rig->workers[i].transport.probe_delay_ns = i == 1 ? 0 : NS_PER_S;
    }
    assert_string_equal(rig_result(rig)->plan->models.items[0], "w1");
    assert_int_equal(rig->server.log_count, 100);
    for (size_t i = 0; i < rig->server.log_count; i++) {
        assert_contains(rig->server.log[i].body, "\"model\":\"w1\"");
    }
    rig_destroy(&rig);
}

static void malformed_messages_are_counted_and_the_run_goes_on(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(2);
    rig_open(rig, 2);
    rig_run_until(rig, 2);
    struct buffer bytes = {0};
    struct message heartbeat = {.type = MESSAGE_HEARTBEAT};
    require(message_write(&heartbeat, &bytes));
    struct span whole = buffer_span(&bytes);
    struct span cut = {whole.data, whole.size - 1};
    coordinator_receive(rig->coordinator, span_of("w0"), span_of(""));
    coordinator_receive(rig->coordinator, span_of("w0"), cut);
    coordinator_receive(rig->coordinator, (struct span){"\0\xff\x1b", 3}, cut);
    session_receive(rig->workers[0].session, cut);
    bytes.data[0] = PROTOCOL_VERSION + 1;
    coordinator_receive(rig->coordinator, span_of("newer"), whole);
    const struct result *result = rig_result(rig);
    assert_int_equal(result->refused_messages, 4);
    assert_mentions(result->warnings, "refused 4 of the messages");
    assert_int_equal(rig_count(&result->whole_run, SERIES_OK), 100);
    assert_valid(result);
    buffer_free(&bytes);
    rig_destroy(&rig);
}

static void a_worker_names_a_master_of_another_version(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(2);
    rig_open(rig, 1);
    const char version = PROTOCOL_VERSION + 1;
    session_receive(rig->workers[0].session, (struct span){&version, 1});
    assert_int_equal(rig->workers[0].outcome.exit_code, EXIT_CODE_COULD_NOT_START);
    assert_contains(rig->workers[0].outcome.error.message, "the master speaks protocol version");
    rig_destroy(&rig);
}

static void a_worker_told_to_leave_as_the_run_starts_still_hands_over(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(2);
    rig_open(rig, 2);
    rig_run_until(rig, -0.3);
    session_leave(rig->workers[1].session);
    const struct result *result = rig_result(rig);
    assert_int_equal(rig->server.log_count, 100);
    assert_valid(result);
    rig_destroy(&rig);
}

static void a_worker_stopped_just_before_the_start_still_reports(void **state)
{
    (void)state;
    struct rig *rig = rig_expecting(2);
    rig_open(rig, 2);
    rig_run_until(rig, -0.2);
    session_leave(rig->workers[1].session);
    session_leave(rig->workers[1].session);
    const struct result *result = rig_result(rig);
    assert_int_equal(rig_lost_workers(result), 0);
    assert_int_equal(result->refused_messages, 0);
    assert_int_equal(result->missed, 100 - rig->server.log_count);
    rig_destroy(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_workers_end_the_wait_at_the_deadline),
        cmocka_unit_test(a_lost_first_call_is_repeated_at_once),
        cmocka_unit_test(a_worker_that_dies_before_it_is_ready_is_named),
        cmocka_unit_test(a_failed_probe_stops_the_run_with_its_cause),
        cmocka_unit_test(users_that_cannot_fit_are_refused_before_the_start),
        cmocka_unit_test(an_interrupt_while_gathering_gives_no_result),
        cmocka_unit_test(a_latecomer_that_fails_its_probe_does_no_harm),
        cmocka_unit_test(workers_that_find_different_models_send_the_same_one),
        cmocka_unit_test(malformed_messages_are_counted_and_the_run_goes_on),
        cmocka_unit_test(a_worker_names_a_master_of_another_version),
        cmocka_unit_test(a_worker_told_to_leave_as_the_run_starts_still_hands_over),
        cmocka_unit_test(a_worker_stopped_just_before_the_start_still_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
