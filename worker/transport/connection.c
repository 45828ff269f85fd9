#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "worker/transport/shard.h"

static void note_connect_error(struct attempt *attempt, int number)
{
    if (number == EMFILE || number == ENFILE || number == ENOBUFS || number == ENOMEM ||
        number == EADDRNOTAVAIL) {
        attempt->limit_errno = number;
    } else if (number != 0 && attempt->connect_errno != ECONNREFUSED) {
        /* Of a host's several addresses, one that refused says the most. */
        attempt->connect_errno = number;
    }
}

/* By itself libcurl would repeat a request whenever a reused connection dies with no reply. It is
 * stopped here or in on_connected, and the transport decides. */
static bool refuse_retry(struct attempt *attempt)
{
    attempt->retry_refused = attempt->sent;
    return attempt->sent;
}

static bool leads_to_proxy(const struct slot *slot, const struct curl_sockaddr *peer)
{
    in_port_t port; /* in the same place for IPv4 and IPv6 */
    memcpy(&port, (const char *)&peer->addr + offsetof(struct sockaddr_in, sin_port), sizeof port);
    return slot->route->proxied &&
           (slot->shard->owner->routes.proxy || ntohs(port) != slot->route->port);
}

static curl_socket_t on_open(void *context, curlsocktype purpose, struct curl_sockaddr *peer)
{
    (void)purpose;
    struct slot *slot = context;
    if (refuse_retry(&slot->attempt)) {
        return CURL_SOCKET_BAD;
    }
    int fd = socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
    if (fd < 0) {
        note_connect_error(&slot->attempt, errno);
        return CURL_SOCKET_BAD;
    }
    struct socket_watch *watch = shard_socket(slot->shard, fd);
    if (!watch) {
        close(fd);
        note_connect_error(&slot->attempt, ENOMEM);
        return CURL_SOCKET_BAD;
    }
    watch->opener = slot;
    watch->ipv6_peer.sin6_family = AF_UNSPEC;
    if (peer->family == AF_INET6 && peer->addrlen == sizeof watch->ipv6_peer) {
        /* The address runs on past the end of the struct that libcurl declares. */
        memcpy(&watch->ipv6_peer, (char *)peer + offsetof(struct curl_sockaddr, addr),
               sizeof watch->ipv6_peer);
    }
    slot->attempt.opened_socket = true;
    slot->attempt.to_proxy = leads_to_proxy(slot, peer);
    receive_stamp_enable(fd);
    return fd;
}

static int on_connected(void *context, char *peer_address, char *local_address, int peer_port,
                        int local_port)
{
    (void)peer_address;
    (void)local_address;
    (void)peer_port;
    struct slot *slot = context;
    struct attempt *attempt = &slot->attempt;
    if (!slot->transfer || refuse_retry(attempt)) {
        return CURL_PREREQFUNC_ABORT;
    }
    attempt->sent = true;
    attempt->sent_ns = clock_monotonic_ns();
    attempt->local_port = local_port;
    attempt->limit_errno = 0;
    if (attempt->opened_socket) {
        slot->transfer->connect_ns = attempt->sent_ns - attempt->began_ns;
        curl_settings_note_connect(slot->shard->owner->settings, true);
    }
    return CURL_PREREQFUNC_OK;
}

/* Connecting a datagram socket picks a source address, and sends nothing. */
static bool has_source_address(const struct sockaddr_in6 *peer)
{
    int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return false;
    }
    bool found = connect(fd, (const struct sockaddr *)peer, sizeof *peer) == 0;
    close(fd);
    return found;
}

/* libcurl remembers only the last error, but any of a host's addresses may have the telling one. */
static void explain_failed_connect(const struct socket_watch *watch)
{
    struct slot *slot = watch->opener;
    long number = 0;
    if (!slot || !slot->transfer || slot->attempt.sent || !slot->attempt.opened_socket ||
        curl_easy_getinfo(slot->easy, CURLINFO_OS_ERRNO, &number) != CURLE_OK) {
        return;
    }
    /* The error for "no free port" is also that for "IPv6 is switched off". */
    if (number == EADDRNOTAVAIL && watch->ipv6_peer.sin6_family == AF_INET6 &&
        !has_source_address(&watch->ipv6_peer)) {
        number = ENETUNREACH;
    }
    note_connect_error(&slot->attempt, (int)number);
}

/* The slot that is waiting for a reply on this reused connection, if any. Goes by the port, since
 * the connection may end before libcurl has told us which descriptor the request is on. */
