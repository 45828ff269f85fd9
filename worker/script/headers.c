#include "worker/script/headers.h"

#include <inttypes.h>

#include "worker/script/fields.h"

#define MAX_HEADER_BYTES (256 * 1024)

struct head {
    lua_State *thread;
    struct buffer *names; /* that are settled, each ended by a NUL */
    struct buffer *out;
};

static bool claim_name(const struct head *head, struct span name)
{
    for (size_t at = 0; at < head->names->size;) {
        struct span other = span_of(head->names->data + at);
        if (span_is_in_any_case(name, other.data)) {
            return false;
        }
        at += other.size + 1;
    }
    buffer_append(head->names, name.data, name.size);
    buffer_append(head->names, "", 1);
    return true;
}

static void add(const struct head *head, struct span name, struct span value)
{
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '\r' || value.data[i] == '\n' || value.data[i] == '\0') {
            vm_raise(head->thread, "the header %.*s may not hold a line break or a NUL",
                     (int)name.size, name.data);
        }
    }
    if (claim_name(head, name)) {
        buffer_append(head->out, name.data, name.size);
        buffer_append_text(head->out, ": ");
        buffer_append(head->out, value.data, value.size);
        buffer_append(head->out, "", 1);
    }
    if (head->out->size + head->names->size > MAX_HEADER_BYTES) {
        vm_raise(head->thread, "a request may have up to %d KB of headers", MAX_HEADER_BYTES >> 10);
    }
}

/* A value of false keeps a header out. */
static void add_table(const struct head *head, const char *key)
{
    lua_State *thread = head->thread;
    if (lua_getfield(thread, REQUEST_INDEX, key) != LUA_TTABLE) {
        lua_pop(thread, 1);
        return;
    }
    for (lua_pushnil(thread); lua_next(thread, -2); lua_pop(thread, 1)) {
        struct span name = vm_span(thread, -2);
        struct span value = {0};
        if (!text_is_http_token(name)) {
            vm_raise(thread, "headers go by names of letters, digits and dashes, as in "
                             "{[\"X-Team\"] = \"a\"}");
        }
        if (lua_isstring(thread, -1)) {
            value.data = lua_tolstring(thread, -1, &value.size);
            add(head, name, value);
        } else if (lua_toboolean(thread, -1)) {
            vm_raise(thread, "the header %s must be a string, or false to leave it out", name.data);
        } else {
            claim_name(head, name);
        }
    }
    lua_pop(thread, 1);
}

static void add_text(const struct head *head, const char *name, const char *key)
{
    struct span value = request_text(head->thread, key);
    if (value.data) {
        add(head, span_of(name), value);
    }
}

static void add_the_runs(const struct head *head, const struct credentials *credentials)
{
    for (size_t i = credentials->first_given; i < credentials->headers.count; i++) {
        const char *line = credentials->headers.items[i];
        size_t settled = head->names->size;
        if (claim_name(head, (struct span){line, strcspn(line, ":")})) {
            buffer_append(head->out, line, strlen(line) + 1);
        }
        /* The run may give one name several times. */
        head->names->size = settled;
    }
    for (size_t i = credentials->first_given; i < credentials->headers.count; i++) {
        const char *line = credentials->headers.items[i];
        claim_name(head, (struct span){line, strcspn(line, ":")});
    }
}

void headers_write(lua_State *thread, const struct script_user *user, bool is_home,
                   struct buffer *out)
{
    const struct request_maker *maker = user->users->client->maker;
    struct head head = {thread, &vm_of(thread)->scratch, out};
    buffer_clear(head.names);
    buffer_clear(out);
    add_table(&head, "headers");
    add_table(&head, "user_headers");
    add_text(&head, "Cookie", "cookie");
    if (is_home) {
        add_the_runs(&head, maker->credentials);
    }
    add_text(&head, "Content-Type", "content_type");
    if (maker->plan->request_id_prefix && claim_name(&head, span_of("X-Request-Id"))) {
        buffer_printf(out, "X-Request-Id: %s%" PRId64 "-%" PRId64, maker->plan->request_id_prefix,
                      user->task.index, user->requests + 1);
        buffer_append(out, "", 1);
    }
    out->failed |= head.names->failed;
}
