/* What a worker tells of a request beyond its entry. */
#include "tests/unit/support/scripted_server.h"

#include "common/request_entry.h"

static int set_up(void **state)
{
    int status = scripted_set_up(state);
    scripted.plan.lists_requests = scripted.plan.lists_details = true;
    scripted.plan.lists_events = scripted.plan.lists_texts = true;
    scripted.recorder.plan = &scripted.plan;
    scripted_apply_plan();
    return status;
}

static struct request_entry last_entry(void)
{
    struct span packed = buffer_span(&scripted.recorder.requests);
    struct request_entry entry;
    do {
        require(request_entry_unpack(&packed, &entry));
    } while (packed.size > 0);
    return entry;
}

static void assert_mark(struct reply_marks *marks, int64_t ms, bool has_choices, bool has_output)
{
    struct reply_mark mark;
    require(reply_marks_next(marks, &mark));
    assert_int_equal(mark.after_ns, ms * NS_PER_MS);
    assert_int_equal(mark.has_choices, has_choices);
    assert_int_equal(mark.has_output, has_output);
}

static void play(int64_t sent_ms)
{
    scripted_send(sent_ms, 2);
    scripted.transfer->head_ns = scripted_ns(sent_ms + 3);
    scripted_write(sent_ms + 5, CHAT_DELTA("\"role\":\"assistant\""));
    scripted_repeat(sent_ms + 200, 20, 2, CHAT_TOKEN);
    scripted_write(sent_ms + 230, CHAT_FINISH);
    scripted_write(sent_ms + 240, USAGE_EVENT(130, 2));
    scripted_write(sent_ms + 250, DONE);
    scripted_end(sent_ms + 260);
}

static void test_every_event_has_its_time_and_kind(void **state)
{
    (void)state;
    play(0);
    play(1000); /* Nothing of the first may show. */
    struct request_details details = last_entry().details;
    struct reply_marks marks = reply_marks_of(&details);
    assert_mark(&marks, 5, true, false);
    assert_mark(&marks, 200, true, true);
    assert_mark(&marks, 220, true, true);
    assert_mark(&marks, 230, true, false);
    assert_mark(&marks, 240, false, false);
    assert_false(reply_marks_next(&marks, &(struct reply_mark){0}));
    assert_int_equal(details.head_ns, 3 * NS_PER_MS);
    assert_int_equal(details.end_ns, 260 * NS_PER_MS);
    assert_int_equal(details.planned_input_tokens, SCRIPTED_PROMPT_TOKENS);
    assert_int_equal(details.asked_output_tokens, 2);
    assert_int_equal(details.listed_tokens, 0);
    assert_int_equal(details.characters, 4);
    assert_true(span_is(details.text, " a a"));
}

static void test_a_request_without_a_reply_has_only_its_end(void **state)
{
    (void)state;
    scripted_send(0, 2);
    scripted_break(70, TRANSFER_NOT_CONNECTED, "refused");
    struct request_details details = last_entry().details;
    assert_int_equal(details.head_ns, NEVER_NS);
    assert_int_equal(details.first_event_ns, NEVER_NS);
    assert_int_equal(details.end_ns, 70 * NS_PER_MS);
    assert_int_equal(details.events.size, 0);
}

static void test_a_text_keeps_no_secret(void **state)
{
    (void)state;
    scripted.plan.api_key = "sk-0123456789";
    scripted_apply_plan();
    scripted_exchange(200, CHAT_DELTA("\"content\":\"use sk-0123456789!\"") CHAT_FINISH DONE);
    assert_true(span_is(last_entry().details.text, "use ***!"));
}

static void test_a_plain_list_carries_none(void **state)
{
    (void)state;
    scripted.plan.lists_details = false;
    play(0);
    assert_false(last_entry().has_details);
    assert_int_equal(last_entry().details.events.size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_every_event_has_its_time_and_kind, set_up,
                                        scripted_tear_down),
        cmocka_unit_test_setup_teardown(test_a_request_without_a_reply_has_only_its_end, set_up,
                                        scripted_tear_down),
        cmocka_unit_test_setup_teardown(test_a_text_keeps_no_secret, set_up, scripted_tear_down),
        cmocka_unit_test_setup_teardown(test_a_plain_list_carries_none, set_up, scripted_tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
