#include "worker/transport/shard.h"

#include <stdlib.h>
#include <sys/epoll.h>

#include "common/base/clock.h"
#include "common/base/util.h"

static struct slot *slot_of(CURL *easy)
{
    char *slot = NULL;
    return curl_easy_getinfo(easy, CURLINFO_PRIVATE, &slot) == CURLE_OK ? (void *)slot : NULL;
}

static void end_unfinished(struct shard *shard, CURLcode result)
{
    for (struct slot *slot = shard->slots; slot < shard->slots + SLOTS_PER_SHARD; slot++) {
        if (slot->in_multi) {
            response_end(slot, result);
        }
    }
}

static void act(struct shard *shard, curl_socket_t fd, int ready)
{
    int count;
    CURLMcode code = curl_multi_socket_action(shard->multi, fd, ready, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(shard->multi, &count));) {
        struct slot *slot = slot_of(message->easy_handle);
        if (slot && message->msg == CURLMSG_DONE) {
            response_end(slot, message->data.result);
        }
    }
    if (code != CURLM_OK) {
        end_unfinished(shard,
                       code == CURLM_OUT_OF_MEMORY ? CURLE_OUT_OF_MEMORY : CURLE_FAILED_INIT);
    }
}

static bool is_uploading(const struct slot *slot)
{
    return slot->attempt.sent && !slot->attempt.ended && slot->socket &&
           (slot->socket->epoll_events & EPOLLOUT);
}

static void notice_upload_end(struct slot *slot)
{
    if (!slot->attempt.uploaded && slot->attempt.sent && slot->socket &&
        slot->socket->epoll_events == EPOLLIN) {
        slot->attempt.uploaded = true;
        curl_settings_drop_upload_buffer(slot->shard->owner->settings, slot->easy);
    }
}

static void follow_urgency(const struct slot *slot)
{
    if (slot->socket && slot->transfer && slot->socket->watch.urgent != slot->transfer->urgent) {
        loop_set_urgent(slot->shard->owner->loop, &slot->socket->watch, slot->transfer->urgent);
    }
}

static void on_socket_ready(struct watch *watch, uint32_t epoll_events)
{
    struct socket_watch *socket = CONTAINER_OF(watch, struct socket_watch, watch);
    struct http_transport *owner = socket->shard->owner;
    struct slot *slot = socket->slot;
    int fd = socket->watch.fd;
    /* A peek could use up the socket's error, and a reset would then pass for an orderly end. */
    if (slot && slot->attempt.sent && (epoll_events & (EPOLLIN | EPOLLERR)) == EPOLLIN) {
        receive_stamp_peek(&slot->stamp, fd, !slot->route->tls && !slot->route->proxied);
    }
    if ((epoll_events & EPOLLERR) && slot && slot->route->tls) {
        slot->attempt.noticed_late_ns = resend_goodbye_age_ns(fd);
    }
    /* Not CURL_CSELECT_ERR: libcurl would give up without reading what came before the error. */
    uint32_t ready = epoll_events & (EPOLLERR | EPOLLHUP) ? socket->epoll_events : epoll_events;
    act(socket->shard, fd,
        (ready & EPOLLIN ? CURL_CSELECT_IN : 0) | (ready & EPOLLOUT ? CURL_CSELECT_OUT : 0));
    if (slot) {
        notice_upload_end(slot);
        receive_stamp_expire(&slot->stamp);
        follow_urgency(slot);
    }
    news_deliver(owner);
}

struct socket_watch *shard_socket(struct shard *shard, int fd)
{
    struct http_transport *owner = shard->owner;
    if (!array_reserve(&owner->sockets, &owner->socket_capacity, (size_t)fd + 1, sizeof(void *))) {
        return NULL;
    }
    if (!owner->sockets[fd]) {
        owner->sockets[fd] = calloc(1, sizeof(struct socket_watch));
    }
    struct socket_watch *socket = owner->sockets[fd];
    if (socket) {
        socket->watch.fd = fd;
        socket->watch.on_ready = on_socket_ready;
        socket->shard = shard;
    }
    return socket;
}

static bool watch_socket(struct loop *loop, struct socket_watch *socket, int what)
{
    socket->epoll_events =
        (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0);
    if (loop_watch(loop, &socket->watch, socket->epoll_events)) {
        return true;
    }
    /* libcurl may have closed the descriptor unannounced, and got the same number again. */
    loop_unwatch(loop, &socket->watch);
    return loop_watch(loop, &socket->watch, socket->epoll_events);
}

