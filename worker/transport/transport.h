#ifndef TRANSPORT_H
#define TRANSPORT_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/span.h"
#include "common/base/text.h"

/* Carries HTTP requests: start one, get its bytes with their arrival time, learn how it ended.
 * It has no deadlines of its own; the owner of a transfer cancels it. */

/* Both on the loop's clock. Without a kernel stamp they are equal. */
struct arrival {
    int64_t arrived_ns; /* never before the bytes were there, never after read_ns */
    int64_t read_ns;
};

enum transfer_end {
    TRANSFER_COMPLETE,      /* a whole response, of any status */
    TRANSFER_NOT_CONNECTED, /* route, refusal or proxy */
    TRANSFER_NAME_UNKNOWN,  /* of the server or the proxy */
    TRANSFER_TLS_FAILED,    /* a handshake, or either side's certificate */
    TRANSFER_BROKEN,        /* the connection ended early, or the reply was not HTTP */
    TRANSFER_CLIENT_LIMIT,  /* this machine ran out of descriptors, ports or memory */
};

/* How to reach servers. All zero is HTTP/1.1 with keep-alive, the system's certificates and the
 * environment's proxy. */
struct transport_settings {
    const char *ca_pem; /* these three are the contents of files */
    const char *client_cert_pem;
    const char *client_key_pem;
    const char *proxy;
    bool insecure;
    bool http2;
    bool only_libcurl;    /* also for what could go without it */
    bool new_connections; /* one for each request */
};

/* Everything is borrowed until the transfer ends. */
struct http_request {
    const char *url;    /* one of a few, since the transport remembers each */
    const char *path;   /* NULL, or what follows a `url` that has none, with the query */
    const char *method; /* NULL for a POST, or without a body a GET */
    /* Each "Name: value". The list may be NULL, and must stay unchanged while the transport lives.
     */
    const struct text_list *headers;
    struct span own_headers; /* more, for this request alone, each ended by a NUL */
    struct span body;        /* none if data is NULL */
};

static inline const char *http_request_method(const struct http_request *request)
{
    return request->method ? request->method : request->body.data ? "POST" : "GET";
}

/* Lives in its owner, which sets the callbacks. on_bytes and on_end are never called from inside
 * start or cancel. */
struct transfer {
    /* Optional: a header of the final response, trimmed. It may come from inside start, and may
     * neither start nor cancel a transfer. */
    void (*on_header)(struct transfer *transfer, struct span name, struct span value);

    /* A piece of the body. May neither start nor cancel a transfer; returns false to abandon this
     * one, which then ends as TRANSFER_BROKEN. */
    bool (*on_bytes)(struct transfer *transfer, struct span bytes, struct arrival arrival);

    /* Once, unless cancelled. May start and cancel transfers, this one again too, or free it.
     * `cause` is a short phrase without times or addresses that vary, so equal faults group. It
     * is static, and empty for TRANSFER_COMPLETE. */
    void (*on_end)(struct transfer *transfer, enum transfer_end end, const char *cause,
                   struct arrival arrival);

    /* The owner's, and optional: the memory that on_bytes works on. With thousands of streams it
     * has left the cache, and can come back while the kernel does the read. */
    struct span workplace;

    /* The owner's. While it is set, a worker that falls behind serves this transfer first: bytes
     * that wait too long take the arrival time of the next ones. */
    bool urgent;

    /* The transport's, reset by start and valid from the first callback on. */
    int status;         /* 0 without a response */
    int64_t head_ns;    /* when its headers had arrived, if there is a status */
    int64_t connect_ns; /* name lookup, TCP and TLS; -1 if it reused a connection, or got none */
    bool resent;        /* the server had just closed an idle connection, so it went on a new one */
    bool is_direct;     /* http1/ carries it, and not libcurl */
    void *handle;
};

struct transport {
    /* Once, before the first start. Copies what it keeps. The error names the flag at fault. */
    bool (*configure)(struct transport *transport, const struct transport_settings *settings,
                      struct error *error);

    /* Begins to send before it returns, if a connection stands. False only if memory runs out. */
    bool (*start)(struct transport *transport, struct transfer *transfer,
                  const struct http_request *request);

    /* Closes its connection, or over HTTP/2 its stream. Harmless on a transfer that has ended or,
     * zeroed, never began. */
    void (*cancel)(struct transport *transport, struct transfer *transfer);

    /* Cancels what is left, without touching those transfers. */
    void (*destroy)(struct transport *transport);
};

#endif
