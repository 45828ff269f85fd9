/* A script's plain HTTP requests. */
#include "worker/script/fields.h"
#include "worker/script/places.h"
#include "worker/script/runtime.h"

#define MAX_PATH_BYTES (64 * 1024)

/* As a browser does it: what is escaped already stays so. */
static void append_path(struct buffer *out, struct span path)
{
    size_t copied = 0;
    size_t at = 0;
    for (; at < path.size && path.data[at] != '#'; at++) {
        unsigned char byte = (unsigned char)path.data[at];
        if (byte <= ' ' || byte > '~') {
            buffer_append(out, path.data + copied, at - copied);
            buffer_printf(out, "%%%02X", byte);
            copied = at + 1;
        }
    }
    buffer_append(out, path.data + copied, at - copied);
}

static size_t target_of(const struct script_user *user)
{
    return workload_target(user->users->script->plan, user->task.index);
}

/* Writes the path. A redirect's is whole already. */
static const struct place *resolve(lua_State *thread, const struct script_user *user,
                                   struct buffer *path)
{
    struct span url = request_text_or_empty(thread, "url");
    const struct place *place = places_target(user->users->places, target_of(user));
    bool is_relative = url.size == 0 || url.data[0] == '/' || url.data[0] == '?';
    struct error error;
    size_t path_at = is_relative ? 0 : places_origin_size(url.data);
    if (url.size > MAX_PATH_BYTES) {
        vm_raise(thread, "a URL may have up to %d KB", MAX_PATH_BYTES >> 10);
    }
    if (!is_relative && !strstr(url.data, "://")) {
        vm_raise(thread, "a path must begin with /, and a whole URL with http:// or https://");
    }
    if (!is_relative && !(place = places_find(user->users->places, url.data, &error))) {
        vm_raise(thread, "%s", error.message);
    }
    bool follows_host = is_relative && request_number(thread, "redirects", 0, INT32_MAX) == 0;
    buffer_clear(path);
    buffer_append_text(path, follows_host ? place->prefix : "");
    buffer_append_text(path, path->size == 0 && url.data[path_at] != '/' ? "/" : "");
    append_path(path, (struct span){url.data + path_at, url.size - path_at});
    if (follows_host && place->query[0] != '\0') {
        buffer_printf(path, "%c%s", strchr(buffer_text(path), '?') ? '&' : '?', place->query);
    }
    return place;
}

static void read_accepted(lua_State *thread, struct reply_terms *terms)
{
    size_t count =
        lua_getfield(thread, REQUEST_INDEX, "accept") == LUA_TTABLE ? lua_rawlen(thread, -1) : 0;
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(thread, -1, (lua_Integer)i + 1);
        lua_Integer status = lua_tointeger(thread, -1);
        if (i == REPLY_MAX_ACCEPTED_STATUSES || status < 100 || status > 999) {
            vm_raise(thread, "accept takes up to %d statuses, as in {404, 409}",
                     REPLY_MAX_ACCEPTED_STATUSES);
        }
        terms->accepted_statuses[i] = (int16_t)status;
        lua_pop(thread, 1);
    }
    lua_pop(thread, 1);
}

static int describe(lua_State *thread, int status, lua_KContext context)
{
    (void)status;
    (void)context;
    reply_set_text(thread, "text", buffer_span(&calls_describe(thread)->call.record.reply.body));
    return 0;
}

static int send_plain(lua_State *thread)
{
    struct script_user *user = strand_about_to_wait(thread, "a request")->user;
    struct script_call *call = calls_next(thread, user->users);
    struct span method = request_text(thread, "method");
    struct span body = request_text(thread, "body");
    if (!text_is_http_token(method) || method.size >= sizeof call->method) {
        vm_raise(thread, "a method is one word, such as GET");
    }
    memcpy(call->method, method.data, method.size + 1);
    const struct place *place = resolve(thread, user, &call->place);
    bool goes_without_saying = place->is_home && user->users->script->plan->urls.count == 1;
    struct call_order order = {
        /* The request's table keeps the body alive for as long as the coroutine waits. */
        .request = {.url = place->origin,
                    .path = buffer_text(&call->place),
                    .method = call->method,
                    .body = request_plain_body(call->method, body.data ? &body : NULL)},
        .is_made = true,
        .terms = {.api = &plain_api, .work = WORK_HTTP, .keeps_body = true, .output.choices = 1},
        .booking = {.recorder = user->users->client->recorder},
        .facts = {.target = goes_without_saying ? NULL : place->shown},
    };
    read_accepted(thread, &order.terms);
    return calls_send(thread, &order, place->is_home, describe);
}

/* Where the request would go: its server, its path, and whether -H names that server. */
static int locate(lua_State *thread)
{
    struct buffer *path = &vm_of(thread)->scratch;
    const struct place *place = resolve(thread, strand_running(thread, "a request")->user, path);
    lua_pushstring(thread, place->shown);
    vm_push_scratch(thread);
    lua_pushboolean(thread, place->is_home);
    return 3;
}

const luaL_Reg plain_functions[] = {{"send_plain", send_plain}, {"locate", locate}, {NULL, NULL}};
