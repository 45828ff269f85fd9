#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/version.h"
#include "tests/unit/support/transfers.h"

static struct caller *const caller = &callers[0];

/* Does not run the loop. */
static bool becomes_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 2000) == 1;
}

static bool is_closed(int fd)
{
    char byte;
    return becomes_readable(fd) && recv(fd, &byte, 1, 0) <= 0;
}

static void sends_the_headers_given_and_no_surprises(void **state)
{
    (void)state;
    char *lines[] = {"Authorization: Bearer k", "X-Empty:", "X-Blank:  "};
    rig.request.headers = &(struct text_list){lines, COUNT_OF(lines), 0};
    int fd = server_warm_up(caller);
    assert_contains(rig.seen.data, "POST /v1/x HTTP/1.1\r\n");
    assert_contains(rig.seen.data, "\r\nAuthorization: Bearer k\r\nX-Empty:\r\nX-Blank:\r\n");
    assert_contains(rig.seen.data, "\r\nUser-Agent: throng/" THRONG_VERSION "\r\n");
    assert_null(strstr(rig.seen.data, "Accept-Encoding"));
    assert_null(strstr(rig.seen.data, "Content-Type"));

    char *others[] = {"user-agent: mine", "Content-Type: application/json", "Host: other"};
    rig.request.headers = &(struct text_list){others, COUNT_OF(others), 0};
    rig.request.body = (struct span){0};
    caller_start(caller);
    server_read_request(fd);
    assert_contains(rig.seen.data, "GET /v1/x HTTP/1.1\r\n");
    assert_contains(rig.seen.data, "user-agent: mine\r\nContent-Type: application/json\r\n");
    assert_null(strstr(rig.seen.data, "throng/"));
    assert_contains(rig.seen.data, "\r\nHost: other\r\n");
    assert_null(strstr(rig.seen.data, "127.0.0.1"));
    server_write(fd, "HTTP/1.1 100 Continue\r\n\r\n"
                     "HTTP/1.1 307 Elsewhere\r\nLocation: /y\r\nContent-Length: 0\r\n\r\n");
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_int_equal(caller->transfer.status, 307);
    close(fd);
}

static struct buffer headers_seen;

static void note_header(struct transfer *transfer, struct span name, struct span value)
{
    (void)transfer;
    buffer_printf(&headers_seen, "[%.*s=%.*s]", (int)name.size, name.data, (int)value.size,
                  value.data);
}

static void an_own_header_goes_with_one_request_only(void **state)
{
    (void)state;
    char *lines[] = {"X-Shared: 1"};
    rig.request.headers = &(struct text_list){lines, COUNT_OF(lines), 0};
    rig.request.own_headers = (struct span){"X-Request-Id: 7", sizeof "X-Request-Id: 7"};
    int fd = server_warm_up(caller);
    assert_contains(rig.seen.data, "\r\nX-Request-Id: 7\r\nX-Shared: 1\r\n");
    rig.request.own_headers.size = 0;
    caller_start(caller);
    server_read_request(fd);
    assert_contains(rig.seen.data, "\r\nX-Shared: 1\r\n");
    assert_null(strstr(rig.seen.data, "X-Request-Id"));
    close(fd);
}

static void only_the_final_headers_are_passed_on(void **state)
{
    (void)state;
    caller->transfer.on_header = note_header;
    int fd = server_take_request(caller);
    server_write(fd,
                 "HTTP/1.1 103 Hints\r\nLink: early\r\n\r\n"
                 "HTTP/1.1 200 OK: fine\r\nX-Time: \t 1:2 \r\nTransfer-Encoding: chunked\r\n\r\n"
                 "0\r\nX-Trailer: late\r\n\r\n");
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_string_equal(buffer_text(&headers_seen), "[X-Time=1:2][Transfer-Encoding=chunked]");
    buffer_free(&headers_seen);
    close(fd);
}

static void a_new_connection_for_each_request_if_asked(void **state)
{
    (void)state;
    rig_configure((struct transport_settings){.new_connections = true});
    for (int i = 0; i < 2; i++) {
        int fd = server_warm_up(caller);
        assert_contains(rig.seen.data, "\r\nConnection: close\r\n");
        assert_true(caller->transfer.connect_ns > 0);
        assert_true(is_closed(fd));
        close(fd);
    }
}

