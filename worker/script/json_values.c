#include "worker/script/json_values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/json/quote.h"
#include "common/json/scanner.h"
#include "worker/script/guard.h"

/* The metatable that tells an empty list from an empty object. */
#define LIST_MARK "json.array"

static void write_number(lua_State *thread, int index, struct buffer *out)
{
    double value = lua_tonumber(thread, index);
    if (lua_isinteger(thread, index)) {
        buffer_printf(out, LUA_INTEGER_FMT, lua_tointeger(thread, index));
        return;
    }
    if (!isfinite(value)) {
        vm_raise(thread, "JSON has no infinity and no NaN");
    }
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    buffer_printf(out, strtod(text, NULL) == value ? "%.15g" : "%.17g", value);
}

static int compare_keys(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    int order = memcmp(a->data, b->data, a->size < b->size ? a->size : b->size);
    return order != 0 ? order : (a->size > b->size) - (a->size < b->size);
}

static bool is_marked_as_list(lua_State *thread, int table)
{
    if (!lua_getmetatable(thread, table)) {
        return false;
    }
    luaL_getmetatable(thread, LIST_MARK);
    bool is_marked = lua_rawequal(thread, -1, -2);
    lua_pop(thread, 2);
    return is_marked;
}

/* Returns how many members it has. */
static size_t survey(lua_State *thread, int table, bool *is_list)
{
    size_t count = 0;
    size_t names = 0;
    lua_Integer highest = 0;
    for (lua_pushnil(thread); lua_next(thread, table); lua_pop(thread, 1)) {
        bool is_place = lua_isinteger(thread, -2) && lua_tointeger(thread, -2) > 0;
        count++;
        names += lua_type(thread, -2) == LUA_TSTRING;
        highest = is_place ? max_i64(highest, lua_tointeger(thread, -2)) : highest;
        if (!is_place && lua_type(thread, -2) != LUA_TSTRING) {
            highest = -1;
            lua_pop(thread, 2);
            break;
        }
    }
    *is_list = count > 0 ? names == 0 : is_marked_as_list(thread, table);
    if (*is_list ? highest != (lua_Integer)count : names != count) {
        vm_raise(thread, "a table for JSON needs only names as keys, or only 1, 2, 3 without a "
                         "gap; json.null fills one");
    }
    return count;
}

/* NOLINTBEGIN(misc-no-recursion): both directions stop at SCANNER_MAX_DEPTH */

static void write_value(lua_State *thread, int depth, struct buffer *out);

/* Sorted, so that equal tables give equal requests, and so equal prompts, on every worker. */
static void write_members(lua_State *thread, int table, size_t count, int depth, struct buffer *out)
{
    struct span *keys = lua_newuserdatauv(thread, count * sizeof *keys, 0);
    size_t found = 0;
    /* Holds on to the keys, which a collection might take from a weak table. */
    lua_createtable(thread, (int)count, 0);
    for (lua_pushnil(thread); lua_next(thread, table);) {
        keys[found++] = vm_span(thread, -2);
        lua_copy(thread, -2, -1);
        lua_rawseti(thread, -3, (lua_Integer)found);
    }
    qsort(keys, found, sizeof *keys, compare_keys);
    for (size_t i = 0; i < found; i++) {
        buffer_append_text(out, i > 0 ? "," : "");
        quote_json(out, keys[i]);
        buffer_append_text(out, ":");
        lua_pushlstring(thread, keys[i].data, keys[i].size);
        lua_rawget(thread, table);
        write_value(thread, depth + 1, out);
    }
    lua_pop(thread, 2);
}

static void write_table(lua_State *thread, int depth, struct buffer *out)
{
    int table = lua_gettop(thread);
    if (depth >= SCANNER_MAX_DEPTH) {
        vm_raise(thread, "a table for JSON holds itself, or nests more than %d deep",
                 SCANNER_MAX_DEPTH);
    }
    luaL_checkstack(thread, LUA_MINSTACK, NULL);
    bool is_list;
    size_t count = survey(thread, table, &is_list);
    buffer_append_text(out, is_list ? "[" : "{");
    for (size_t i = 0; is_list && i < count; i++) {
        buffer_append_text(out, i > 0 ? "," : "");
        lua_rawgeti(thread, table, (lua_Integer)i + 1);
        write_value(thread, depth + 1, out);
    }
    if (!is_list) {
        write_members(thread, table, count, depth, out);
    }
    buffer_append_text(out, is_list ? "]" : "}");
}

/* Pops it. */
static void write_value(lua_State *thread, int depth, struct buffer *out)
{
    int type = lua_type(thread, -1);
    if (type == LUA_TNIL || type == LUA_TLIGHTUSERDATA) {
        buffer_append_text(out, "null");
    } else if (type == LUA_TBOOLEAN) {
        buffer_append_text(out, lua_toboolean(thread, -1) ? "true" : "false");
    } else if (type == LUA_TNUMBER) {
        write_number(thread, -1, out);
    } else if (type == LUA_TSTRING) {
        quote_json(out, vm_span(thread, -1));
    } else if (type == LUA_TTABLE) {
        write_table(thread, depth, out);
    } else {
        vm_raise(thread, "JSON cannot hold a %s", luaL_typename(thread, -1));
    }
    /* A small table that holds another many times over can take minutes. */
    if (guard_is_overdue()) {
        vm_raise(thread, "interrupted");
    }
    if (out->size > JSON_VALUES_MAX_BYTES || out->failed) {
        vm_raise(thread, "JSON of more than %d MB", JSON_VALUES_MAX_BYTES >> 20);
    }
    lua_pop(thread, 1);
}

