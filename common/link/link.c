#include "common/link/link.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <sodium.h>
#include <zmq.h>

#include "common/base/clock.h"
#include "common/link/doorman.h"
#include "common/link/endpoint.h"
#include "common/link/inbox.h"
#include "common/link/link_keys.h"

#define QUEUED_MESSAGES 256 /* for each peer and direction */
#define BACKLOG 4096
#define CURVE_OVERHEAD_BYTES 64
#define REDIAL_NS (100 * NS_PER_MS)
/* Each dial looks the name up again, and a thousand workers may wait for hours. */
#define SLOWEST_REDIAL_NS NS_PER_S
#define ZEROMQ_RECONNECT_MS (24 * 3600 * 1000) /* in effect never; see dial */
#define CONNECT_TIMEOUT_MS 5000

/* The kernel watches over the connection, not ZeroMQ, so a paused process keeps its own. */
#define KEEPALIVE_INTERVAL_S 5
#define DEAD_AFTER_MS 20000

#define MONITOR_ENDPOINT "inproc://monitor"
#define HANDSHAKE_FAILURES                                                        \
    (ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | \
     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
#define CONNECTION_ENDS (ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED)
#define DIALING_EVENTS (ZMQ_EVENT_HANDSHAKE_SUCCEEDED | CONNECTION_ENDS)

struct link {
    struct loop *loop;
    link_handler *handler;
    void *context;
    bool listens;
    void *zmq_context;
    struct inbox messages;
    struct inbox monitor;
    struct doorman doorman;
    struct endpoint endpoint;
    struct timer redial;
    int64_t dialing_since_ns;
    bool connected; /* the latest dial succeeded, though it may have ended since */
    bool owns_socket_file;
    int64_t port;
    int64_t refused_messages;
    int64_t failed_handshakes;
};

static void on_message(struct inbox *inbox, const struct span *frames, size_t count)
{
    struct link *link = CONTAINER_OF(inbox, struct link, messages);
    if (count != (link->listens ? 2 : 1) || frames[count - 1].size > LINK_MAX_MESSAGE_BYTES ||
        (link->listens && frames[0].size > LINK_MAX_PEER_BYTES)) {
        link->refused_messages++;
        return;
    }
    link->connected = true; /* The monitor's word of it may come later. */
    link->handler(link->context, link->listens ? frames[0] : span_of(""), frames[count - 1]);
}

/* A worker dials each connection itself. ZeroMQ's reconnecting gives up for good after a protocol
 * error, tries a name in only one address family, and either keeps stale messages for the next
 * connection or, with ZMQ_IMMEDIATE, discards the master's last ones unread. */
static bool dial(struct link *link)
{
    link->connected = false;
    inbox_look_again(&link->messages);
    return inbox_set(&link->messages, ZMQ_IPV6, link->endpoint.ipv6) &&
           zmq_connect(link->messages.socket, link->endpoint.text) == 0;
}

static void redial_soon(struct link *link)
{
    int64_t now_ns = loop_now_ns(link->loop);
    link->dialing_since_ns = link->connected ? now_ns : link->dialing_since_ns;
    int64_t pause_ns = max_i64((now_ns - link->dialing_since_ns) / 20, REDIAL_NS);
    loop_arm(link->loop, &link->redial, now_ns + min_i64(pause_ns, SLOWEST_REDIAL_NS));
}

static void on_redial(struct timer *timer)
{
    struct link *link = CONTAINER_OF(timer, struct link, redial);
    if (inbox_has_message(&link->messages)) {
        inbox_look_again(&link->messages);
        redial_soon(link);
        return;
    }
    /* Fails if ZeroMQ has dropped the endpoint already. */
    (void)zmq_disconnect(link->messages.socket, link->endpoint.text);
    if (link->endpoint.is_name && !link->connected) {
        link->endpoint.ipv6 = !link->endpoint.ipv6;
    }
    if (!dial(link)) {
        redial_soon(link);
    }
}

static void on_event(struct inbox *inbox, const struct span *frames, size_t count)
{
    struct link *link = CONTAINER_OF(inbox, struct link, monitor);
    uint16_t event = 0;
    if (count > 0 && frames[0].size >= sizeof event) {
        memcpy(&event, frames[0].data, sizeof event);
    }
    if (event & HANDSHAKE_FAILURES) {
        link->failed_handshakes++;
    } else if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        link->connected = true;
    } else if (event & CONNECTION_ENDS) {
        redial_soon(link);
    }
}

