#include "master/record/fields.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "master/record/put.h"
#include "master/record/settings.h"

#define MAX_TEXTS 10000

static void put_texts(const struct text_list *texts, struct buffer *out)
{
    put_list(out, texts->count);
    for (size_t i = 0; i < texts->count; i++) {
        put_text(out, span_of(texts->items[i]));
    }
}

/* NOLINTBEGIN(misc-no-recursion): only as deep as the tables */
static void put_members(const struct field *field, const char *from, struct buffer *out)
{
    const char *members;
    size_t count = *(const size_t *)(const void *)(from + field->count_offset);
    memcpy((void *)&members, from + field->offset, sizeof members);
    put_list(out, count);
    for (size_t i = 0; i < count; i++) {
        record_fields_put(field->members, members + i * field->member_size, out);
    }
}

static void put_field(const struct field *field, const char *from, struct buffer *out)
{
    const void *value = from + field->offset;
    switch (field->type) {
    case FIELD_INTEGER:
        put_integer(out, *(const int64_t *)value);
        break;
    case FIELD_NUMBER:
        put_number(out, *(const double *)value);
        break;
    case FIELD_FLAG:
        put_flag(out, *(const bool *)value);
        break;
    case FIELD_LINE:
        put_text(out, span_of(value));
        break;
    case FIELD_TEXT:
        *(char *const *)value ? put_text(out, span_of(*(char *const *)value)) : put_null(out);
        break;
    case FIELD_BUFFER:
        put_text(out, buffer_span(value));
        break;
    case FIELD_TEXTS:
        put_texts(value, out);
        break;
    case FIELD_CHOICE:
        put_text(out, span_of(field->choice_at(field->size == sizeof(int64_t)
                                                   ? (size_t) * (const int64_t *)value
                                                   : *(const unsigned *)value)));
        break;
    case FIELD_JSON:
        record_settings_put(*(json_t *const *)value, out);
        break;
    case FIELD_LIST:
        put_members(field, from, out);
        break;
    }
}

void record_fields_put(const struct field *table, const void *from, struct buffer *out)
{
    size_t count = 0;
    while (table[count].key) {
        count++;
    }
    put_map(out, count);
    for (const struct field *field = table; field->key; field++) {
        put_text(out, span_of(field->key));
        put_field(field, from, out);
    }
}

/* NULL for null, or after a failure. */
static char *take_text(struct cursor *cursor, bool may_be_null)
{
    struct token token = cursor_next(cursor);
    char *text = token.kind == TOKEN_TEXT ? text_sanitized_copy(token.bytes) : NULL;
    cursor->failed |= !text && !(may_be_null && token.kind == TOKEN_NULL);
    return text;
}

static void take_buffer(struct cursor *cursor, struct buffer *buffer)
{
    char *text = take_text(cursor, false);
    buffer_clear(buffer);
    buffer_append_text(buffer, text ? text : "");
    cursor->failed |= buffer->failed;
    free(text);
}

static void take_texts(struct cursor *cursor, struct text_list *texts)
{
    int64_t count = cursor_list(cursor, 0);
    text_list_free(texts);
    cursor->failed |= count > MAX_TEXTS;
    for (; count > 0 && !cursor->failed; count--) {
        char *text = take_text(cursor, false);
        cursor->failed |= !text || !text_list_add(texts, span_of(text));
        free(text);
    }
}

static void take_choice(const struct field *field, struct cursor *cursor, void *value)
{
    struct span name = cursor_take(cursor, TOKEN_TEXT).bytes;
    size_t index = 0;
    while (field->choice_at(index) && !span_is(name, field->choice_at(index))) {
        index++;
    }
    if (!field->choice_at(index)) {
        cursor->failed = true;
    } else if (field->size == sizeof(int64_t)) {
        *(int64_t *)value = (int64_t)index;
    } else {
        *(unsigned *)value = (unsigned)index;
    }
}

static void take_members(const struct field *field, struct cursor *cursor, char *into)
{
    size_t count = (size_t)cursor_list(cursor, 0);
    char *members = count <= field->max_count ? calloc(count + 1, field->member_size) : NULL;
    void *old;
    if (!members) {
        cursor->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        record_fields_take(field->members, cursor, members + i * field->member_size);
    }
    memcpy((void *)&old, into + field->offset, sizeof old);
    free(old);
    memcpy(into + field->offset, (const void *)&members, sizeof members);
    *(size_t *)(void *)(into + field->count_offset) = count;
}

static void take_field(const struct field *field, struct cursor *cursor, char *into)
{
    void *value = into + field->offset;
    switch (field->type) {
    case FIELD_INTEGER:
        *(int64_t *)value = cursor_integer(cursor, 0, NEVER_NS);
        break;
    case FIELD_NUMBER:
        *(double *)value = cursor_number(cursor);
        break;
    case FIELD_FLAG:
        *(bool *)value = cursor_take(cursor, TOKEN_FLAG).integer;
        break;
    case FIELD_LINE:
        text_sanitize(value, field->size, cursor_take(cursor, TOKEN_TEXT).bytes);
        break;
    case FIELD_TEXT:
        free(*(char **)value);
        *(char **)value = take_text(cursor, true);
        break;
    case FIELD_BUFFER:
        take_buffer(cursor, value);
        break;
    case FIELD_TEXTS:
        take_texts(cursor, value);
        break;
    case FIELD_CHOICE:
        take_choice(field, cursor, value);
        break;
    case FIELD_JSON:
        json_decref(*(json_t **)value);
        *(json_t **)value = record_settings_take(cursor);
        break;
    case FIELD_LIST:
        take_members(field, cursor, into);
        break;
    }
}

void record_fields_take(const struct field *table, struct cursor *cursor, void *into)
{
    for (int64_t left = cursor_take(cursor, TOKEN_MAP).integer; left > 0 && !cursor->failed;
         left--) {
        struct span key = cursor_take(cursor, TOKEN_TEXT).bytes;
        const struct field *field = table;
        while (field->key && !span_is(key, field->key)) {
            field++;
        }
        if (field->key) {
            take_field(field, cursor, into);
        } else {
            cursor_skip(cursor, 1);
        }
    }
}
/* NOLINTEND(misc-no-recursion) */
