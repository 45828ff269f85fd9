#ifndef HTTP1_LINE_H
#define HTTP1_LINE_H

#include <sys/queue.h>
#include <sys/socket.h>

#include "worker/transport/http1/http1.h"
#include "worker/transport/http1/response_parser.h"
#include "worker/transport/receive_stamp.h"

/* The inside of HTTP/1.1. A line is a connection, with the one request that is on it. */

#define HTTP1_READ_BYTES (64 * 1024)

enum line_state {
    LINE_DIALING,    /* by libcurl */
    LINE_CONNECTING, /* to the address that worked last */
    LINE_BUSY,
    LINE_IN_DOUBT, /* it ended without a reply; see RESEND_IF_RESET */
    LINE_IDLE,
};

struct line {
    /* First what each read touches. */
    struct watch watch; /* its descriptor is -1 without a socket */
    struct http1 *pool;
    struct transfer *transfer;
    struct span workplace; /* the transfer's */
    enum line_state state;
    bool has_reply;
    bool is_sending;
    bool is_reused;
    struct arrival arrival; /* of the latest bytes */
    struct receive_stamp stamp;
    struct response_parser parser;

    const struct route *route;
    struct http_request request;
    size_t sent_bytes; /* of head and body together */
    bool is_sent;
    int64_t began_ns;
    struct dial dial;
    struct timer doubt;
    LIST_ENTRY(line) place; /* among its server's idle ones, or the pool's others */
};

LIST_HEAD(line_list, line);

/* A host and port. */
struct server {
    struct line_list idle; /* the latest first */
    struct sockaddr_storage address;
    socklen_t address_size; /* 0 unless the address worked last time */
};

struct http1 {
    struct loop *loop;
    struct dialer dialer;
    bool new_connections;
    struct wall_offset wall_offset;
    struct server **servers;
    size_t server_capacity;
    struct line_list working;
    struct buffer head; /* of the request that is being sent */
    char room[HTTP1_READ_BYTES];
};

/* pool.c: which connection a request goes on. */

struct server *line_server(const struct line *line);

/* Frees the line or, if it `stays_open`, keeps it for the next request; then tells the owner, who
 * may do anything. */
void line_end(struct line *line, enum transfer_end end, const char *cause, bool stays_open);

void line_free(struct line *line);

/* opening.c. Those that return false have run out of memory. */

/* Gives it a new connection, and sends what can go. */
bool line_open(struct line *line);
bool line_go_on_connecting(struct line *line);
void line_close_socket(struct line *line);

/* exchange.c: one request and its response. */

/* Sends what can go of the request, whose head is in the pool. Returns the errno of a failure that
 * came before its first byte went, or 0. */
int line_send(struct line *line);

/* Writes that head again. */
bool line_rewrite_head(struct line *line);

/* Watches for what its state calls for. */
bool line_watch(struct line *line);

void line_on_ready(struct watch *watch, uint32_t epoll_events);

#endif
