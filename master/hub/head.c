#include "master/hub/head.h"

#include <ctype.h>
#include <strings.h>

#include "common/base/text.h"

#define MOST_DIGITS 18

struct hub_head hub_head_empty(void)
{
    return (struct hub_head){.linked_bytes = -1, .content_bytes = -1, .range_start = -1};
}

/* The number that `text` starts with, or -1. */
static int64_t number_in(struct span text)
{
    int64_t number = 0;
    size_t size = 0;
    for (; size < text.size && isdigit((unsigned char)text.data[size]); size++) {
        if (size == MOST_DIGITS) {
            return -1;
        }
        number = number * 10 + (text.data[size] - '0');
    }
    return size > 0 ? number : -1;
}

static void keep_name(char *out, size_t capacity, struct span name)
{
    out[0] = '\0';
    if (name.size < capacity && !memchr(name.data, '/', name.size)) {
        memcpy(out, name.data, name.size);
        out[name.size] = '\0';
        if (!hub_stays_inside(out)) {
            out[0] = '\0';
        }
    }
}

static void keep_etag(char *out, struct span value)
{
    value = span_after(value, span_starts_with(value, "W/") ? 2 : 0);
    keep_name(out, HUB_ETAG_CAPACITY, span_trim(value, "\""));
}

static void start_response(struct hub_head *head, struct span line)
{
    struct hub_head next = hub_head_empty();
    memcpy(next.commit, head->commit, sizeof next.commit);
    memcpy(next.linked_etag, head->linked_etag, sizeof next.linked_etag);
    next.linked_bytes = head->linked_bytes;
    const char *space = memchr(line.data, ' ', line.size);
    int64_t status = space ? number_in(span_after(line, (size_t)(space + 1 - line.data))) : -1;
    next.status = status >= 100 && status <= 999 ? (int)status : 0;
    next.marks_its_end = !span_starts_with(line, "HTTP/1");
    *head = next;
}

static bool is_header(struct span line, const char *name, struct span *value)
{
    size_t size = strlen(name);
    if (line.size <= size || line.data[size] != ':' || strncasecmp(line.data, name, size) != 0) {
        return false;
    }
    *value = span_trim(span_after(line, size + 1), " \t\r\n");
    return true;
}

void hub_head_take_line(struct hub_head *head, struct span line, struct span token)
{
    struct span value;
    if (span_starts_with(line, "HTTP/")) {
        start_response(head, line);
    } else if (is_header(line, "X-Repo-Commit", &value) && !head->commit[0]) {
        keep_name(head->commit, sizeof head->commit, value);
        if (!hub_is_commit(head->commit)) {
            head->commit[0] = '\0';
        }
    } else if (is_header(line, "X-Linked-Etag", &value) && !head->linked_etag[0]) {
        keep_etag(head->linked_etag, value);
    } else if (is_header(line, "X-Linked-Size", &value) && head->linked_bytes < 0) {
        head->linked_bytes = number_in(value);
    } else if (is_header(line, "ETag", &value)) {
        keep_etag(head->etag, value);
    } else if (is_header(line, "Content-Length", &value)) {
        head->content_bytes = number_in(value);
        head->marks_its_end |= head->content_bytes >= 0;
    } else if (is_header(line, "Transfer-Encoding", &value)) {
        head->marks_its_end = true;
    } else if (is_header(line, "Content-Range", &value) && span_starts_with(value, "bytes ")) {
        head->range_start = number_in(span_after(value, strlen("bytes ")));
    } else if (is_header(line, "X-Error-Code", &value)) {
        keep_name(head->error_code, sizeof head->error_code, value);
    } else if (is_header(line, "X-Error-Message", &value) &&
               (token.size == 0 || !memmem(value.data, value.size, token.data, token.size))) {
        text_sanitize(head->error_message, sizeof head->error_message, value);
    }
}

const char *hub_head_etag(const struct hub_head *head)
{
    return head->linked_etag[0] ? head->linked_etag : head->etag;
}

int64_t hub_head_file_bytes(const struct hub_head *head)
{
    return head->linked_bytes >= 0 ? head->linked_bytes
           : head->status == 200   ? head->content_bytes
                                   : -1;
}
