#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/version.h"
#include "tests/unit/support/frames.h"

static struct caller *const caller = &callers[0];
static struct caller *const other = &callers[1];
static struct buffer headers_seen;

static void note_header(struct transfer *transfer, struct span name, struct span value)
{
    (void)transfer;
    buffer_printf(&headers_seen, "[%.*s=%.*s]", (int)name.size, name.data, (int)value.size,
                  value.data);
}

static void expect_headers(const char *expected)
{
    assert_string_equal(buffer_text(&headers_seen), expected);
    buffer_free(&headers_seen);
}

static void decode_headers(const struct frame *frame)
{
    nghttp2_hd_inflater *inflater;
    require(nghttp2_hd_inflate_new(&inflater) == 0);
    for (size_t at = 0; at < frame->size;) {
        nghttp2_nv field;
        int flags = 0;
        ssize_t used = nghttp2_hd_inflate_hd2(
            inflater, &field, &flags, (const uint8_t *)frame->payload + at, frame->size - at, 1);
        require(used > 0 && (flags & NGHTTP2_HD_INFLATE_EMIT));
        note_header(NULL, (struct span){(char *)field.name, field.namelen},
                    (struct span){(char *)field.value, field.valuelen});
        at += (size_t)used;
    }
    nghttp2_hd_inflate_del(inflater);
}

/* Starts both callers, which get the streams 1 and 3. */
static int take_two_requests(void)
{
    caller_start(caller);
    caller_start(other);
    int fd = frames_accept(100);
    assert_int_equal(frames_take_request(fd) + frames_take_request(fd), 1 + 3);
    return fd;
}

/* Uses up stream 1. */
static int warm_up(void)
{
    caller_start(caller);
    int fd = frames_accept(100);
    frames_write_reply(fd, frames_take_request(fd));
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    return fd;
}

static void expect_second_try(struct caller *repeated)
{
    int fd = frames_accept(100);
    frames_write_reply(fd, frames_take_request(fd));
    caller_expect_end(repeated, TRANSFER_COMPLETE, "");
    assert_true(repeated->transfer.resent);
    assert_string_equal(repeated->body.data, "ok");
    close(fd);
}

static void headers_are_translated_both_ways(void **state)
{
    (void)state;
    char url[192];
    snprintf(url, sizeof url, "http://me:p%%40ss@%s?q=1", rig.url + strlen("http://"));
    char *lines[] = {"Host: llm.test", "Connection: close", "Accept: text/x", "Content-Length: 9"};
    rig.request.url = url;
    rig.request.headers = &(struct text_list){lines, COUNT_OF(lines), 0};
    rig.request.own_headers = (struct span){"X-Request-Id: 7", sizeof "X-Request-Id: 7"};
    caller->transfer.on_header = note_header;
    caller_start(caller);
    int fd = frames_accept(100);
    decode_headers(frames_await(fd, NGHTTP2_HEADERS));
    expect_headers("[:method=POST][:scheme=http][:authority=llm.test][:path=/v1/x?q=1]"
                   "[x-request-id=7][accept=text/x][user-agent=throng/" THRONG_VERSION "]"
                   "[authorization=Basic bWU6cEBzcw==][content-length=2]");

    int whole = NGHTTP2_FLAG_END_HEADERS;
    frames_write(fd, NGHTTP2_HEADERS, whole, 1, span_of("\010\003103\100\001a\005early"));
    frames_write(fd, NGHTTP2_HEADERS, whole, 1, span_of("\010\003429\100\001b\005final"));
    frames_write_data(fd, 1, "busy");
    frames_write(fd, NGHTTP2_HEADERS, whole | NGHTTP2_FLAG_END_STREAM, 1,
                 span_of("\100\001c\004late"));
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_int_equal(caller->transfer.status, 429);
    assert_string_equal(caller->body.data, "busy");
    expect_headers("[b=final]");
    close(fd);
}

static void a_head_request_has_no_body(void **state)
{
    (void)state;
    rig.request.method = "HEAD";
    caller_start(caller);
    int fd = frames_accept(100);
    const struct frame *frame = frames_await(fd, NGHTTP2_HEADERS);
    assert_true(frame->flags & NGHTTP2_FLAG_END_STREAM);
    close(fd);
}

