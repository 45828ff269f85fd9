#include "worker/transport/http_transport.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "worker/transport/dial.h"
#include "worker/transport/http1/http1.h"
#include "worker/transport/http2/http2.h"
#include "worker/transport/shard.h"

static void push_free(struct slot **stack, struct slot *slot)
{
    slot->next_free = *stack;
    *stack = slot;
}

static bool add_shard(struct http_transport *owner)
{
    struct shard *shard = calloc(1, sizeof *shard);
    if (!shard) {
        return false;
    }
    shard->owner = owner;
    shard->next = owner->shards;
    owner->shards = shard;
    for (int i = SLOTS_PER_SHARD - 1; i >= 0; i--) {
        shard->slots[i].shard = shard;
        push_free(&owner->cold_slots, &shard->slots[i]);
    }
    return true;
}

static bool give_handle(struct slot *slot)
{
    slot->easy = curl_settings_new_handle(slot->shard->owner->settings);
    if (slot->easy && curl_easy_setopt(slot->easy, CURLOPT_PRIVATE, slot) == CURLE_OK &&
        curl_easy_setopt(slot->easy, CURLOPT_ERRORBUFFER, slot->error_text) == CURLE_OK &&
        connection_set_callbacks(slot) && response_set_callbacks(slot)) {
        return true;
    }
    curl_easy_cleanup(slot->easy);
    slot->easy = NULL;
    return false;
}

/* The slot freed last comes first, as its shard is sure to have an idle connection. */
static struct slot *take_slot(struct http_transport *owner, size_t origin)
{
    if (!array_reserve(&owner->warm_slots, &owner->origin_capacity, origin + 1, sizeof(void *)) ||
        (!owner->warm_slots[origin] && !owner->cold_slots && !add_shard(owner))) {
        return NULL;
    }
    struct slot **stack =
        owner->warm_slots[origin] ? &owner->warm_slots[origin] : &owner->cold_slots;
    struct slot *slot = *stack;
    if (!slot->easy && !give_handle(slot)) {
        return NULL;
    }
    *stack = slot->next_free;
    return slot;
}

static void release_slot(struct slot *slot)
{
    struct http_transport *owner = slot->shard->owner;
    bool warm = slot->attempt.ended && slot->attempt.result == CURLE_OK && !slot->is_dial;
    slot->transfer = NULL;
    shard_withdraw(slot);
    connection_stop_waiting(slot);
    buffer_free(&slot->held);
    push_free(warm ? &owner->warm_slots[slot->route->origin] : &owner->cold_slots, slot);
}

static bool begin_attempt(struct slot *slot)
{
    int64_t now_ns = clock_monotonic_ns();
    slot->attempt = (struct attempt){.began_ns = now_ns};
    slot->arrival = (struct arrival){now_ns, now_ns};
    slot->error_text[0] = '\0';
    receive_stamp_expire(&slot->stamp);
    return curl_settings_apply(slot->shard->owner->settings, slot->easy,
                               slot->is_dial ? NULL : &slot->request, slot->route,
                               slot->transfer->resent, &slot->own_headers) &&
           shard_launch(slot);
}

/* Without a request it is a dial. */
static bool start_slot(struct http_transport *owner, struct transfer *transfer,
                       const struct http_request *request, const struct route *route)
{
    struct slot *slot = take_slot(owner, route->origin);
    if (!slot) {
        return false;
    }
    slot->transfer = transfer;
    slot->is_dial = request == NULL;
    slot->request = request ? *request : (struct http_request){0};
    slot->route = route;
    if (!begin_attempt(slot)) {
        release_slot(slot);
        return false;
    }
    transfer->handle = slot;
    return true;
}

static void cancel_slot(struct transfer *transfer)
{
    struct slot *slot = transfer->handle;
    if (!slot) {
        return;
    }
    /* An address that swallows connects shows only as transfers that their owner gives up on. */
    if (!slot->attempt.sent) {
        curl_settings_note_connect(slot->shard->owner->settings, false);
    }
    transfer->handle = NULL;
    release_slot(slot);
}