static void start_sends_before_it_returns_and_reuses_the_connection(void **state)
{
    (void)state;
    caller_start(caller);
    assert_true(becomes_readable(rig.listener));
    int fd = server_accept();
    for (int i = 0; i < 3; i++) {
        server_read_request(fd);
        server_write(fd, OK_RESPONSE);
        caller_expect_end(caller, TRANSFER_COMPLETE, "");
        assert_string_equal(buffer_text(&caller->body), "ok");
        assert_int_equal(caller->transfer.status, 200);
        assert_true(i == 0 ? caller->transfer.connect_ns > 0 : caller->transfer.connect_ns == -1);
        caller_start(caller);
        assert_true(becomes_readable(fd));
    }
    server_expect_no_connection();
    close(fd);
}

static void several_shards_keep_all_their_connections(void **state)
{
    (void)state;
    int fds[CALLER_COUNT];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < CALLER_COUNT; i++) {
            caller_start(&callers[i]);
        }
        for (int i = 0; i < CALLER_COUNT; i++) {
            fds[i] = round == 0 ? server_accept() : fds[i];
            server_read_request(fds[i]);
            server_write(fds[i], OK_RESPONSE);
        }
        for (int i = 0; i < CALLER_COUNT; i++) {
            caller_expect_end(&callers[i], TRANSFER_COMPLETE, "");
            assert_int_equal(callers[i].transfer.connect_ns == -1, round > 0);
        }
    }
    server_expect_no_connection();
    for (int i = 0; i < CALLER_COUNT; i++) {
        close(fds[i]);
    }
}

static void a_large_body_goes_whole_without_expect(void **state)
{
    (void)state;
    static char body[3 << 20];
    for (size_t i = 0; i < sizeof body; i++) {
        body[i] = (char)('a' + i % 23);
    }
    rig.request.body = (struct span){body, sizeof body};
    int fd = server_warm_up(caller);
    assert_null(strstr(rig.seen.data, "Expect"));
    assert_memory_equal(rig.seen.data + rig.seen.size - sizeof body, body, sizeof body);
    close(fd);
}

static void refusal_is_reported_from_the_loop(void **state)
{
    (void)state;
    int port;
    int deaf = loopback_bind(&port);
    const char *hosts[] = {"127.0.0.1", "localhost"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        snprintf(rig.url, sizeof rig.url, "http://user:pw@%s:%d/?key=k", hosts[i], port);
        caller_start(caller);
        caller_expect_end(caller, TRANSFER_NOT_CONNECTED, "");
        assert_string_equal(caller->cause, "connection refused");
        assert_int_equal(caller->transfer.status, 0);
    }
    close(deaf);
    rig.request.url = "file:///dev/null";
    caller_start(caller);
    caller_expect_end(caller, TRANSFER_NOT_CONNECTED, "not a usable http or https URL");
}

static void bad_responses_are_broken(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"", "before any reply"},
        {"HTTP/1.1 200 OK\r\nContent-Le", "closed mid-response"},
        {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc", "closed mid-response"},
        {CHUNKED_HEAD "3\r\nabc\r\n", "closed mid-response"},
        {CHUNKED_HEAD "zz\r\n", "garbled"},
        {"SSH-2.0-OpenSSH_9.2\r\n", "not HTTP"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int fd = server_take_request(caller);
        server_write(fd, cases[i][0]);
        close(fd);
        caller_expect_end(caller, TRANSFER_BROKEN, cases[i][1]);
    }
    int fd = server_take_request(caller);
    server_write(fd, CHUNKED_HEAD "3\r\nabc\r\n");
    server_reset(fd);
    caller_expect_end(caller, TRANSFER_BROKEN, "mid-response");
    assert_string_equal(buffer_text(&caller->body), "abc");
}

static void a_body_may_end_with_a_close_but_not_a_reset(void **state)
{
    (void)state;
    for (int reset = 0; reset <= 1; reset++) {
        int fd = server_take_request(caller);
        server_write(fd, "HTTP/1.0 200 OK\r\n\r\nabc");
        RUN_UNTIL(rig.loop, caller->pieces > 0);
        if (reset) {
            server_reset(fd);
        } else {
            close(fd);
        }
        caller_expect_end(caller, reset ? TRANSFER_BROKEN : TRANSFER_COMPLETE, "");
    }
}