static void start_sends_before_it_returns_on_the_same_connection(void **state)
{
    (void)state;
    int fd = warm_up();
    assert_true(caller->transfer.connect_ns > 0);
    caller_start(caller);
    char head[9];
    require(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 2000) == 1);
    assert_int_equal(recv(fd, head, sizeof head, MSG_PEEK), sizeof head);
    assert_int_equal(head[3], NGHTTP2_HEADERS);
    frames_write_reply(fd, frames_take_request(fd));
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_int_equal(caller->transfer.connect_ns, -1);
    server_expect_no_connection();
    close(fd);
}

static void each_stream_gets_its_own_bytes_at_their_own_time(void **state)
{
    (void)state;
    int fd = take_two_requests();
    frames_write_head(fd, 1);
    frames_write_head(fd, 3);
    run_for(rig.loop, 20 * NS_PER_MS); /* the kernel takes a moment to switch stamps on */
    for (int32_t stream = 1; stream <= 3; stream += 2) {
        struct caller *reader = &callers[stream / 2];
        int64_t before_ns = clock_monotonic_ns();
        frames_write_data(fd, stream, stream == 1 ? "one" : "three");
        int64_t after_ns = clock_monotonic_ns();
        usleep(100000);
        RUN_UNTIL(rig.loop, reader->pieces == 1);
        assert_in_range(reader->last.arrived_ns, before_ns, after_ns + 50 * NS_PER_MS);
        assert_true(reader->last.read_ns >= after_ns + 100 * NS_PER_MS);
    }
    assert_string_equal(caller->body.data, "one");
    assert_string_equal(other->body.data, "three");
    close(fd);
}

static void streams_beyond_the_limit_get_more_connections(void **state)
{
    (void)state;
    int fds[3];
    for (int i = 0; i < 5; i++) {
        caller_start(&callers[i]);
    }
    for (int i = 0; i < 3; i++) {
        fds[i] = frames_accept(2);
        frames_take_request(fds[i]);
    }
    frames_take_request(fds[0]);
    frames_take_request(fds[1]);
    for (int i = 0; i < 5; i++) {
        frames_write_reply(fds[i / 2], 1 + 2 * (i % 2));
        caller_expect_end(&callers[i], TRANSFER_COMPLETE, "");
        assert_false(callers[i].transfer.resent);
    }
    server_expect_no_connection();
    for (int i = 0; i < 3; i++) {
        close(fds[i]);
    }
}

static void a_large_body_follows_the_window(void **state)
{
    (void)state;
    static char body[12000000];
    for (size_t i = 0; i < sizeof body; i++) {
        body[i] = (char)(i % 251);
    }
    rig.request.body = (struct span){body, sizeof body};
    caller_start(caller);
    int fd = frames_accept(100);
    for (size_t size = 0; size < sizeof body;) {
        const struct frame *frame = frames_await(fd, NGHTTP2_DATA);
        require(memcmp(frame->payload, body + size, frame->size) == 0);
        size += frame->size;
        if (size == NGHTTP2_INITIAL_WINDOW_SIZE) {
            frames_write_window(fd, 0, sizeof body);
            frames_write_window(fd, 1, sizeof body);
        }
        assert_int_equal(frame->flags, size == sizeof body ? NGHTTP2_FLAG_END_STREAM : 0);
    }

    /* This one is answered before it has all left. */
    caller_start(other);
    frames_write_reply(fd, frames_await(fd, NGHTTP2_HEADERS)->stream);
    caller_expect_end(other, TRANSFER_COMPLETE, "");
    assert_int_equal(frames_await(fd, NGHTTP2_RST_STREAM)->stream, 3);
    close(fd);
}

static void goaway_moves_only_what_was_not_processed(void **state)
{
    (void)state;
    int fd = take_two_requests();
    frames_write_goaway(fd, 1);
    expect_second_try(other);
    frames_write_reply(fd, 1);
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    assert_false(caller->transfer.resent);
    frames_await_close(fd);
}

