#include "master/export/prometheus.h"

#include <errno.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/console.h"
#include "master/export/metrics_page.h"

/* Each may keep one page alive, so these bound both descriptors and memory. */
#define MAX_CONNECTIONS 32U
#define MAX_CONNECTIONS_PER_ADDRESS 16U
#define IDLE_TIMEOUT_S 10U
#define BACKLOG 64
/* The library lets connections in again only on the turn after a place came free. */
#define LONGEST_REST_MS 250

#if MHD_VERSION < 0x00097002
#define ANSWERED int
#else
#define ANSWERED enum MHD_Result
#endif

/* The library never blocks here: it has no thread, and gets a turn when its sockets are ready. */
struct prometheus {
    struct loop *loop;
    struct MHD_Daemon *daemon;
    struct watch watch;
    struct timer timer;
    struct audience *audience;
    json_t *highest;
    struct MHD_Response *page; /* NULL if memory ran out */
    struct MHD_Response *hint;
};

/* It lives on while a connection is sending it. A connection serves one request, so that idle
 * scrapers hold no place. */
static struct MHD_Response *response_of(struct span text, const char *type)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(text.size, (void *)text.data, MHD_RESPMEM_MUST_COPY);
    if (response && (MHD_add_response_header(response, "Content-Type", type) != MHD_YES ||
                     MHD_add_response_header(response, "Connection", "close") != MHD_YES)) {
        MHD_destroy_response(response);
        return NULL;
    }
    return response;
}

static void drop_response(struct MHD_Response **response)
{
    if (*response) {
        MHD_destroy_response(*response);
    }
    *response = NULL;
}

void prometheus_update(struct prometheus *prometheus, const struct progress *progress)
{
    struct buffer text = {0};
    metrics_page_write(progress, prometheus->highest, &text);
    if (prometheus->audience->write_metrics) {
        prometheus->audience->write_metrics(prometheus->audience, progress, &text);
    }
    drop_response(&prometheus->page);
    if (!text.failed) {
        prometheus->page =
            response_of(buffer_span(&text), "text/plain; version=0.0.4; charset=utf-8");
    }
    buffer_free(&text);
}

static ANSWERED answer(void *context, struct MHD_Connection *connection, const char *path,
                       const char *method, const char *version, const char *body,
                       size_t *body_size, // NOLINT(readability-non-const-parameter)
                       void **request)
{
    (void)version, (void)body, (void)body_size, (void)request;
    const struct prometheus *prometheus = context;
    bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (!reads || strcmp(path, "/metrics") != 0) {
        return MHD_queue_response(connection, MHD_HTTP_NOT_FOUND, prometheus->hint);
    }
    return prometheus->page ? MHD_queue_response(connection, MHD_HTTP_OK, prometheus->page)
                            : MHD_NO;
}

static void give_turn(struct prometheus *prometheus)
{
    MHD_UNSIGNED_LONG_LONG rest_ms;
    if (MHD_run(prometheus->daemon) != MHD_YES ||
        MHD_get_timeout(prometheus->daemon, &rest_ms) != MHD_YES || rest_ms > LONGEST_REST_MS) {
        rest_ms = LONGEST_REST_MS;
    }
    loop_arm(prometheus->loop, &prometheus->timer,
             loop_now_ns(prometheus->loop) + (int64_t)rest_ms * NS_PER_MS);
}

static void on_ready(struct watch *watch, uint32_t epoll_events)
{
    (void)epoll_events;
    give_turn(CONTAINER_OF(watch, struct prometheus, watch));
}

static void on_due(struct timer *timer)
{
    give_turn(CONTAINER_OF(timer, struct prometheus, timer));
}

/* -1, with errno, on failure. */
static int listen_at(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 ||
        (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
         (address->ai_family != AF_INET6 ||
          setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int)) == 0) &&
         bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0)) {
        return fd;
    }
    int problem = errno;
    close(fd);
    errno = problem;
    return -1;
}

