#ifndef HTTP1_H
#define HTTP1_H

#include "common/base/loop.h"
#include "worker/transport/dial.h"

/* HTTP/1.1 without TLS or a proxy, on the socket itself. One recvmsg then gives both the bytes and
 * the kernel's stamp, and a stream holds no buffer. libcurl still looks up names, picks among their
 * addresses, and explains a failure to connect. */
struct http1;

/* NULL if memory runs out. */
struct http1 *http1_new(struct loop *loop, struct dialer dialer);
void http1_use_new_connections(struct http1 *http1);

enum http1_start {
    HTTP1_STARTED,
    HTTP1_NOT_OURS, /* only libcurl can send this one */
    HTTP1_OUT_OF_MEMORY,
};

/* These three are as a transport's. Destroy it before the dialer. */
enum http1_start http1_start(struct http1 *http1, struct transfer *transfer,
                             const struct http_request *request, const struct route *route);
void http1_cancel(struct transfer *transfer);
void http1_destroy(struct http1 **http1);

#endif
