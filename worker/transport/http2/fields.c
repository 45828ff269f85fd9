#include <stdio.h>

#include "worker/transport/http2/pool.h"
#include "worker/transport/request_parts.h"

/* The four pseudo-headers, and our four. */
#define EXTRA_FIELDS 8
#define AUTHORITY_INDEX 2

struct fields {
    nghttp2_nv *all;
    size_t count;
};

static nghttp2_nv field(struct span name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name.data, (uint8_t *)value, name.size, strlen(value), 0};
}

/* HTTP/2 forbids those that are about a connection, and the length must be the true one. */
static bool is_left_out(struct span name)
{
    static const char *const names[] = {"connection", "keep-alive",        "proxy-connection", "te",
                                        "upgrade",    "transfer-encoding", "content-length"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (span_is_in_any_case(name, names[i])) {
            return true;
        }
    }
    return false;
}

static void add_line(struct fields *fields, const char *line)
{
    struct span name = {line, strcspn(line, ":")};
    const char *value = line + name.size + (line[name.size] == ':');
    value += strspn(value, " \t");
    if (span_is_in_any_case(name, "host")) {
        fields->all[AUTHORITY_INDEX] = field(span_of(":authority"), value);
    } else if (!is_left_out(name)) {
        fields->all[fields->count++] = field(name, value);
    }
}

static void add_unless_given(struct fields *fields, const char *name, const char *value)
{
    for (size_t i = 0; i < fields->count; i++) {
        if (span_is_in_any_case((struct span){(char *)fields->all[i].name, fields->all[i].namelen},
                                name)) {
            return;
        }
    }
    fields->all[fields->count++] = field(span_of(name), value);
}

size_t fields_of(struct http2 *pool, const struct stream *stream,
                 char length_text[LENGTH_TEXT_BYTES])
{
    const struct http_request *request = &stream->request;
    const struct route *route = stream->route;
    size_t given = 0;
    for (size_t cursor = 0; request_next_header(request, &cursor);) {
        given++;
    }
    if (!array_reserve(&pool->fields, &pool->field_capacity, given + EXTRA_FIELDS,
                       sizeof *pool->fields)) {
        return 0;
    }
    struct fields fields = {pool->fields, 0};
    add_unless_given(&fields, ":method", http_request_method(request));
    add_unless_given(&fields, ":scheme", route->tls ? "https" : "http");
    add_unless_given(&fields, ":authority", route->authority);
    add_unless_given(&fields, ":path", request->path ? request->path : route->path);
    size_t cursor = 0;
    for (const char *line; (line = request_next_header(request, &cursor));) {
        add_line(&fields, line);
    }
    /* The same as over HTTP/1.1. */
    add_unless_given(&fields, "user-agent", REQUEST_USER_AGENT);
    add_unless_given(&fields, "accept", "*/*");
    if (*route->authorization) {
        add_unless_given(&fields, "authorization", route->authorization);
    }
    if (request->body.data) {
        snprintf(length_text, LENGTH_TEXT_BYTES, "%zu", request->body.size);
        add_unless_given(&fields, "content-length", length_text);
    }
    return fields.count;
}