static bool can_send(const struct link *link)
{
    return link->listens || (link->connected && !link->redial.armed);
}

static bool set_bytes(struct link *link, int option, const void *data, size_t size)
{
    return zmq_setsockopt(link->messages.socket, option, data, size) == 0;
}

static bool open_sockets(struct link *link)
{
    struct inbox *messages = &link->messages;
    int64_t max_frame_bytes = LINK_MAX_MESSAGE_BYTES + CURVE_OVERHEAD_BYTES;
    int events = HANDSHAKE_FAILURES | (link->listens ? 0 : DIALING_EVENTS);
    link->zmq_context = zmq_ctx_new();
    return link->zmq_context &&
           inbox_open(messages, link->loop, link->zmq_context,
                      link->listens ? ZMQ_ROUTER : ZMQ_DEALER) &&
           set_bytes(link, ZMQ_MAXMSGSIZE, &max_frame_bytes, sizeof max_frame_bytes) &&
           inbox_set(messages, ZMQ_SNDHWM, QUEUED_MESSAGES) &&
           inbox_set(messages, ZMQ_RCVHWM, QUEUED_MESSAGES) &&
           inbox_set(messages, ZMQ_TCP_KEEPALIVE, 1) &&
           inbox_set(messages, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_INTERVAL_S) &&
           inbox_set(messages, ZMQ_TCP_KEEPALIVE_INTVL, KEEPALIVE_INTERVAL_S) &&
           inbox_set(messages, ZMQ_TCP_MAXRT, DEAD_AFTER_MS) &&
           zmq_socket_monitor(messages->socket, MONITOR_ENDPOINT, events) == 0 &&
           inbox_open(&link->monitor, link->loop, link->zmq_context, ZMQ_PAIR) &&
           /* Unbounded, as a full monitor would block ZeroMQ's own thread. */
           inbox_set(&link->monitor, ZMQ_RCVHWM, 0) &&
           zmq_connect(link->monitor.socket, MONITOR_ENDPOINT) == 0;
}

static bool setup_failed(struct error *error)
{
    return error_set(error, "cannot set up ZeroMQ: %s", zmq_strerror(zmq_errno()));
}

static bool use_keys(struct link *link, const struct link_keys *keys)
{
    if (link->listens) {
        return doorman_open(&link->doorman, link->loop, link->zmq_context,
                            keys->worker.public_key) &&
               set_bytes(link, ZMQ_ZAP_DOMAIN, "throng", strlen("throng")) &&
               inbox_set(&link->messages, ZMQ_CURVE_SERVER, 1) &&
               set_bytes(link, ZMQ_CURVE_SECRETKEY, keys->master.secret_key, LINK_KEY_BYTES);
    }
    return set_bytes(link, ZMQ_CURVE_SERVERKEY, keys->master.public_key, LINK_KEY_BYTES) &&
           set_bytes(link, ZMQ_CURVE_PUBLICKEY, keys->worker.public_key, LINK_KEY_BYTES) &&
           set_bytes(link, ZMQ_CURVE_SECRETKEY, keys->worker.secret_key, LINK_KEY_BYTES);
}

static bool use_secret(struct link *link, const char *secret, struct error *error)
{
    if (!zmq_has("curve")) {
        return error_set(error, "this libzmq cannot encrypt; install one built with CURVE");
    }
    struct link_keys keys;
    bool ready =
        link_keys_derive(secret, &keys, error) && (use_keys(link, &keys) || setup_failed(error));
    sodium_memzero(&keys, sizeof keys);
    return ready;
}

static bool start_listening(struct link *link, const struct link_address *address,
                            struct error *error)
{
    /* Handover lets a worker's new connection replace a dead one that has not timed out yet. */
    if (!inbox_set(&link->messages, ZMQ_ROUTER_HANDOVER, 1) ||
        !inbox_set(&link->messages, ZMQ_BACKLOG, BACKLOG) ||
        !inbox_set(&link->messages, ZMQ_IPV6, link->endpoint.ipv6)) {
        return setup_failed(error);
    }
    if (zmq_bind(link->messages.socket, link->endpoint.text) != 0) {
        return endpoint_explain_bind(address, zmq_errno(), error);
    }
    link->owns_socket_file = span_starts_with(span_of(link->endpoint.text), LINK_IPC_PREFIX) &&
                             link->endpoint.text[strlen(LINK_IPC_PREFIX)] != '@';
    char bound[sizeof link->endpoint.text];
    size_t size = sizeof bound;
    if (zmq_getsockopt(link->messages.socket, ZMQ_LAST_ENDPOINT, bound, &size) != 0) {
        return setup_failed(error);
    }
    if (span_starts_with(span_of(bound), "tcp:")) {
        link->port = strtol(strrchr(bound, ':') + 1, NULL, 10);
    }
    return true;
}

