#include "worker/transport/http1/request_head.h"

#include "worker/transport/request_parts.h"

/* Headers of ours that one of the user's replaces. */
enum {
    GIVES_HOST = 1 << 0,
    GIVES_AUTHORIZATION = 1 << 1,
    GIVES_AGENT = 1 << 2,
    GIVES_ACCEPT = 1 << 3,
    GIVES_CONNECTION = 1 << 4,
    GIVES_FRAMING = 1 << 5,
};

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
    static const struct {
        const char *name;
        unsigned gives;
    } known[] = {
        {"host", GIVES_HOST},
        {"authorization", GIVES_AUTHORIZATION},
        {"user-agent", GIVES_AGENT},
        {"accept", GIVES_ACCEPT},
        {"connection", GIVES_CONNECTION},
        {"content-length", GIVES_FRAMING},
        {"transfer-encoding", GIVES_FRAMING},
        {"expect", GIVES_FRAMING},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (span_is_in_any_case(name, known[i].name)) {
            return known[i].gives;
        }
    }
    return 0;
}

static unsigned what_is_given(const struct http_request *request)
{
    unsigned given = 0;
    size_t cursor = 0;
    for (const char *line; (line = request_next_header(request, &cursor));) {
        given |= what_it_gives((struct span){line, strcspn(line, ":")});
    }
    return given;
}

static void write_line(const char *lead, struct span rest, struct buffer *out)
{
    buffer_append_text(out, lead);
    buffer_append(out, rest.data, rest.size);
    buffer_append(out, "\r\n", 2);
}

static void write_given(const struct http_request *request, struct buffer *out)
{
    size_t cursor = 0;
    for (const char *line; (line = request_next_header(request, &cursor));) {
        write_line("", span_trim(span_of(line), ASCII_SPACES), out);
    }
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
    unsigned given = what_is_given(request);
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
    buffer_append_text(out, given & GIVES_AGENT ? "" : "User-Agent: " REQUEST_USER_AGENT "\r\n");
    buffer_append_text(out, given & GIVES_ACCEPT ? "" : "Accept: */*\r\n");
    write_given(request, out);
    buffer_append_text(out, closes && !(given & GIVES_CONNECTION) ? "Connection: close\r\n" : "");
    if (request_body(request).data) {
        write_length(request->body.size, out);
    }
    buffer_append_text(out, "\r\n");
    return true;
}
