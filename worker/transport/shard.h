#ifndef SHARD_H
#define SHARD_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include <curl/curl.h>

#include "common/base/buffer.h"
#include "common/base/loop.h"
#include "worker/transport/curl_settings.h"
#include "worker/transport/outcome.h"
#include "worker/transport/receive_stamp.h"
#include "worker/transport/resend.h"
#include "worker/transport/tls_setup.h"
#include "worker/transport/transport.h"

/* The inside of the HTTP transport, and its use of libcurl. libcurl's cost per read grows with the
 * size of a multi handle, so transfers are spread over many small ones: the shards. */

#define SLOTS_PER_SHARD 64

/* One try at sending a request. */
struct attempt {
    int64_t began_ns;
    int64_t sent_ns;
    int64_t noticed_late_ns; /* how long the end of its connection went unseen, if known */
    int local_port;
    int limit_errno;   /* a shortage on this machine */
    int connect_errno; /* any other reason for a failed connect */
    CURLcode result;
    enum resend_verdict resend;
    uint64_t body_bytes; /* that libcurl has decoded */
    bool opened_socket;
    bool to_proxy; /* that socket was for certain not to the server */
    bool sent;     /* connected, and at least begun to send */
    bool uploaded;
    bool replied;
    bool headers_complete;
    bool chunked;
    bool retry_refused; /* libcurl wanted to send it again */
    bool abandoned;
    bool ended;
};

/* An easy handle, and the transfer that is using it. */
struct slot {
    struct shard *shard;
    struct transfer *transfer; /* NULL while free */
    CURL *easy;
    struct receive_stamp stamp;
    struct arrival arrival; /* of the latest bytes, or of the end */
    struct attempt attempt;
    const struct route *route;
    struct buffer held; /* read inside a start, where no callback may run */
    struct http_request request;
    struct own_headers own_headers;
    struct socket_watch *socket; /* NULL unless libcurl is waiting on one */
    struct watch dead_socket;    /* while the verdict is RESEND_IF_RESET */
    struct timer reset_deadline;
    struct slot *next_free, *next_news;
    bool is_dial;
    bool in_multi;
    bool has_news;
    char error_text[CURL_ERROR_SIZE]; /* the only place where libcurl tells of TLS alerts */
};

struct shard {
    struct http_transport *owner;
    CURLM *multi;
    struct timer timer;
    struct shard *next;
    struct slot slots[SLOTS_PER_SHARD];
};

/* One for each descriptor number that libcurl has used. */
struct socket_watch {
    struct watch watch;
    struct shard *shard;
    struct slot *slot; /* NULL while idle, or being shut down */
    uint32_t epoll_events;
    struct slot *opener; /* the rest is for explaining a failed connect */
    struct sockaddr_in6 ipv6_peer;
};

struct http_transport {
    struct transport transport;
    struct loop *loop;
    struct curl_settings *settings;
    struct routes routes;
    struct tls_setup tls;
    struct http1 *http1; /* if set, it carries the requests that it can */
    struct http2 *http2; /* if set, it carries them all */
    struct wall_offset wall_offset;
    bool starting;
    struct slot *first_news, *last_news; /* slots with held bytes or an end to deliver */
    struct timer news_timer;
    /* Free slots. A warm one left a connection in its shard, and is kept for that origin. */
    struct slot *cold_slots;
    struct slot **warm_slots;
    size_t origin_capacity;
    struct shard *shards;
    struct socket_watch **sockets; /* by descriptor */
    size_t socket_capacity;
};

/* shard.c: a multi handle on the loop. */

/* Hands the slot's prepared handle to libcurl, and sends what can go. False if memory runs out. */
bool shard_launch(struct slot *slot);

/* Takes it back, which closes the connection unless the response was complete. */
void shard_withdraw(struct slot *slot);

void shard_close(struct shard *shard);

/* NULL if memory runs out. */
struct socket_watch *shard_socket(struct shard *shard, int fd);

/* connection.c: opening and closing sockets, and what can be learned then. */

bool connection_set_callbacks(struct slot *slot);
void connection_stop_waiting(struct slot *slot);

/* A descriptor of its own for the connection that a dial has made, or -1 with errno. */
int connection_take_over(const struct slot *slot);

/* response.c: headers and body. */

bool response_set_callbacks(struct slot *slot);
void response_deliver_held(struct slot *slot);
void response_end(struct slot *slot, CURLcode result);

/* http_transport.c */

void news_post(struct slot *slot);

/* Calls the owners of transfers. Not from inside libcurl, start or cancel. */
void news_deliver(struct http_transport *owner);

#endif