static void resend(struct slot *slot)
{
    shard_withdraw(slot);
    slot->transfer->resent = true;
    if (!begin_attempt(slot)) {
        response_end(slot, CURLE_OUT_OF_MEMORY);
    }
}

static enum transfer_end finish_dial(const struct slot *slot, const char **cause)
{
    if (slot->attempt.result != CURLE_OK) {
        return outcome_of(slot, cause);
    }
    struct dial *dial = CONTAINER_OF(slot->transfer, struct dial, transfer);
    dial->fd = connection_take_over(slot);
    if (dial->fd >= 0) {
        *cause = "";
        return TRANSFER_COMPLETE;
    }
    *cause = errno == EBADF ? CAUSE_NO_REPLY : outcome_shortage_cause(errno);
    return errno == EBADF ? TRANSFER_NOT_CONNECTED : TRANSFER_CLIENT_LIMIT;
}

static void finish(struct slot *slot)
{
    struct transfer *transfer = slot->transfer;
    struct arrival arrival = slot->arrival;
    const char *cause;
    enum transfer_end end = slot->is_dial ? finish_dial(slot, &cause) : outcome_of(slot, &cause);
    if (end == TRANSFER_NOT_CONNECTED || end == TRANSFER_NAME_UNKNOWN ||
        end == TRANSFER_TLS_FAILED) {
        curl_settings_note_connect(slot->shard->owner->settings, false);
    }
    transfer->handle = NULL;
    release_slot(slot);
    transfer->on_end(transfer, end, cause, arrival);
}

/* The slot may have been cancelled, and even taken again, since it was posted. */
static void deliver_one(struct slot *slot)
{
    if (!slot->transfer) {
        return;
    }
    response_deliver_held(slot);
    if (!slot->attempt.ended || slot->attempt.resend == RESEND_IF_RESET) {
        return;
    }
    if (slot->attempt.resend == RESEND_YES && !slot->transfer->resent) {
        resend(slot);
    } else {
        finish(slot);
    }
}

void news_post(struct slot *slot)
{
    struct http_transport *owner = slot->shard->owner;
    if (slot->has_news) {
        return;
    }
    slot->has_news = true;
    slot->next_news = NULL;
    *(owner->last_news ? &owner->last_news->next_news : &owner->first_news) = slot;
    owner->last_news = slot;
    if (!owner->news_timer.armed) {
        loop_arm(owner->loop, &owner->news_timer, 0);
    }
}

void news_deliver(struct http_transport *owner)
{
    struct slot *slot = owner->first_news;
    if (!slot) {
        return;
    }
    /* What the callbacks post waits a turn, so that instant failures cannot starve the loop. */
    owner->first_news = owner->last_news = NULL;
    loop_cancel(owner->loop, &owner->news_timer);
    for (struct slot *next; slot; slot = next) {
        next = slot->next_news;
        slot->has_news = false;
        deliver_one(slot);
    }
}

static void on_news_due(struct timer *timer)
{
    news_deliver(CONTAINER_OF(timer, struct http_transport, news_timer));
}

static bool start(struct transport *transport, struct transfer *transfer,
                  const struct http_request *request)
{
    transfer->status = 0;
    transfer->connect_ns = -1;
    transfer->resent = false;
    transfer->handle = NULL;
    struct http_transport *owner = CONTAINER_OF(transport, struct http_transport, transport);
    const struct route *route = routes_find(&owner->routes, request->url);
    if (!route || owner->http2) {
        return route && http2_start(owner->http2, transfer, request, route);
    }
    enum http1_start outcome =
        owner->http1 ? http1_start(owner->http1, transfer, request, route) : HTTP1_NOT_OURS;
    transfer->is_direct = outcome != HTTP1_NOT_OURS;
    return transfer->is_direct ? outcome == HTTP1_STARTED
                               : start_slot(owner, transfer, request, route);
}

