#include "tests/unit/support/transfers.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

struct rig rig;
struct caller callers[CALLER_COUNT];

static void check_arrival(const struct caller *caller, struct arrival arrival)
{
    assert_false(rig.starting);
    assert_true(caller->last.arrived_ns <= arrival.arrived_ns);
    assert_true(arrival.arrived_ns <= arrival.read_ns);
    assert_true(arrival.read_ns <= clock_monotonic_ns());
}

static bool on_bytes(struct transfer *transfer, struct span bytes, struct arrival arrival)
{
    struct caller *caller = CONTAINER_OF(transfer, struct caller, transfer);
    check_arrival(caller, arrival);
    buffer_append(&caller->body, bytes.data, bytes.size);
    caller->first = caller->pieces++ == 0 ? arrival : caller->first;
    caller->last = arrival;
    if (caller->after_bytes) {
        caller->after_bytes(caller);
    }
    return !caller->abandons;
}

static void on_end(struct transfer *transfer, enum transfer_end end, const char *cause,
                   struct arrival arrival)
{
    struct caller *caller = CONTAINER_OF(transfer, struct caller, transfer);
    check_arrival(caller, arrival);
    caller->ends++;
    caller->end = end;
    caller->cause = cause;
    caller->ended = arrival;
    if (caller->after_end) {
        caller->after_end(caller);
    }
}

int rig_set_up(void **state)
{
    (void)state;
    struct error error;
    int port;
    memset(callers, 0, sizeof callers);
    rig = (struct rig){.loop = loop_new(&error), .listener = loopback_listen(&port)};
    snprintf(rig.url, sizeof rig.url, "http://127.0.0.1:%d/v1/x", port);
    rig.request = (struct http_request){.url = rig.url, .body = span_of("{}")};
    rig.transport = rig.loop ? http_transport_new(rig.loop, &error) : NULL;
    return !rig.transport;
}

int rig_set_up_libcurl(void **state)
{
    if (rig_set_up(state) != 0) {
        return 1;
    }
    rig.only_libcurl = true;
    rig_configure((struct transport_settings){0});
    return 0;
}

int rig_tear_down(void **state)
{
    (void)state;
    rig.transport->destroy(rig.transport);
    loop_destroy(&rig.loop);
    if (rig.listener >= 0) {
        close(rig.listener);
    }
    buffer_free(&rig.seen);
    for (int i = 0; i < CALLER_COUNT; i++) {
        buffer_free(&callers[i].body);
    }
    return 0;
}

void rig_configure(struct transport_settings settings)
{
    struct error error;
    settings.only_libcurl = rig.only_libcurl;
    require(rig.transport->configure(rig.transport, &settings, &error));
}

void caller_start(struct caller *caller)
{
    caller->transfer.on_bytes = on_bytes;
    caller->transfer.on_end = on_end;
    caller->pieces = caller->ends = 0;
    caller->last.arrived_ns = clock_monotonic_ns();
    buffer_clear(&caller->body);
    rig.starting = true;
    require(rig.transport->start(rig.transport, &caller->transfer, &rig.request));
    rig.starting = false;
}

void caller_expect_end(struct caller *caller, enum transfer_end end, const char *cause)
{
    RUN_UNTIL(rig.loop, caller->ends > 0);
    assert_contains(caller->cause, cause);
    assert_int_equal(caller->end, end);
    assert_int_equal(caller->ends, 1);
}

int server_accept(void)
{
    return loopback_accept(rig.loop, rig.listener);
}

static bool read_more(int fd)
{
    char bytes[16384];
    for (ssize_t size; (size = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT)) > 0;) {
        buffer_append(&rig.seen, bytes, (size_t)size);
    }
    const char *text = buffer_text(&rig.seen);
    const char *blank = strstr(text, "\r\n\r\n");
    const char *length = strstr(text, "Content-Length:");
    size_t body_size = length ? strtoul(length + strlen("Content-Length:"), NULL, 10) : 0;
    return blank && rig.seen.size >= (size_t)(blank + 4 - text) + body_size;
}

void server_read_request(int fd)
{
    buffer_clear(&rig.seen);
    RUN_UNTIL(rig.loop, read_more(fd));
}

void server_write(int fd, const char *text)
{
    require(send(fd, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text));
}

void server_reset(int fd)
{
    struct linger at_once = {.l_onoff = 1};
    require(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once) == 0);
    close(fd);
}

void server_expect_no_connection(void)
{
    assert_int_equal(accept4(rig.listener, NULL, NULL, SOCK_CLOEXEC), -1);
}

int server_take_request(struct caller *caller)
{
    caller_start(caller);
    int fd = server_accept();
    server_read_request(fd);
    return fd;
}

int server_warm_up(struct caller *caller)
{
    int fd = server_take_request(caller);
    server_write(fd, OK_RESPONSE);
    caller_expect_end(caller, TRANSFER_COMPLETE, "");
    return fd;
}