/* Never returns a failure, which would end every transfer of the shard. */
static int on_socket_wanted(CURL *easy, curl_socket_t fd, int what, void *context, void *unused)
{
    (void)unused;
    struct shard *shard = context;
    struct socket_watch *socket = shard_socket(shard, fd);
    if (socket && socket->slot) {
        if (socket->slot->socket == socket) {
            socket->slot->socket = NULL;
        }
        socket->slot = NULL;
    }
    if (what == CURL_POLL_REMOVE || what == CURL_POLL_NONE) {
        if (socket) {
            loop_unwatch(shard->owner->loop, &socket->watch);
        }
        return 0;
    }
    struct slot *slot = slot_of(easy);
    bool watched = socket && watch_socket(shard->owner->loop, socket, what);
    if (slot && slot->transfer && watched) {
        socket->slot = slot;
        slot->socket = socket;
        follow_urgency(slot);
    } else if (slot && slot->transfer) {
        response_end(slot, CURLE_OUT_OF_MEMORY);
    }
    return 0;
}

static int on_timer_wanted(CURLM *multi, long delay_ms, void *context)
{
    (void)multi;
    struct shard *shard = context;
    struct loop *loop = shard->owner->loop;
    loop_arm(loop, &shard->timer,
             delay_ms < 0 ? NEVER_NS : loop_now_ns(loop) + delay_ms * NS_PER_MS);
    return 0;
}

static void on_timer(struct timer *timer)
{
    struct shard *shard = CONTAINER_OF(timer, struct shard, timer);
    act(shard, CURL_SOCKET_TIMEOUT, 0);
    news_deliver(shard->owner);
}

static bool open_multi(struct shard *shard)
{
    CURLM *multi = curl_multi_init();
    if (!multi || curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket_wanted) != CURLM_OK ||
        curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, shard) != CURLM_OK ||
        curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer_wanted) != CURLM_OK ||
        curl_multi_setopt(multi, CURLMOPT_TIMERDATA, shard) != CURLM_OK ||
        curl_multi_setopt(multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING) != CURLM_OK ||
        curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)SLOTS_PER_SHARD) != CURLM_OK) {
        curl_multi_cleanup(multi);
        return false;
    }
    shard->multi = multi;
    shard->timer.on_due = on_timer;
    return true;
}

/* libcurl sends one buffer each time that it is called. */
static void send_until_full(struct slot *slot)
{
    curl_off_t before = -1;
    curl_off_t sent = 0;
    while (is_uploading(slot) &&
           curl_easy_getinfo(slot->easy, CURLINFO_SIZE_UPLOAD_T, &sent) == CURLE_OK &&
           sent > before) {
        before = sent;
        act(slot->shard, slot->socket->watch.fd, CURL_CSELECT_OUT);
    }
    notice_upload_end(slot);
}

bool shard_launch(struct slot *slot)
{
    struct shard *shard = slot->shard;
    if (!shard->multi && !open_multi(shard)) {
        slot->attempt.limit_errno = outcome_probe_descriptors();
        response_end(slot, CURLE_OUT_OF_MEMORY);
        return true;
    }
    if (curl_multi_add_handle(shard->multi, slot->easy) != CURLM_OK) {
        return false;
    }
    slot->in_multi = true;
    shard->owner->starting = true;
    loop_cancel(shard->owner->loop, &shard->timer);
    act(shard, CURL_SOCKET_TIMEOUT, 0);
    if (slot->attempt.opened_socket && !slot->attempt.sent && slot->socket &&
        slot->socket->epoll_events == EPOLLOUT) {
        /* A connect within the machine is complete already, but libcurl has not looked. */
        act(shard, slot->socket->watch.fd, 0);
    }
    send_until_full(slot);
    shard->owner->starting = false;
    return true;
}

void shard_withdraw(struct slot *slot)
{
    if (slot->in_multi) {
        /* Fails only for a bad handle, or inside a callback. */
        (void)curl_multi_remove_handle(slot->shard->multi, slot->easy);
        slot->in_multi = false;
    }
    if (slot->socket) {
        slot->socket->slot = NULL;
        slot->socket = NULL;
    }
}

void shard_close(struct shard *shard)
{
    curl_multi_cleanup(shard->multi);
    shard->multi = NULL;
    loop_cancel(shard->owner->loop, &shard->timer);
}