static void cancel(struct transport *transport, struct transfer *transfer)
{
    struct http_transport *owner = CONTAINER_OF(transport, struct http_transport, transport);
    if (owner->http2) {
        http2_cancel(owner->http2, transfer);
    } else if (transfer->handle) {
        (transfer->is_direct ? http1_cancel : cancel_slot)(transfer);
    }
}

static bool start_dial(void *context, struct dial *dial, const struct route *route)
{
    return start_slot(context, &dial->transfer, NULL, route);
}

static void cancel_dial(void *context, struct dial *dial)
{
    (void)context;
    cancel_slot(&dial->transfer);
}

static struct dialer dialer_of(struct http_transport *owner)
{
    return (struct dialer){start_dial, cancel_dial, owner};
}

static bool configure(struct transport *transport, const struct transport_settings *settings,
                      struct error *error)
{
    struct http_transport *owner = CONTAINER_OF(transport, struct http_transport, transport);
    if (!curl_settings_configure(owner->settings, settings, error) ||
        !tls_setup_configure(&owner->tls, settings, error)) {
        return false;
    }
    if (settings->proxy && !text_replace(&owner->routes.proxy, settings->proxy)) {
        return error_out_of_memory(error);
    }
    if (settings->only_libcurl || settings->http2) {
        http1_destroy(&owner->http1);
    } else if (settings->new_connections) {
        http1_use_new_connections(owner->http1);
    }
    if (settings->http2) {
        owner->http2 =
            http2_new(owner->loop, dialer_of(owner), &owner->tls, settings->new_connections);
    }
    return !settings->http2 || owner->http2 || error_out_of_memory(error);
}

static void destroy_shard(struct shard *shard)
{
    for (int i = 0; i < SLOTS_PER_SHARD; i++) {
        shard->slots[i].transfer = NULL;
    }
    for (int i = 0; i < SLOTS_PER_SHARD; i++) {
        release_slot(&shard->slots[i]);
    }
    shard_close(shard);
    for (int i = 0; i < SLOTS_PER_SHARD; i++) {
        curl_easy_cleanup(shard->slots[i].easy);
        own_headers_free(&shard->slots[i].own_headers);
    }
}

static void destroy(struct transport *transport)
{
    struct http_transport *owner = CONTAINER_OF(transport, struct http_transport, transport);
    http1_destroy(&owner->http1);
    http2_destroy(&owner->http2);
    for (struct shard *shard = owner->shards; shard; shard = shard->next) {
        destroy_shard(shard);
    }
    for (struct shard *shard = owner->shards, *next; shard; shard = next) {
        next = shard->next;
        free(shard);
    }
    for (size_t fd = 0; fd < owner->socket_capacity; fd++) {
        if (owner->sockets[fd]) {
            loop_unwatch(owner->loop, &owner->sockets[fd]->watch);
            free(owner->sockets[fd]);
        }
    }
    loop_cancel(owner->loop, &owner->news_timer);
    curl_settings_destroy(&owner->settings);
    routes_free(&owner->routes);
    tls_setup_free(&owner->tls);
    free(owner->warm_slots);
    free(owner->sockets);
    free(owner);
    curl_global_cleanup();
}

struct transport *http_transport_new(struct loop *loop, struct error *error)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) {
        error_set(error, "cannot start libcurl: %s", curl_easy_strerror(code));
        return NULL;
    }
    struct http_transport *owner = calloc(1, sizeof *owner);
    struct curl_settings *settings = owner ? curl_settings_new() : NULL;
    struct http1 *http1 = settings ? http1_new(loop, dialer_of(owner)) : NULL;
    if (!http1) {
        curl_settings_destroy(&settings);
        free(owner);
        curl_global_cleanup();
        error_out_of_memory(error);
        return NULL;
    }
    owner->transport = (struct transport){
        .configure = configure, .start = start, .cancel = cancel, .destroy = destroy};
    owner->loop = loop;
    owner->settings = settings;
    owner->http1 = http1;
    owner->news_timer.on_due = on_news_due;
    wall_offset_refresh(&owner->wall_offset);
    return &owner->transport;
}