static int listen_on(const char *host, int64_t port, struct error *error)
{
    char service[24];
    snprintf(service, sizeof service, "%" PRId64, port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int code = getaddrinfo(host, service, &hints, &found);
    if (code != 0) {
        error_set(error, "--prometheus-host: cannot find %s: %s", host, gai_strerror(code));
        return -1;
    }
    int fd = -1;
    int problem = 0;
    for (const struct addrinfo *at = found; at && fd < 0 && problem != EADDRINUSE;
         at = at->ai_next) {
        fd = listen_at(at);
        problem = errno;
    }
    freeaddrinfo(found);
    if (fd < 0) {
        error_set(error, "cannot serve /metrics on port %s of %s: %s. %s", service, host,
                  strerror(problem),
                  problem == EADDRINUSE || problem == EACCES
                      ? "Choose another --prometheus-port."
                      : "Give --prometheus-host an address of this machine.");
    }
    return fd;
}

static int open_listener(const struct prometheus_config *config, struct error *error)
{
    if (strcmp(config->host, "*") == 0) {
        int fd = listen_on("::", config->port, error);
        return fd >= 0 ? fd : listen_on("0.0.0.0", config->port, error);
    }
    char host[NI_MAXHOST];
    const char *bare = config->host + (config->host[0] == '[');
    snprintf(host, sizeof host, "%.*s", (int)strcspn(bare, "]"), bare);
    return listen_on(host, config->port, error);
}

static bool announce(int fd, struct error *error)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        return error_set(error, "cannot tell where /metrics is served");
    }
    bool is_v6 = address.ss_family == AF_INET6;
    console_note("Serving metrics at http://%s%s%s:%s/metrics", is_v6 ? "[" : "", host,
                 is_v6 ? "]" : "", port);
    return true;
}

static bool start(struct prometheus *prometheus, const struct prometheus_config *config,
                  struct error *error)
{
    prometheus->highest = json_object();
    prometheus->hint = response_of(span_of("Throng serves only GET /metrics.\n"), "text/plain");
    prometheus_update(prometheus, NULL);
    if (!prometheus->highest || !prometheus->hint || !prometheus->page) {
        return error_out_of_memory(error);
    }
    int fd = open_listener(config, error);
    if (fd < 0) {
        return false;
    }
    /* The library takes the socket. */
    prometheus->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, answer, prometheus, MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        MAX_CONNECTIONS_PER_ADDRESS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END);
    const union MHD_DaemonInfo *info =
        prometheus->daemon ? MHD_get_daemon_info(prometheus->daemon, MHD_DAEMON_INFO_EPOLL_FD)
                           : NULL;
    if (!info) {
        return error_from_errno(error, "cannot start the server for /metrics");
    }
    prometheus->watch.fd = info->epoll_fd;
    if (!loop_watch(prometheus->loop, &prometheus->watch, EPOLLIN)) {
        return error_from_errno(error, "cannot watch the server for /metrics");
    }
    give_turn(prometheus);
    return announce(fd, error);
}

struct prometheus *prometheus_open(struct loop *loop, const struct prometheus_config *config,
                                   struct audience *audience, struct error *error)
{
    struct prometheus *prometheus = calloc(1, sizeof *prometheus);
    if (!prometheus) {
        error_out_of_memory(error);
        return NULL;
    }
    prometheus->loop = loop;
    prometheus->audience = audience;
    prometheus->watch.on_ready = on_ready;
    prometheus->timer.on_due = on_due;
    if (!start(prometheus, config, error)) {
        prometheus_close(&prometheus);
    }
    return prometheus;
}

void prometheus_close(struct prometheus **prometheus)
{
    struct prometheus *self = *prometheus;
    if (!self) {
        return;
    }
    loop_cancel(self->loop, &self->timer);
    loop_unwatch(self->loop, &self->watch);
    if (self->daemon) {
        MHD_stop_daemon(self->daemon);
    }
    drop_response(&self->page);
    drop_response(&self->hint);
    json_decref(self->highest);
    free(self);
    *prometheus = NULL;
}
