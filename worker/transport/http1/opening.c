/* A server's first connection is libcurl's to make, and later ones go straight to the address that
 * it found. Whatever goes wrong with that is left to libcurl again, which names the cause. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "worker/transport/http1/line.h"
#include "worker/transport/outcome.h"

void line_close_socket(struct line *line)
{
    loop_cancel(line->pool->loop, &line->doubt);
    if (line->watch.fd >= 0) {
        loop_unwatch(line->pool->loop, &line->watch);
        close(line->watch.fd);
        line->watch.fd = -1;
    }
    line->stamp = (struct receive_stamp){0};
}

static void learn_address(const struct line *line)
{
    struct server *server = line_server(line);
    server->address_size = sizeof server->address;
    if (getpeername(line->watch.fd, (struct sockaddr *)&server->address, &server->address_size) !=
        0) {
        server->address_size = 0;
    }
}

static void on_dialed(struct transfer *transfer, enum transfer_end end, const char *cause,
                      struct arrival arrival)
{
    struct line *line = CONTAINER_OF(transfer, struct line, dial.transfer);
    line->arrival = arrival;
    if (end != TRANSFER_COMPLETE) {
        line_end(line, end, cause, false);
        return;
    }
    line->watch.fd = line->dial.fd;
    line->state = LINE_BUSY;
    line->transfer->connect_ns = clock_monotonic_ns() - line->began_ns;
    learn_address(line);
    bool has_head = line_rewrite_head(line);
    if (has_head && line_send(line) != 0) {
        line_end(line, TRANSFER_BROKEN, CAUSE_NO_REPLY, false);
    } else if (!has_head || !line_watch(line)) {
        line_end(line, TRANSFER_CLIENT_LIMIT, outcome_shortage_cause(ENOMEM), false);
    }
}

static bool dial(struct line *line)
{
    const struct dialer *dialer = &line->pool->dialer;
    line_close_socket(line);
    line_server(line)->address_size = 0;
    line->state = LINE_DIALING;
    line->dial.transfer = (struct transfer){.on_end = on_dialed, .urgent = true};
    return dialer->start(dialer->context, &line->dial, line->route);
}

/* The first byte can go only once the connection stands, so sending is also the test for that. */
bool line_go_on_connecting(struct line *line)
{
    int64_t now_ns = clock_monotonic_ns();
    if (line_send(line) != 0) {
        return dial(line);
    }
    if (line->sent_bytes > 0) {
        line->state = LINE_BUSY;
        line->transfer->connect_ns = now_ns - line->began_ns;
    }
    return line_watch(line);
}

static bool connect_to(const struct server *server, int fd)
{
    int on = 1;
    receive_stamp_enable(fd);
    return setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
           (connect(fd, (const struct sockaddr *)&server->address, server->address_size) == 0 ||
            errno == EINPROGRESS);
}

bool line_open(struct line *line)
{
    const struct server *server = line_server(line);
    line_close_socket(line);
    line->is_reused = false;
    line->sent_bytes = 0;
    line->state = LINE_CONNECTING;
    if (server->address_size > 0) {
        line->watch.fd =
            socket(server->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    }
    return line->watch.fd >= 0 && connect_to(server, line->watch.fd) ? line_go_on_connecting(line)
                                                                     : dial(line);
}