static void abandon_and_cancel_close_the_connection(void **state)
{
    (void)state;
    caller->abandons = true;
    int fd = server_take_request(caller);
    server_write(fd, CHUNKED_HEAD "1\r\na\r\n1\r\nb\r\n");
    caller_expect_end(caller, TRANSFER_BROKEN, "abandoned");
    assert_int_equal(caller->pieces, 1);
    assert_true(is_closed(fd));
    close(fd);

    fd = server_take_request(caller);
    server_write(fd, OK_RESPONSE);
    rig.transport->cancel(rig.transport, &caller->transfer);
    rig.transport->cancel(rig.transport, &caller->transfer);
    rig.transport->cancel(rig.transport, &callers[1].transfer);
    run_for(rig.loop, 10 * NS_PER_MS);
    assert_int_equal(caller->pieces + caller->ends, 0);
    assert_true(is_closed(fd));
    close(fd);
}

static void cancel_the_other_and_restart(struct caller *ended)
{
    struct caller *other = ended == &callers[0] ? &callers[1] : &callers[0];
    ended->after_end = other->after_end = NULL;
    rig.transport->cancel(rig.transport, &ended->transfer);
    rig.transport->cancel(rig.transport, &other->transfer);
    caller_start(ended);
    callers[2].ends = 1 + (int)(ended - callers);
}

static void on_end_may_cancel_and_restart(void **state)
{
    (void)state;
    int fds[2];
    for (int i = 0; i < 2; i++) {
        fds[i] = server_take_request(&callers[i]);
        callers[i].after_end = cancel_the_other_and_restart;
    }
    server_write(fds[0], OK_RESPONSE);
    server_write(fds[1], OK_RESPONSE);
    RUN_UNTIL(rig.loop, callers[2].ends > 0);
    int first = callers[2].ends - 1;
    server_read_request(fds[first]);
    server_write(fds[first], OK_RESPONSE);
    caller_expect_end(&callers[first], TRANSFER_COMPLETE, "");
    assert_int_equal(callers[1 - first].ends, 0);
    server_expect_no_connection();
    close(fds[0]);
    close(fds[1]);
}

static void instant_failures_do_not_starve_the_loop(void **state)
{
    (void)state;
    rig.request.url = "file:///dev/null";
    caller->after_end = caller_start;
    caller_start(caller);
    run_for(rig.loop, 10 * NS_PER_MS);
    caller->after_end = NULL;
    caller_expect_end(caller, TRANSFER_NOT_CONNECTED, "");
}

/* A start also runs whatever timers of its shard are due, and libcurl may read for those. */
static void bytes_read_inside_a_start_wait_for_the_loop(void **state)
{
    (void)state;
    int fd = server_take_request(caller);
    server_write(fd, CHUNKED_HEAD "1\r\na\r\n");
    usleep(250000); /* past the timer for trying another address */
    caller_start(&callers[1]);
    server_write(fd, "1\r\nb\r\n0\r\n\r\n");
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_string_equal(buffer_text(&caller->body), "ab");
    close(fd);
}

static void running_out_of_descriptors_is_the_clients_fault(void **state)
{
    (void)state;
    struct rlimit usual;
    require(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    for (int i = 0; i < 2; i++) { /* before and after the shard exists */
        require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}) == 0);
        caller_start(caller);
        RUN_UNTIL(rig.loop, caller->ends > 0);
        require(setrlimit(RLIMIT_NOFILE, &usual) == 0);
        caller_expect_end(caller, TRANSFER_CLIENT_LIMIT, "ulimit -n");
        int fd = server_take_request(caller);
        server_write(fd, "HTTP/1.1 204 None\r\nConnection: close\r\n\r\n");
        caller_expect_end(caller, TRANSFER_COMPLETE, "");
        close(fd);
    }
}