static void a_refused_stream_goes_again_but_not_for_ever(void **state)
{
    (void)state;
    for (int refusals = 1; refusals <= 3; refusals += 2) {
        caller_start(caller);
        for (int i = 0; i < refusals; i++) {
            int fd = frames_accept(100);
            int32_t stream = frames_take_request(fd);
            i == 1 ? frames_write_goaway(fd, 0)
                   : frames_write_reset(fd, stream, NGHTTP2_REFUSED_STREAM);
            frames_await_close(fd);
        }
        if (refusals == 1) {
            expect_second_try(caller);
            run_for(rig.loop, 20 * NS_PER_MS);
        }
    }
    caller_expect_end(caller, TRANSFER_BROKEN, "refused the HTTP/2 stream 3 times");
    server_expect_no_connection();
}

static void a_server_that_allows_no_streams_fails_the_request(void **state)
{
    (void)state;
    caller_start(caller);
    for (int i = 0; i < 3; i++) {
        frames_await_close(frames_accept(0));
    }
    caller_expect_end(caller, TRANSFER_BROKEN, "refused the HTTP/2 stream");
}

static void a_request_that_crossed_a_close_goes_again(void **state)
{
    (void)state;
    close(warm_up());
    caller_start(caller);
    expect_second_try(caller);
}

static void a_request_that_may_have_been_processed_never_goes_again(void **state)
{
    (void)state;
    for (int way = 0; way < 3; way++) {
        int fd = warm_up();
        caller_start(caller);
        int32_t stream = frames_take_request(fd);
        if (way == 2) {
            frames_write_goaway(fd, stream);
        }
        way == 1 ? server_reset(fd) : (void)close(fd);
        caller_expect_end(caller, TRANSFER_BROKEN, "closed before any reply");
        server_expect_no_connection();
    }
}

static void a_reset_stream_fails_alone(void **state)
{
    (void)state;
    static const uint32_t codes[] = {NGHTTP2_NO_ERROR, NGHTTP2_INTERNAL_ERROR,
                                     NGHTTP2_REFUSED_STREAM};
    int fd = take_two_requests();
    frames_write_reset(fd, 1, NGHTTP2_CANCEL);
    caller_expect_end(caller, TRANSFER_BROKEN, "stream reset before any reply");
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        caller_start(caller);
        int32_t stream = frames_take_request(fd);
        frames_write_head(fd, stream);
        frames_write_data(fd, stream, "part");
        frames_write_reset(fd, stream, codes[i]);
        caller_expect_end(caller, TRANSFER_BROKEN, "stream reset mid-response");
        assert_string_equal(caller->body.data, "part");
    }
    frames_write_reply(fd, 3);
    caller_expect_end(other, TRANSFER_COMPLETE, "");
    server_expect_no_connection();
    close(fd);
}

static void bad_replies_are_broken(void **state)
{
    (void)state;
    int fd = take_two_requests();
    frames_write_head(fd, 3);
    close(fd);
    caller_expect_end(caller, TRANSFER_BROKEN, "before any reply");
    caller_expect_end(other, TRANSFER_BROKEN, "mid-response");

    fd = take_two_requests();
    frames_write(fd, NGHTTP2_PING, 0, 0, span_of("short"));
    caller_expect_end(caller, TRANSFER_BROKEN, "malformed");
    caller_expect_end(other, TRANSFER_BROKEN, "malformed");
    close(fd);

    fd = take_two_requests();
    /* Status 200, and a content-length of 5. */
    frames_write(fd, NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, 1, span_of("\210\134\0015"));
    frames_write(fd, NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, 1, span_of("ok"));
    caller_expect_end(caller, TRANSFER_BROKEN, "malformed");
    close(fd);
}

static void there_is_no_falling_back_to_http_1(void **state)
{
    (void)state;
    for (int closes = 0; closes <= 1; closes++) {
        caller_start(caller);
        int fd = server_accept();
        server_write(fd, OK_RESPONSE);
        require(!closes || shutdown(fd, SHUT_WR) == 0);
        caller_expect_end(caller, TRANSFER_NOT_CONNECTED, "does not speak HTTP/2");
        close(fd);
    }
    server_expect_no_connection();
    close(rig.listener);
    rig.listener = -1;
    caller_start(caller);
    caller_expect_end(caller, TRANSFER_NOT_CONNECTED, "connection refused");
}

