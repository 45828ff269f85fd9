#include <errno.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "worker/transport/http1/line.h"
#include "worker/transport/http1/request_head.h"
#include "worker/transport/request_parts.h"

/* As libcurl's. Something on the way may have forgotten an older connection. */
#define LONGEST_IDLE_NS (118 * NS_PER_S)

struct http1 *http1_new(struct loop *loop, struct dialer dialer)
{
    struct http1 *pool = calloc(1, sizeof *pool);
    if (pool) {
        pool->loop = loop;
        pool->dialer = dialer;
        wall_offset_refresh(&pool->wall_offset);
    }
    return pool;
}

void http1_use_new_connections(struct http1 *http1)
{
    http1->new_connections = true;
}

struct server *line_server(const struct line *line)
{
    return line->pool->servers[line->route->origin];
}

void line_free(struct line *line)
{
    struct http1 *pool = line->pool;
    pool->dialer.cancel(pool->dialer.context, &line->dial);
    line_close_socket(line);
    response_parser_free(&line->parser);
    LIST_REMOVE(line, place);
    free(line);
}

void line_end(struct line *line, enum transfer_end end, const char *cause, bool stays_open)
{
    struct http1 *pool = line->pool;
    struct transfer *transfer = line->transfer;
    struct arrival arrival = line->arrival;
    transfer->handle = NULL;
    if (stays_open && !pool->new_connections) {
        line->state = LINE_IDLE;
        line->transfer = NULL;
        LIST_REMOVE(line, place);
        LIST_INSERT_HEAD(&line_server(line)->idle, line, place);
    } else {
        line_free(line);
    }
    transfer->on_end(transfer, end, cause, arrival);
}

static struct server *server_of(struct http1 *pool, const struct route *route)
{
    if (!array_reserve(&pool->servers, &pool->server_capacity, route->origin + 1, sizeof(void *))) {
        return NULL;
    }
    if (!pool->servers[route->origin]) {
        pool->servers[route->origin] = calloc(1, sizeof(struct server));
    }
    return pool->servers[route->origin];
}

/* The loop may not have seen yet that the server closed it. */
static bool is_open(const struct line *line, int64_t now_ns)
{
    char byte;
    return now_ns - line->arrival.read_ns < LONGEST_IDLE_NS &&
           recv(line->watch.fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

/* One that is open, or else one without a socket. NULL if memory runs out. */
static struct line *take_line(struct http1 *pool, struct server *server, int64_t now_ns)
{
    struct line *line = LIST_FIRST(&server->idle);
    if (line) {
        LIST_REMOVE(line, place);
        if (!is_open(line, now_ns)) {
            line_close_socket(line);
        }
    } else if ((line = malloc(sizeof *line))) {
        *line = (struct line){.watch = {.fd = -1, .on_ready = line_on_ready}, .pool = pool};
    } else {
        return NULL;
    }
    LIST_INSERT_HEAD(&pool->working, line, place);
    return line;
}

static bool send_on(struct line *line)
{
    line->state = LINE_BUSY;
    line->is_reused = true;
    return line->watch.fd >= 0 && line_send(line) == 0 ? line_watch(line) : line_open(line);
}

enum http1_start http1_start(struct http1 *http1, struct transfer *transfer,
                             const struct http_request *request, const struct route *route)
{
    buffer_clear(&http1->head);
    if (!route->is_plain ||
        !http1_head_write(request, route, http1->new_connections, &http1->head)) {
        return HTTP1_NOT_OURS;
    }
    int64_t now_ns = clock_monotonic_ns();
    struct server *server = http1->head.failed ? NULL : server_of(http1, route);
    struct line *line = server ? take_line(http1, server, now_ns) : NULL;
    if (!line) {
        return HTTP1_OUT_OF_MEMORY;
    }
    line->transfer = transfer;
    line->workplace = transfer->workplace;
    line->route = route;
    line->request = *request;
    line->began_ns = now_ns;
    line->arrival = (struct arrival){now_ns, now_ns};
    line->sent_bytes = 0;
    line->has_reply = false;
    response_parser_begin(&line->parser, request_is_head(request));
    if (!send_on(line)) {
        line_free(line);
        return HTTP1_OUT_OF_MEMORY;
    }
    transfer->handle = line;
    return HTTP1_STARTED;
}

void http1_cancel(struct transfer *transfer)
{
    struct line *line = transfer->handle;
    transfer->handle = NULL;
    /* An address that swallows connects shows only as transfers that their owner gives up on. */
    if (line->state == LINE_CONNECTING) {
        line_server(line)->address_size = 0;
    }
    line_free(line);
}

static void free_lines(struct line_list *lines)
{
    for (struct line *line = LIST_FIRST(lines), *next; line; line = next) {
        next = LIST_NEXT(line, place);
        line_free(line);
    }
}

void http1_destroy(struct http1 **http1)
{
    struct http1 *pool = *http1;
    if (!pool) {
        return;
    }
    free_lines(&pool->working);
    for (size_t i = 0; i < pool->server_capacity; i++) {
        if (pool->servers[i]) {
            free_lines(&pool->servers[i]->idle);
            free(pool->servers[i]);
        }
    }
    free(pool->servers);
    buffer_free(&pool->head);
    free(pool);
    *http1 = NULL;
}