static bool start_connecting(struct link *link, struct error *error)
{
    uint8_t routing_id[16];
    if (getentropy(routing_id, sizeof routing_id) != 0) {
        return error_from_errno(error, "cannot get random bytes");
    }
    routing_id[0] |= 1; /* Those that start with 0 are ZeroMQ's. */
    return (set_bytes(link, ZMQ_ROUTING_ID, routing_id, sizeof routing_id) &&
            inbox_set(&link->messages, ZMQ_RECONNECT_IVL, ZEROMQ_RECONNECT_MS) &&
            inbox_set(&link->messages, ZMQ_CONNECT_TIMEOUT, CONNECT_TIMEOUT_MS) && dial(link)) ||
           setup_failed(error);
}

static struct link *open_link(struct link wanted, const struct link_address *address,
                              struct error *error)
{
    if (!(wanted.listens ? endpoint_for_listening(address, &wanted.endpoint, error)
                         : endpoint_for_connecting(address, &wanted.endpoint, error))) {
        return NULL;
    }
    struct link *link = malloc(sizeof *link);
    if (!link) {
        error_out_of_memory(error);
        return NULL;
    }
    *link = wanted;
    link->messages.on_message = on_message;
    link->monitor.on_message = on_event;
    link->redial.on_due = on_redial;
    link->dialing_since_ns = loop_now_ns(link->loop);
    bool ready =
        (open_sockets(link) || setup_failed(error)) &&
        (!link_address_has_secret(address) || use_secret(link, address->secret, error)) &&
        (link->listens ? start_listening(link, address, error) : start_connecting(link, error));
    if (!ready) {
        link_close(&link, 0);
    }
    return link;
}

struct link *link_listen(struct loop *loop, const struct link_address *address,
                         link_handler *handler, void *context, struct error *error)
{
    struct link wanted = {.loop = loop, .handler = handler, .context = context, .listens = true};
    return open_link(wanted, address, error);
}

struct link *link_connect(struct loop *loop, const struct link_address *address,
                          link_handler *handler, void *context, struct error *error)
{
    struct link wanted = {.loop = loop, .handler = handler, .context = context};
    return open_link(wanted, address, error);
}

static bool send_frame(struct link *link, struct span frame, int flags)
{
    int result;
    do {
        result = zmq_send(link->messages.socket, frame.size > 0 ? frame.data : "", frame.size,
                          flags | ZMQ_DONTWAIT);
    } while (result < 0 && zmq_errno() == EINTR);
    return result >= 0;
}

void link_send(struct link *link, struct span peer, struct span message)
{
    /* The other end would hang up on an oversized message. */
    if (can_send(link) && message.size <= LINK_MAX_MESSAGE_BYTES &&
        (!link->listens || send_frame(link, peer, ZMQ_SNDMORE))) {
        (void)send_frame(link, message, 0);
    }
    inbox_look_again(&link->messages);
}

int64_t link_port(const struct link *link)
{
    return link->port;
}

int64_t link_refused_messages(const struct link *link)
{
    return link->refused_messages;
}

int64_t link_failed_handshakes(const struct link *link)
{
    return link->failed_handshakes;
}

void link_close(struct link **link, int64_t linger_ns)
{
    struct link *closing = *link;
    if (!closing) {
        return;
    }
    linger_ns = can_send(closing) ? linger_ns : 0;
    loop_cancel(closing->loop, &closing->redial);
    if (closing->messages.socket) {
        /* If these fail, queued messages are lost, which the link never rules out. */
        int linger_ms = (int)min_i64(divide_up(max_i64(linger_ns, 0), NS_PER_MS), INT_MAX);
        (void)inbox_set(&closing->messages, ZMQ_LINGER, linger_ms);
        (void)zmq_socket_monitor(closing->messages.socket, NULL, 0);
    }
    inbox_close(&closing->messages);
    inbox_close(&closing->monitor);
    inbox_close(&closing->doorman.inbox);
    while (closing->zmq_context && zmq_ctx_term(closing->zmq_context) != 0 &&
           zmq_errno() == EINTR) {
    }
    if (closing->owns_socket_file) {
        (void)unlink(closing->endpoint.text + strlen(LINK_IPC_PREFIX));
    }
    free(closing);
    *link = NULL;
}
