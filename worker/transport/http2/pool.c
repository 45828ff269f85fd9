#include "worker/transport/http2/pool.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "worker/transport/outcome.h"
#include "worker/transport/request_parts.h"

/* A server that turns a request away this often is failing it. */
#define MAX_REFUSALS 3

static void list_append(struct stream_list *list, struct stream *stream)
{
    stream->previous = list->last;
    stream->next = NULL;
    *(list->last ? &list->last->next : &list->first) = stream;
    list->last = stream;
    list->count++;
}

static void list_remove(struct stream_list *list, struct stream *stream)
{
    *(list->first == stream ? &list->first : &stream->previous->next) = stream->next;
    *(list->last == stream ? &list->last : &stream->next->previous) = stream->previous;
    list->count--;
}

static void leave_connection(struct stream *stream)
{
    session_release(stream);
    list_remove(&stream->connection->streams, stream);
    stream->connection = NULL;
}

static void post(struct http2 *pool, struct stream *stream)
{
    list_append(&pool->news, stream);
    if (!pool->news_timer.armed) {
        loop_arm(pool->loop, &pool->news_timer, 0);
    }
}

static void set_end(struct stream *stream, enum transfer_end end, const char *cause)
{
    int64_t now_ns = clock_monotonic_ns();
    stream->end = end;
    stream->cause = cause;
    stream->ended = end == TRANSFER_COMPLETE ? stream->connection->wire.arrival
                                             : (struct arrival){now_ns, now_ns};
}

void stream_end(struct stream *stream, enum transfer_end end, const char *cause)
{
    struct http2 *pool = stream->connection->pool;
    set_end(stream, end, cause);
    leave_connection(stream);
    post(pool, stream);
}

void stream_try_again(struct stream *stream)
{
    struct http2 *pool = stream->connection->pool;
    stream->tries_again = true;
    leave_connection(stream);
    post(pool, stream);
}

void stream_refused(struct stream *stream)
{
    if (++stream->refusals < MAX_REFUSALS) {
        stream_try_again(stream);
    } else {
        stream_end(stream, TRANSFER_BROKEN,
                   "the server refused the HTTP/2 stream " TEXT_OF(MAX_REFUSALS) " times");
    }
}

static struct origin *origin_at(struct http2 *pool, size_t index)
{
    if (!array_reserve(&pool->origins, &pool->origin_capacity, index + 1, sizeof(void *))) {
        return NULL;
    }
    if (!pool->origins[index]) {
        pool->origins[index] = calloc(1, sizeof(struct origin));
        if (pool->origins[index]) {
            pool->origins[index]->stream_limit = STREAMS_PER_CONNECTION;
        }
    }
    return pool->origins[index];
}

/* One that is open, else one that is opening, else a new one. NULL if memory runs out. */
static struct http2_connection *connection_for(struct http2 *pool, const struct route *route)
{
    struct origin *origin = origin_at(pool, route->origin);
    if (!origin) {
        return NULL;
    }
    struct http2_connection *opening = NULL;
    for (struct http2_connection *each = pool->new_connections ? NULL : origin->connections; each;
         each = each->next) {
        if (!each->retired && each->streams.count < each->stream_limit) {
            if (each->open) {
                return each;
            }
            opening = each;
        }
    }
    return opening ? opening : http2_connection_new(pool, origin, route);
}

/* False if memory runs out. */
static bool place(struct http2 *pool, struct stream *stream)
{
    struct http2_connection *connection = connection_for(pool, stream->route);
    if (!connection) {
        return false;
    }
    stream->connection = connection;
    list_append(&connection->streams, stream);
    if (connection->open) {
        if (!session_submit(stream)) {
            stream_end(stream, TRANSFER_CLIENT_LIMIT, outcome_shortage_cause(ENOMEM));
        }
        http2_connection_settle(connection);
    }
    return true;
}

