#ifndef REQUEST_PARTS_H
#define REQUEST_PARTS_H

#include "common/version.h"
#include "worker/transport/transport.h"

/* What every way of sending takes from a request, so that all send the same. */

#define REQUEST_USER_AGENT "throng/" THRONG_VERSION

static inline bool request_is_head(const struct http_request *request)
{
    return request->method && strcmp(request->method, "HEAD") == 0;
}

/* There is none if its data is NULL. */
static inline struct span request_body(const struct http_request *request)
{
    return request->body.data && !request_is_head(request) ? request->body : (struct span){0};
}

/* Its own header lines, then the shared ones, then NULL. `*cursor` starts at 0. */
static inline const char *request_next_header(const struct http_request *request, size_t *cursor)
{
    struct span own = request->own_headers;
    if (*cursor < own.size) {
        const char *line = own.data + *cursor;
        *cursor += strlen(line) + 1;
        return line;
    }
    size_t shared = (*cursor)++ - own.size;
    return request->headers && shared < request->headers->count ? request->headers->items[shared]
                                                                : NULL;
}

#endif