static void abandon_and_cancel_reset_only_their_stream(void **state)
{
    (void)state;
    int fd = take_two_requests();
    caller->abandons = true;
    frames_write_head(fd, 1);
    frames_write_data(fd, 1, "a");
    frames_write_data(fd, 1, "b");
    caller_expect_end(caller, TRANSFER_BROKEN, "abandoned");
    assert_int_equal(caller->pieces, 1);
    assert_int_equal(frames_await(fd, NGHTTP2_RST_STREAM)->stream, 1);

    rig.transport->cancel(rig.transport, &other->transfer);
    assert_int_equal(frames_await(fd, NGHTTP2_RST_STREAM)->stream, 3);
    frames_write_reply(fd, 3);
    caller_start(&callers[2]);
    frames_write_reply(fd, frames_take_request(fd));
    caller_expect_end(&callers[2], TRANSFER_COMPLETE, "");
    assert_int_equal(other->pieces + other->ends, 0);
    close(fd);
}

static void a_silent_connection_is_given_up_with_its_request(void **state)
{
    (void)state;
    int fd = warm_up();
    caller_start(caller);
    rig.transport->cancel(rig.transport, &caller->transfer);
    frames_await_close(fd);

    caller_start(caller);
    fd = server_accept();
    rig.transport->cancel(rig.transport, &caller->transfer);
    frames_await_close(fd);
    assert_int_equal(caller->ends, 0);
}

static void cancel_the_other_and_restart(struct caller *ended)
{
    ended->after_end = NULL;
    rig.transport->cancel(rig.transport, &other->transfer);
    caller_start(&callers[2]);
}

static void on_end_may_cancel_and_start(void **state)
{
    (void)state;
    caller->after_end = cancel_the_other_and_restart;
    close(take_two_requests());
    caller_expect_end(caller, TRANSFER_BROKEN, "");
    int fd = frames_accept(100);
    frames_take_request(fd);
    assert_int_equal(other->ends, 0);
    close(fd);
}

static void a_new_connection_for_each_request_if_asked(void **state)
{
    (void)state;
    rig_configure((struct transport_settings){.http2 = true, .new_connections = true});
    caller_start(caller);
    caller_start(other);
    for (int i = 0; i < 2; i++) {
        int fd = frames_accept(100);
        frames_write_reply(fd, frames_take_request(fd));
        caller_expect_end(&callers[i], TRANSFER_COMPLETE, "");
        frames_await_close(fd);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HTTP2_TEST(headers_are_translated_both_ways),
        HTTP2_TEST(a_head_request_has_no_body),
        HTTP2_TEST(start_sends_before_it_returns_on_the_same_connection),
        HTTP2_TEST(each_stream_gets_its_own_bytes_at_their_own_time),
        HTTP2_TEST(streams_beyond_the_limit_get_more_connections),
        HTTP2_TEST(a_large_body_follows_the_window),
        HTTP2_TEST(goaway_moves_only_what_was_not_processed),
        HTTP2_TEST(a_refused_stream_goes_again_but_not_for_ever),
        HTTP2_TEST(a_server_that_allows_no_streams_fails_the_request),
        HTTP2_TEST(a_request_that_crossed_a_close_goes_again),
        HTTP2_TEST(a_request_that_may_have_been_processed_never_goes_again),
        HTTP2_TEST(a_reset_stream_fails_alone),
        HTTP2_TEST(bad_replies_are_broken),
        HTTP2_TEST(there_is_no_falling_back_to_http_1),
        HTTP2_TEST(abandon_and_cancel_reset_only_their_stream),
        HTTP2_TEST(a_silent_connection_is_given_up_with_its_request),
        HTTP2_TEST(on_end_may_cancel_and_start),
        RIG_TEST_ONCE(a_new_connection_for_each_request_if_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