static struct slot *find_unanswered(struct shard *shard, int fd)
{
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
    } local = {.ipv6 = {0}};
    socklen_t size = sizeof local;
    if (getsockname(fd, &local.any, &size) != 0) {
        return NULL;
    }
    int port = ntohs(local.any.sa_family == AF_INET6 ? local.ipv6.sin6_port : local.ipv4.sin_port);
    for (struct slot *slot = shard->slots; slot < shard->slots + SLOTS_PER_SHARD; slot++) {
        const struct attempt *attempt = &slot->attempt;
        if (slot->transfer && attempt->sent && attempt->local_port == port &&
            !attempt->opened_socket && !attempt->replied && !attempt->ended) {
            return slot;
        }
    }
    return NULL;
}

static enum resend_verdict judge(const struct slot *slot, int fd)
{
    int64_t after_ns = clock_monotonic_ns() - slot->attempt.noticed_late_ns - slot->attempt.sent_ns;
    return resend_decide(fd, after_ns, slot->route->tls);
}

void connection_stop_waiting(struct slot *slot)
{
    struct loop *loop = slot->shard->owner->loop;
    if (slot->dead_socket.registered) {
        loop_cancel(loop, &slot->reset_deadline);
        loop_unwatch(loop, &slot->dead_socket);
        close(slot->dead_socket.fd);
    }
}

static void settle_verdict(struct slot *slot)
{
    slot->attempt.resend = judge(slot, slot->dead_socket.fd) == RESEND_YES ? RESEND_YES : RESEND_NO;
    connection_stop_waiting(slot);
    news_post(slot);
    news_deliver(slot->shard->owner);
}

static void on_reset(struct watch *watch, uint32_t epoll_events)
{
    (void)epoll_events;
    settle_verdict(CONTAINER_OF(watch, struct slot, dead_socket));
}

static void on_reset_deadline(struct timer *timer)
{
    settle_verdict(CONTAINER_OF(timer, struct slot, reset_deadline));
}

static bool wait_for_reset(struct slot *slot, int fd)
{
    struct loop *loop = slot->shard->owner->loop;
    slot->dead_socket = (struct watch){.fd = fd, .on_ready = on_reset};
    if (!loop_watch(loop, &slot->dead_socket, 0)) {
        return false;
    }
    slot->reset_deadline.on_due = on_reset_deadline;
    loop_arm(loop, &slot->reset_deadline, loop_now_ns(loop) + RESEND_WAIT_NS);
    return true;
}

static int on_close(void *context, curl_socket_t fd)
{
    struct shard *shard = context;
    struct socket_watch *watch = shard_socket(shard, fd);
    if (watch) {
        loop_unwatch(shard->owner->loop, &watch->watch);
        explain_failed_connect(watch);
        watch->opener = NULL;
    }
    struct slot *slot = find_unanswered(shard, fd);
    if (slot) {
        slot->attempt.local_port = -1;
        slot->attempt.resend = judge(slot, fd);
        if (slot->attempt.resend == RESEND_IF_RESET) {
            if (wait_for_reset(slot, fd)) {
                return 0;
            }
            slot->attempt.resend = RESEND_NO;
        }
    }
    return close(fd) != 0;
}

int connection_take_over(const struct slot *slot)
{
    curl_socket_t fd = CURL_SOCKET_BAD;
    if (curl_easy_getinfo(slot->easy, CURLINFO_ACTIVESOCKET, &fd) != CURLE_OK) {
        errno = EBADF;
        return -1;
    }
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static CURLcode on_tls_context(CURL *easy, void *tls_context, void *context)
{
    (void)easy;
    struct http_transport *owner = context;
    /* A dial's only TLS is to a proxy, and that cannot be handed over with the socket. */
    if (owner->http2) {
        return CURLE_NOT_BUILT_IN;
    }
    return tls_setup_apply(&owner->tls, tls_context) ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

bool connection_set_callbacks(struct slot *slot)
{
    CURL *easy = slot->easy;
    struct http_transport *owner = slot->shard->owner;
    if (curl_settings_share_openssl(owner->settings) &&
        (curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, on_tls_context) != CURLE_OK ||
         curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, owner) != CURLE_OK)) {
        return false;
    }
    /* A connection outlives its first transfer, so closing is the shard's business. */
    return curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open) == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, slot) == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected) == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_PREREQDATA, slot) == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, on_close) == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, slot->shard) == CURLE_OK;
}