bool http2_start(struct http2 *http2, struct transfer *transfer, const struct http_request *request,
                 const struct route *route)
{
    struct stream *stream = malloc(sizeof *stream);
    if (stream) {
        *stream = (struct stream){.transfer = transfer,
                                  .request = *request,
                                  .route = route,
                                  .began_ns = clock_monotonic_ns()};
        stream->request.body = request_body(request);
    }
    if (stream && !place(http2, stream)) {
        free(stream);
        stream = NULL;
    }
    transfer->handle = stream;
    return stream != NULL;
}

void http2_cancel(struct http2 *http2, struct transfer *transfer)
{
    struct stream *stream = transfer->handle;
    if (!stream) {
        return;
    }
    transfer->handle = NULL;
    struct http2_connection *connection = stream->connection;
    if (connection) {
        /* A connection that has died without a word shows only as requests that are given up. */
        connection->retired |=
            !connection->open || connection->wire.arrival.read_ns < stream->began_ns;
        leave_connection(stream);
        http2_connection_settle(connection);
    } else {
        list_remove(&http2->news, stream);
    }
    free(stream);
}

static void place_again(struct http2 *pool, struct stream *stream)
{
    stream->transfer->resent |= stream->written;
    *stream = (struct stream){
        .transfer = stream->transfer,
        .request = stream->request,
        .route = stream->route,
        .refusals = stream->refusals,
        /* One that never left is still waiting for its first connection. */
        .began_ns = stream->written ? clock_monotonic_ns() : stream->began_ns,
    };
    if (!place(pool, stream)) {
        set_end(stream, TRANSFER_CLIENT_LIMIT, outcome_shortage_cause(ENOMEM));
        post(pool, stream);
    }
}

void pool_deliver(struct http2 *pool)
{
    /* What the callbacks post waits a turn, so that instant failures cannot starve the loop. */
    loop_cancel(pool->loop, &pool->news_timer);
    for (size_t left = pool->news.count; left > 0 && pool->news.first; left--) {
        struct stream *stream = pool->news.first;
        list_remove(&pool->news, stream);
        if (stream->tries_again) {
            place_again(pool, stream);
            continue;
        }
        struct stream ended = *stream;
        free(stream);
        ended.transfer->handle = NULL;
        ended.transfer->on_end(ended.transfer, ended.end, ended.cause, ended.ended);
    }
}

static void on_news_due(struct timer *timer)
{
    pool_deliver(CONTAINER_OF(timer, struct http2, news_timer));
}

struct http2 *http2_new(struct loop *loop, struct dialer dialer, struct tls_setup *tls,
                        bool new_connections)
{
    struct http2 *pool = malloc(sizeof *pool);
    if (pool) {
        *pool = (struct http2){
            .loop = loop,
            .dialer = dialer,
            .tls = tls,
            .new_connections = new_connections,
            .news_timer.on_due = on_news_due,
        };
        wall_offset_refresh(&pool->wall_offset);
    }
    return pool;
}

static void destroy_origin(struct origin *origin)
{
    while (origin->connections) {
        struct http2_connection *connection = origin->connections;
        for (struct stream *stream = connection->streams.first, *next; stream; stream = next) {
            next = stream->next;
            leave_connection(stream);
            free(stream);
        }
        http2_connection_close(connection);
    }
    SSL_SESSION_free(origin->tls_session);
    free(origin);
}

void http2_destroy(struct http2 **http2)
{
    struct http2 *pool = *http2;
    if (!pool) {
        return;
    }
    for (size_t i = 0; i < pool->origin_capacity; i++) {
        if (pool->origins[i]) {
            destroy_origin(pool->origins[i]);
        }
    }
    for (struct stream *stream = pool->news.first, *next; stream; stream = next) {
        next = stream->next;
        free(stream);
    }
    loop_cancel(pool->loop, &pool->news_timer);
    SSL_CTX_free(pool->tls_context);
    buffer_free(&pool->frames);
    free(pool->fields);
    free(pool->origins);
    free(pool);
    *http2 = NULL;
}