static void push_text(lua_State *thread, struct span raw)
{
    if (!memchr(raw.data, '\\', raw.size)) {
        lua_pushlstring(thread, raw.data, raw.size);
        return;
    }
    buffer_clear(&vm_of(thread)->scratch);
    scanner_unescape(raw, &vm_of(thread)->scratch);
    vm_push_scratch(thread);
}

static void push_number(lua_State *thread, struct scanner *scanner)
{
    struct scanner again = *scanner;
    double real = 0;
    int64_t whole = 0;
    scanner->failed |= !scanner_read_real(scanner, &real);
    if (real == floor(real) && scanner_read_integer(&again, &whole)) {
        lua_pushinteger(thread, whole);
    } else {
        lua_pushnumber(thread, real);
    }
}

static void push_value(lua_State *thread, struct scanner *scanner);

static void push_list(lua_State *thread, struct scanner *scanner)
{
    lua_Integer count = 0;
    lua_newtable(thread);
    for (bool is_open = scanner_enter_array(scanner); is_open && scanner_next_element(scanner);) {
        push_value(thread, scanner);
        lua_rawseti(thread, -2, ++count);
    }
    if (count == 0) {
        luaL_setmetatable(thread, LIST_MARK);
    }
}

/* A member that is null is left out, so that `if object.error` means what it seems to. */
static void push_object(lua_State *thread, struct scanner *scanner)
{
    struct span key;
    lua_newtable(thread);
    for (bool is_open = scanner_enter_object(scanner);
         is_open && scanner_next_member(scanner, &key);) {
        push_text(thread, key);
        push_value(thread, scanner);
        if (lua_islightuserdata(thread, -1)) {
            lua_pop(thread, 1);
            lua_pushnil(thread);
        }
        lua_rawset(thread, -3);
    }
}

static void push_value(lua_State *thread, struct scanner *scanner)
{
    struct span raw = span_of("");
    bool flag = false;
    luaL_checkstack(thread, LUA_MINSTACK, NULL);
    switch (scanner_peek(scanner)) {
    case SCANNER_OBJECT:
        push_object(thread, scanner);
        break;
    case SCANNER_ARRAY:
        push_list(thread, scanner);
        break;
    case SCANNER_STRING:
        push_text(thread, scanner_read_string(scanner, &raw) ? raw : span_of(""));
        break;
    case SCANNER_NUMBER:
        push_number(thread, scanner);
        break;
    case SCANNER_BOOLEAN:
        lua_pushboolean(thread, scanner_read_boolean(scanner, &flag) && flag);
        break;
    default:
        scanner_skip(scanner);
        lua_pushlightuserdata(thread, NULL);
    }
}

/* NOLINTEND(misc-no-recursion) */

static int encode(lua_State *thread)
{
    lua_settop(thread, 1);
    buffer_clear(&vm_of(thread)->scratch);
    write_value(thread, 0, &vm_of(thread)->scratch);
    vm_push_scratch(thread);
    return 1;
}

static int decode(lua_State *thread)
{
    struct span text = vm_span(thread, 1);
    if (!text.data) {
        vm_raise(thread, "json.decode needs a string, not a %s", luaL_typename(thread, 1));
    }
    struct scanner scanner = scanner_start(span_without_byte_order_mark(text));
    push_value(thread, &scanner);
    if (scanner_finish(&scanner)) {
        return 1;
    }
    lua_pushnil(thread);
    lua_pushstring(thread, scanner.too_deep
                               ? "JSON nested more than " TEXT_OF(SCANNER_MAX_DEPTH) " deep"
                               : "not valid JSON");
    return 2;
}

static int mark_as_list(lua_State *thread)
{
    if (lua_isnoneornil(thread, 1)) {
        lua_newtable(thread);
    } else {
        luaL_checktype(thread, 1, LUA_TTABLE);
        lua_settop(thread, 1);
    }
    luaL_setmetatable(thread, LIST_MARK);
    return 1;
}

void json_values_open(lua_State *state)
{
    static const luaL_Reg functions[] = {
        {"encode", encode}, {"decode", decode}, {"array", mark_as_list}, {NULL, NULL}};
    luaL_newmetatable(state, LIST_MARK);
    lua_pushboolean(state, false); /* Out of reach, or a script could give it a finalizer. */
    lua_setfield(state, -2, "__metatable");
    lua_newtable(state);
    luaL_setfuncs(state, functions, 0);
    lua_pushlightuserdata(state, NULL);
    lua_setfield(state, -2, "null");
    lua_setglobal(state, "json");
    lua_pop(state, 1);
}
