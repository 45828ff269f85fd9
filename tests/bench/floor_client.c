/* The least that any client must do for a token event: epoll_wait, recv and a look at the clock.
 * It sends requests to the simulator on loopback at a constant rate until it is terminated, each on
 * the connection that became free last, or else on a new one. */

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/descriptors.h"

#define EVENTS_PER_WAIT 64
#define MOST_IDLE 65536
#define END_OF_RESPONSE "\r\n0\r\n\r\n"

struct floor {
    int port;
    double requests_per_s;
    struct buffer request;
    int epoll_fd;
    int timer_fd;
    int64_t start_ns;
    int64_t sent;
    int idle_fds[MOST_IDLE];
    int idle_count;
    volatile int64_t last_read_ns;
};

static void check(bool succeeded, const char *action)
{
    if (!succeeded) {
        fprintf(stderr, "floor_client: cannot %s: %s\n", action, strerror(errno));
        exit(1);
    }
}

static double positive_number(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    errno = EINVAL;
    check(*end == '\0' && number > 0 && number < 1e9, "use an argument");
    return number;
}

static void write_request(struct buffer *request, int prompt_tokens, int output_tokens)
{
    struct buffer body = {0};
    buffer_append_text(&body, "{\"model\":\"sim\",\"prompt\":\"");
    for (int i = 0; i < prompt_tokens; i++) {
        buffer_append_text(&body, "word ");
    }
    buffer_printf(&body,
                  "\",\"max_tokens\":%d,\"stream\":true,"
                  "\"stream_options\":{\"include_usage\":true}}",
                  output_tokens);
    buffer_printf(request,
                  "POST /v1/completions HTTP/1.1\r\nHost: 127.0.0.1\r\n"
                  "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
                  body.size, buffer_text(&body));
    check(!body.failed && !request->failed, "build the request");
    buffer_free(&body);
}

static void watch_input(const struct floor *floor, int fd)
{
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    check(epoll_ctl(floor->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0, "watch a descriptor");
}

static void send_request(const struct floor *floor, int fd)
{
    ssize_t sent = send(fd, floor->request.data, floor->request.size, MSG_NOSIGNAL);
    check(sent == (ssize_t)floor->request.size, "send a request");
}

static int open_connection(const struct floor *floor)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)floor->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int on = 1;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    check(fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
              connect(fd, (struct sockaddr *)&address, sizeof address) == 0,
          "connect");
    watch_input(floor, fd);
    return fd;
}

/* Setting the timer also clears it, so it needs no read. */
static void send_due(struct floor *floor)
{
    int64_t due_ns = floor->start_ns + s_to_ns((double)floor->sent / floor->requests_per_s);
    while (due_ns <= clock_monotonic_ns()) {
        send_request(floor, floor->idle_count > 0 ? floor->idle_fds[--floor->idle_count]
                                                  : open_connection(floor));
        floor->sent++;
        due_ns = floor->start_ns + s_to_ns((double)floor->sent / floor->requests_per_s);
    }
    struct itimerspec at = {.it_value = {due_ns / NS_PER_S, due_ns % NS_PER_S}};
    check(timerfd_settime(floor->timer_fd, TFD_TIMER_ABSTIME, &at, NULL) == 0, "set the timer");
}

static void read_stream(struct floor *floor, int fd)
{
    static char bytes[64 * 1024];
    ssize_t size = recv(fd, bytes, sizeof bytes, 0);
    if (size == 0) {
        errno = ECONNRESET;
    }
    check(size > 0, "read a stream");
    floor->last_read_ns = clock_monotonic_ns();
    size_t end_size = strlen(END_OF_RESPONSE);
    if ((size_t)size >= end_size &&
        memcmp(bytes + size - end_size, END_OF_RESPONSE, end_size) == 0) {
        check(floor->idle_count < MOST_IDLE, "keep a connection");
        floor->idle_fds[floor->idle_count++] = fd;
    }
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("Usage: floor_client PORT REQUESTS_PER_S PROMPT_TOKENS OUTPUT_TOKENS\n", stderr);
        return 2;
    }
    descriptors_raise_limit();
    struct floor floor = {
        .port = (int)positive_number(argv[1]),
        .requests_per_s = positive_number(argv[2]),
        .epoll_fd = epoll_create1(0),
        .timer_fd = timerfd_create(CLOCK_MONOTONIC, 0),
        .start_ns = clock_monotonic_ns(),
    };
    check(floor.epoll_fd >= 0 && floor.timer_fd >= 0, "make an event loop");
    write_request(&floor.request, (int)positive_number(argv[3]), (int)positive_number(argv[4]));
    watch_input(&floor, floor.timer_fd);
    send_due(&floor);
    for (;;) {
        struct epoll_event ready[EVENTS_PER_WAIT];
        int count = epoll_wait(floor.epoll_fd, ready, EVENTS_PER_WAIT, -1);
        check(count >= 0 || errno == EINTR, "wait for events");
        for (int i = 0; i < count; i++) {
            if (ready[i].data.fd == floor.timer_fd) {
                send_due(&floor);
            } else {
                read_stream(&floor, ready[i].data.fd);
            }
        }
    }
}
