#include "worker/transport/http1/request_head.h"

#include "common/version.h"
#include "worker/transport/header_line.h"

/* Headers of ours that one of the user's replaces. */
enum {
    GIVES_HOST = 1 << 0,
    GIVES_AUTHORIZATION = 1 << 1,
    GIVES_AGENT = 1 << 2,
    GIVES_ACCEPT = 1 << 3,
    GIVES_CONNECTION = 1 << 4,
    GIVES_FRAMING = 1 << 5,
};

bool http1_is_head_request(const struct http_request *request)
{
    return request->method && strcmp(request->method, "HEAD") == 0;
}

struct span http1_body(const struct http_request *request)
{
    return request->body.data && !http1_is_head_request(request) ? request->body : (struct span){0};
}

static bool goes_as_it_is(const char *path)
{
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (*at <= ' ' || *at >= 0x7F || *at == '#' || (*at == '/' && at[1] == '.')) {
            return false;
        }
    }
    return *path == '/';
}

static unsigned what_it_gives(struct span name)
{
    return header_is(name, "host")            ? GIVES_HOST
           : header_is(name, "authorization") ? GIVES_AUTHORIZATION
           : header_is(name, "user-agent")    ? GIVES_AGENT
           : header_is(name, "accept")        ? GIVES_ACCEPT
           : header_is(name, "connection")    ? GIVES_CONNECTION
           : header_is(name, "content-length") || header_is(name, "transfer-encoding") ||
                   header_is(name, "expect")
               ? GIVES_FRAMING
               : 0;
}

static void write_line(const char *lead, struct span rest, struct buffer *out)
{
    buffer_append_text(out, lead);
    buffer_append(out, rest.data, rest.size);
    buffer_append(out, "\r\n", 2);
}

/* With `out` NULL it only looks. */
static unsigned pass_header(const char *line, struct buffer *out)
{
    struct span name = {line, strcspn(line, ":")};
    if (out) {
        write_line("", header_trim(span_of(line)), out);
    }
    return out ? 0 : what_it_gives(name);
}

static unsigned pass_headers(const struct http_request *request, struct buffer *out)
{
    unsigned given = 0;
    struct span own = request->own_headers;
    for (size_t at = 0; at < own.size; at += strlen(own.data + at) + 1) {
        given |= pass_header(own.data + at, out);
    }
    for (size_t i = 0; request->headers && i < request->headers->count; i++) {
        given |= pass_header(request->headers->items[i], out);
    }
    return given;
}

/* printf would be a large part of the head's cost. */
static void write_length(size_t length, struct buffer *out)
{
    char digits[24];
    char *first = digits + sizeof digits;
    do {
        *--first = (char)('0' + length % 10);
        length /= 10;
    } while (length > 0);
    write_line("Content-Length: ", (struct span){first, (size_t)(digits + sizeof digits - first)},
               out);
}

bool http1_head_write(const struct http_request *request, const struct route *route, bool closes,
                      struct buffer *out)
{
    const char *path = request->path ? request->path : route->path;
    unsigned given = pass_headers(request, NULL);
    if ((given & GIVES_FRAMING) || !goes_as_it_is(path)) {
        return false;
    }
    buffer_append_text(out, http_request_method(request));
    buffer_append_text(out, " ");
    write_line(path, span_of(" HTTP/1.1"), out);
    if (!(given & GIVES_HOST)) {
        write_line("Host: ", span_of(route->authority), out);
    }
    if (!(given & GIVES_AUTHORIZATION) && *route->authorization) {
        write_line("Authorization: ", span_of(route->authorization), out);
    }
    buffer_append_text(out, given & GIVES_AGENT ? "" : "User-Agent: throng/" THRONG_VERSION "\r\n");
    buffer_append_text(out, given & GIVES_ACCEPT ? "" : "Accept: */*\r\n");
    pass_headers(request, out);
    buffer_append_text(out, closes && !(given & GIVES_CONNECTION) ? "Connection: close\r\n" : "");
    if (http1_body(request).data) {
        write_length(request->body.size, out);
    }
    buffer_append_text(out, "\r\n");
    return true;
}
