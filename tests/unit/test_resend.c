#include <sys/socket.h>
#include <unistd.h>

#include "tests/unit/support/transfers.h"
#include "worker/transport/resend.h"

static struct caller *const caller = &callers[0];

static void the_evidence_decides(void **state)
{
    (void)state;
    const int64_t ms = NS_PER_MS;
    const struct {
        struct connection_end end;
        enum resend_verdict verdict;
    } cases[] = {
        {{.after_ns = ms, .unacknowledged_bytes = 1}, RESEND_YES},
        {{.after_ns = 5000 * ms, .unacknowledged_bytes = 900, .reset = true}, RESEND_NO},
        {{.after_ns = ms, .reset = true}, RESEND_YES},
        {{.after_ns = 200 * ms, .reset = true}, RESEND_NO},
        {{.after_ns = 200 * ms, .round_trip_ns = 150 * ms, .reset = true}, RESEND_YES},
        {{.after_ns = 200 * ms, .reset = true, .closed_before_reset = true}, RESEND_YES},
        {{.after_ns = ms}, RESEND_IF_RESET},
        {{.after_ns = 5000 * ms}, RESEND_NO},
        {{.after_ns = 9 * ms, .shortest_round_trip_ns = 10 * ms, .tls = true}, RESEND_YES},
        {{.after_ns = ms, .tls = true}, RESEND_NO},
        {{.after_ns = ms, .unacknowledged_bytes = 24, .reset = true, .tls = true}, RESEND_NO},
        {{.after_ns = ms, .unacknowledged_bytes = 200, .tls = true}, RESEND_YES},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (resend_judge(&cases[i].end) != cases[i].verdict) {
            fail_msg("case %zu", i);
        }
    }
}

static int expect_resent(void)
{
    int fd = server_accept();
    server_read_request(fd);
    server_write(fd, OK_RESPONSE);
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_true(caller->transfer.resent);
    assert_true(caller->transfer.connect_ns > 0);
    server_expect_no_connection();
    return fd;
}

static void expect_not_resent(void)
{
    caller_expect_end(caller, TRANSFER_BROKEN, "connection closed before any reply");
    assert_false(caller->transfer.resent);
    server_expect_no_connection();
}

static void a_connection_closed_earlier_is_simply_replaced(void **state)
{
    (void)state;
    close(server_warm_up(caller));
    close(server_warm_up(caller));
    assert_true(caller->transfer.connect_ns > 0);
    server_expect_no_connection();
}

/* More often than the five times after which libcurl stops retrying on one handle. */
static int lingering_fd;

static void stop_writing(struct caller *reader)
{
    reader->after_bytes = NULL;
    require(shutdown(lingering_fd, SHUT_WR) == 0);
}

static void start_again(struct caller *reader)
{
    reader->after_end = NULL;
    caller_start(reader);
}

/* The loop learned of the reply before there was a close to learn of. */
static void so_is_one_closed_while_its_reply_was_read(void **state)
{
    (void)state;
    lingering_fd = server_take_request(caller);
    caller->after_bytes = stop_writing;
    caller->after_end = start_again;
    server_write(lingering_fd, OK_RESPONSE);
    int fd = server_accept();
    server_read_request(fd);
    server_write(fd, OK_RESPONSE);
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_false(caller->transfer.resent);
    close(fd);
    close(lingering_fd);
}

static void a_request_closed_on_unread_goes_again(void **state)
{
    (void)state;
    int fd = server_warm_up(caller);
    for (int i = 0; i < 8; i++) {
        caller_start(caller);
        close(fd);
        fd = expect_resent();
    }
    close(fd);
}

static void so_does_one_between_shutdown_and_close(void **state)
{
    (void)state;
    int fd = server_warm_up(caller);
    caller_start(caller);
    require(shutdown(fd, SHUT_RDWR) == 0);
    run_for(rig.loop, NS_PER_MS);
    close(fd);
    close(expect_resent());
}

static void but_only_once(void **state)
{
    (void)state;
    int fd = server_warm_up(caller);
    caller_start(caller);
    close(fd);
    close(server_accept());
    caller_expect_end(caller, TRANSFER_BROKEN, "before any reply");
    assert_true(caller->transfer.resent);
    server_expect_no_connection();
}

static void a_request_that_the_server_read_does_not(void **state)
{
    (void)state;
    int fd = server_warm_up(caller);
    caller_start(caller);
    server_read_request(fd);
    close(fd);
    expect_not_resent();

    fd = server_warm_up(caller);
    caller_start(caller);
    server_read_request(fd);
    run_for(rig.loop, 300 * NS_PER_MS);
    server_reset(fd);
    expect_not_resent();
}

static void nor_on_another_idle_connection(void **state)
{
    (void)state;
    int fds[] = {server_take_request(&callers[0]), server_take_request(&callers[1])};
    for (int i = 0; i < 2; i++) {
        server_write(fds[i], OK_RESPONSE);
        caller_expect_end(&callers[i], TRANSFER_COMPLETE, "");
    }
    caller_start(caller);
    char byte;
    int used = recv(fds[0], &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1 ? 0 : 1;
    server_read_request(fds[used]);
    close(fds[used]);
    expect_not_resent();
    assert_true(recv(fds[1 - used], &byte, 1, MSG_DONTWAIT) <= 0);
    close(fds[1 - used]);
}

static void a_transfer_may_be_cancelled_while_in_doubt(void **state)
{
    (void)state;
    int fd = server_warm_up(caller);
    caller_start(caller);
    require(shutdown(fd, SHUT_RDWR) == 0);
    run_for(rig.loop, 0);
    rig.transport->cancel(rig.transport, &caller->transfer);
    close(fd);
    run_for(rig.loop, RESEND_WAIT_NS + 10 * NS_PER_MS);
    assert_int_equal(caller->ends, 0);
    server_expect_no_connection();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_evidence_decides),
        RIG_TEST(a_connection_closed_earlier_is_simply_replaced),
        RIG_TEST(so_is_one_closed_while_its_reply_was_read),
        RIG_TEST(a_request_closed_on_unread_goes_again),
        RIG_TEST(so_does_one_between_shutdown_and_close),
        RIG_TEST(but_only_once),
        RIG_TEST(a_request_that_the_server_read_does_not),
        RIG_TEST(nor_on_another_idle_connection),
        RIG_TEST(a_transfer_may_be_cancelled_while_in_doubt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