static void both_ways_send_the_same_bytes(void **state)
{
    char *lines[] = {"X-Empty:", "accept: text/plain"};
    struct text_list headers = {lines, COUNT_OF(lines), 0};
    const struct http_request requests[] = {
        {.body = span_of("{}")},
        {.path = "/a?b=%20", .method = "PUT", .body = span_of(""), .headers = &headers},
        {.path = "/a/../b#c", .method = "DELETE", .own_headers = {"X-Id: 1", sizeof "X-Id: 1"}},
        {.method = "HEAD"},
    };
    struct buffer seen[2] = {0};
    for (size_t way = 0; way < COUNT_OF(seen); way++) {
        require((way ? rig_set_up_libcurl : rig_set_up)(state) == 0);
        char origin[64];
        snprintf(origin, sizeof origin, "http://u:p%%09%%40@%.*s", (int)strcspn(rig.url + 7, "/"),
                 rig.url + 7);
        for (size_t i = 0; i < COUNT_OF(requests); i++) {
            rig.request = requests[i];
            rig.request.url = origin;
            int fd = server_take_request(caller);
            server_write(fd, "HTTP/1.1 204 None\r\nConnection: close\r\n\r\n");
            caller_expect_end(caller, TRANSFER_COMPLETE, "");
            char *port = strstr(rig.seen.data, "127.0.0.1:");
            if (port) {
                memset(port, '.', strcspn(port, "\r"));
            }
            buffer_append_text(&seen[way], buffer_text(&rig.seen));
            close(fd);
        }
        rig_tear_down(state);
    }
    assert_string_equal(buffer_text(&seen[0]), buffer_text(&seen[1]));
    buffer_free(&seen[0]);
    buffer_free(&seen[1]);
}

static void an_address_that_stops_working_is_named(void **state)
{
    (void)state;
    close(server_warm_up(caller));
    require(shutdown(rig.listener, SHUT_RD) == 0);
    caller_start(caller);
    caller_expect_end(caller, TRANSFER_NOT_CONNECTED, "connection refused");
    assert_int_equal(caller->transfer.connect_ns, -1);
}

static void a_reply_may_come_before_the_request_is_out(void **state)
{
    (void)state;
    static char body[16 << 20];
    rig.request.body = (struct span){body, sizeof body};
    caller_start(caller);
    int fd = server_accept();
    server_write(fd, "HTTP/1.1 413 Too large\r\nContent-Length: 2\r\n\r\nno");
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_int_equal(caller->transfer.status, 413);
    rig.request.body = span_of("{}");
    close(server_warm_up(caller)); /* on a new one, since the old is in the middle of a request */
    close(fd);
}

static void the_head_has_its_own_time(void **state)
{
    (void)state;
    int fd = server_take_request(caller);
    int64_t before_ns = clock_monotonic_ns();
    server_write(fd, CHUNKED_HEAD);
    RUN_UNTIL(rig.loop, caller->transfer.status == 200);
    int64_t after_ns = clock_monotonic_ns();
    server_write(fd, "1\r\na\r\n0\r\n\r\n");
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_in_range(caller->transfer.head_ns, before_ns, after_ns);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(sends_the_headers_given_and_no_surprises),
        RIG_TEST(an_own_header_goes_with_one_request_only),
        RIG_TEST(only_the_final_headers_are_passed_on),
        RIG_TEST(a_new_connection_for_each_request_if_asked),
        RIG_TEST(start_sends_before_it_returns_and_reuses_the_connection),
        RIG_TEST(several_shards_keep_all_their_connections),
        RIG_TEST(a_large_body_goes_whole_without_expect),
        RIG_TEST(refusal_is_reported_from_the_loop),
        RIG_TEST(bad_responses_are_broken),
        RIG_TEST(a_body_may_end_with_a_close_but_not_a_reset),
        RIG_TEST(abandon_and_cancel_close_the_connection),
        RIG_TEST(on_end_may_cancel_and_restart),
        RIG_TEST(instant_failures_do_not_starve_the_loop),
        RIG_TEST(bytes_read_inside_a_start_wait_for_the_loop),
        cmocka_unit_test(both_ways_send_the_same_bytes),
        RIG_TEST(an_address_that_stops_working_is_named),
        RIG_TEST(a_reply_may_come_before_the_request_is_out),
        RIG_TEST(the_head_has_its_own_time),
        RIG_TEST(running_out_of_descriptors_is_the_clients_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
