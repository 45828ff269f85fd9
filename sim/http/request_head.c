#include "sim/http/request_head.h"

#include "common/base/text.h"
#include <ctype.h>

struct parser {
    struct request_head *head;
    bool has_length;
};

static bool refuse(struct request_head *head, int status, const char *reason)
{
    head->refusal_status = status;
    head->refusal = reason;
    return false;
}

static bool parse_request_line(struct span line, struct request_head *head)
{
    struct span target;
    if (!span_split(&line, ' ', &head->method) || !span_split(&line, ' ', &target) ||
        !text_is_http_token(head->method) || target.size == 0 || !span_starts_with(line, "HTTP/")) {
        return refuse(head, 400, "The request line is not METHOD PATH HTTP/1.1.");
    }
    head->is_http_1_0 = span_is(line, "HTTP/1.0");
    if (!head->is_http_1_0 && !span_is(line, "HTTP/1.1")) {
        return refuse(head, 505, "Only HTTP/1.1 and HTTP/1.0 are served.");
    }
    head->keep_alive = !head->is_http_1_0;
    span_split(&target, '?', &head->path);
    return true;
}

static bool parse_length(struct parser *parser, struct span value)
{
    struct request_head *head = parser->head;
    size_t size = 0;
    size_t digits = 0;
    for (; digits < value.size && isdigit((unsigned char)value.data[digits]); digits++) {
        size = size * 10 + (size_t)(value.data[digits] - '0');
        if (size > REQUEST_BODY_MAX_BYTES) {
            return refuse(head, 413, "The body is over the limit of 16 MiB.");
        }
    }
    if (digits == 0 || digits < value.size || (parser->has_length && size != head->body_size)) {
        return refuse(head, 400, "Content-Length is not one whole number.");
    }
    parser->has_length = true;
    head->body_size = size;
    return true;
}

static bool parse_header(struct parser *parser, struct span line)
{
    struct request_head *head = parser->head;
    struct span name;
    struct span part;
    if (!span_split(&line, ':', &name) || !text_is_http_token(name)) {
        return refuse(head, 400, "A header is not NAME: VALUE.");
    }
    struct span value = span_trim(line, " \t");
    if (span_is_in_any_case(name, "content-length")) {
        return parse_length(parser, value);
    }
    if (span_is_in_any_case(name, "transfer-encoding")) {
        return refuse(head, 411, "Send the body with Content-Length, not Transfer-Encoding.");
    }
    if (span_is_in_any_case(name, "expect")) {
        head->expects_continue = !head->is_http_1_0 && span_is_in_any_case(value, "100-continue");
    } else if (span_is_in_any_case(name, "authorization")) {
        if (span_split(&value, ' ', &part) && span_is_in_any_case(part, "bearer")) {
            head->bearer_token = span_trim(value, " \t");
        }
    } else if (span_is_in_any_case(name, "content-type")) {
        head->content_type = value;
    } else if (span_is_in_any_case(name, "x-request-id")) {
        head->request_id = value;
    } else if (span_is_in_any_case(name, "connection")) {
        while (value.size > 0) {
            span_split(&value, ',', &part);
            head->keep_alive =
                head->keep_alive && !span_is_in_any_case(span_trim(part, " \t"), "close");
        }
    }
    return true;
}

enum request_head_result request_head_parse(struct span bytes, struct request_head *head)
{
    *head = (struct request_head){
        .bearer_token = span_of(""), .content_type = span_of(""), .request_id = span_of("")};
    /* A TLS greeting may hold no line end, and its sender would wait for ever. */
    if (bytes.size > 0 && !isalpha((unsigned char)bytes.data[0]) &&
        !isspace((unsigned char)bytes.data[0])) {
        refuse(head, 400, "This is not plain HTTP. Use an http:// address.");
        return REQUEST_HEAD_REFUSED;
    }
    struct parser parser = {.head = head};
    bool at_limit = bytes.size >= REQUEST_HEAD_MAX_BYTES;
    struct span rest = {bytes.data, at_limit ? REQUEST_HEAD_MAX_BYTES : bytes.size};
    struct span line;
    while (span_split(&rest, '\n', &line)) {
        if (line.size > 0 && line.data[line.size - 1] == '\r') {
            line.size--;
        }
        bool begun = head->method.size > 0;
        if (line.size == 0 && begun) {
            head->size = (size_t)(rest.data - bytes.data);
            return REQUEST_HEAD_COMPLETE;
        }
        if (line.size > 0 &&
            !(begun ? parse_header(&parser, line) : parse_request_line(line, head))) {
            return REQUEST_HEAD_REFUSED;
        }
    }
    if (at_limit) {
        refuse(head, 431, "The headers are over the limit of 32 KiB.");
        return REQUEST_HEAD_REFUSED;
    }
    return REQUEST_HEAD_INCOMPLETE;
}
