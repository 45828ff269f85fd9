#ifndef HTTP1_REQUEST_HEAD_H
#define HTTP1_REQUEST_HEAD_H

#include "common/base/buffer.h"
#include "worker/transport/route.h"
#include "worker/transport/transport.h"

/* Appends the head that libcurl would send. False for a request that only libcurl knows how to
 * send: one whose path it would rewrite, or whose headers say how long its body is. */
bool http1_head_write(const struct http_request *request, const struct route *route, bool closes,
                      struct buffer *out);

#endif
