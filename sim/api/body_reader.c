#include "sim/api/body_reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/text.h"

void body_refuse_named(struct body_reader *reader, struct span field, const char *reason)
{
    struct refusal *refusal = reader->refusal;
    int status = reader->source->dialect->invalid_status;
    if (!refusal->reason) {
        *refusal = (struct refusal){.status = status ? status : 400, .reason = reason};
        text_sanitize(refusal->field, sizeof refusal->field, field);
    }
}

void body_refuse(struct body_reader *reader, const char *field, const char *reason)
{
    body_refuse_named(reader, span_of(field), reason);
}

void body_refuse_value(struct body_reader *reader, const char *field, const char *reason)
{
    if (!reader->refusal->reason) {
        body_refuse(reader, field, reason);
        reader->refusal->is_late = true;
    }
}

void body_refuse_unknown(struct body_reader *reader, struct span key)
{
    body_refuse_named(reader, key, "is not a field that this server knows.");
    scanner_skip(&reader->scanner);
}

bool body_lists(const char *names, struct span name)
{
    while (names && *names) {
        size_t size = strcspn(names, " ");
        if (span_equals((struct span){names, size}, name)) {
            return true;
        }
        names += size + strspn(names + size, " ");
    }
    return false;
}

bool body_next_member(struct body_reader *reader, struct span *key)
{
    while (scanner_next_member(&reader->scanner, key)) {
        if (scanner_peek(&reader->scanner) != SCANNER_NULL) {
            return true;
        }
        scanner_skip(&reader->scanner);
    }
    return false;
}

bool body_read_member(struct body_reader *reader, const struct body_field *fields, struct span key)
{
    for (const struct body_field *field = fields; field->name; field++) {
        if (span_is(key, field->name)) {
            field->read(reader, field);
            return true;
        }
    }
    return false;
}

static struct buffer *next_part(struct body_reader *reader)
{
    if (reader->text_parts++ > 0) {
        buffer_append_text(&reader->texts->prompt, " ");
    }
    return &reader->texts->prompt;
}

bool body_take_text(struct body_reader *reader)
{
    struct span raw;
    if (!scanner_read_string(&reader->scanner, &raw)) {
        return false;
    }
    scanner_unescape(raw, next_part(reader));
    return true;
}

bool body_take_token_id(struct body_reader *reader)
{
    int64_t id;
    if (!scanner_read_integer(&reader->scanner, &id)) {
        return false;
    }
    buffer_printf(next_part(reader), "%" PRId64, id);
    return true;
}

bool body_take_number(struct body_reader *reader, double *number)
{
    bool is_number = scanner_peek(&reader->scanner) == SCANNER_NUMBER;
    struct span text = scanner_skip(&reader->scanner);
    char digits[64];
    if (!is_number || text.size == 0 || text.size >= sizeof digits) {
        return false;
    }
    memcpy(digits, text.data, text.size);
    digits[text.size] = '\0';
    *number = strtod(digits, NULL);
    return true;
}

void body_take_count(struct body_reader *reader, const struct body_field *field, int64_t *count)
{
    int64_t value;
    if (!scanner_read_integer(&reader->scanner, &value)) {
        body_refuse(reader, field->name, field->bounds);
    } else if (value < field->min || value > field->max) {
        body_refuse_value(reader, field->name, field->bounds);
    } else {
        *count = value;
    }
}

static void *member_for(struct body_reader *reader, const struct body_field *field)
{
    return (char *)reader->body + field->offset;
}

void body_read_flag(struct body_reader *reader, const struct body_field *field)
{
    if (!scanner_read_boolean(&reader->scanner, member_for(reader, field))) {
        body_refuse(reader, field->name, "must be true or false.");
    }
}

void body_read_count(struct body_reader *reader, const struct body_field *field)
{
    body_take_count(reader, field, member_for(reader, field));
}

void body_read_object(struct body_reader *reader, const struct body_field *field)
{
    if (!scanner_enter_object(&reader->scanner)) {
        body_refuse(reader, field->name, "must be an object.");
        return;
    }
    struct span key;
    while (body_next_member(reader, &key)) {
        if (!body_read_member(reader, field->members, key)) {
            scanner_skip(&reader->scanner);
        }
    }
}

void body_read_best_of(struct body_reader *reader, const struct body_field *field)
{
    body_take_count(reader, field, &reader->best_of);
}

void body_read_model(struct body_reader *reader, const struct body_field *field)
{
    struct span raw;
    buffer_clear(&reader->texts->model);
    if (scanner_read_string(&reader->scanner, &raw)) {
        scanner_unescape(raw, &reader->texts->model);
    } else {
        body_refuse(reader, field->name, "must be a string.");
    }
}

void body_read_text(struct body_reader *reader, const struct body_field *field)
{
    reader->has_input = true;
    if (!body_take_text(reader)) {
        body_refuse(reader, field->name, "must be one string.");
    }
}

void body_read_prompt(struct body_reader *reader, const struct body_field *field)
{
    struct scanner *scanner = &reader->scanner;
    if (scanner_peek(scanner) != SCANNER_ARRAY || reader->source->dialect->refuses_token_ids) {
        body_read_text(reader, field);
        return;
    }
    reader->has_input = true;
    bool valid = scanner_enter_array(scanner);
    bool has_text = false;
    int64_t count = 0;
    for (; scanner_next_element(scanner); count++) {
        bool is_text = scanner_peek(scanner) == SCANNER_STRING;
        has_text = has_text || is_text;
        valid = (is_text ? body_take_text(reader) : body_take_token_id(reader)) && valid;
    }
    if (!valid || (has_text ? count != 1 : count == 0)) {
        body_refuse(reader, field->name, "must be one string or a list of token ids.");
    }
}

/* Reads an array of objects, passing each of their members to `take`. Returns how many objects
 * there were, or -1 if anything had the wrong type. */
static int64_t take_each(struct body_reader *reader,
                         bool (*take)(struct body_reader *, struct span key))
{
    struct scanner *scanner = &reader->scanner;
    if (!scanner_enter_array(scanner)) {
        return -1;
    }
    bool valid = true;
    int64_t count = 0;
    for (; scanner_next_element(scanner); count++) {
        bool is_object = scanner_enter_object(scanner);
        valid = valid && is_object;
        struct span key;
        while (is_object && body_next_member(reader, &key)) {
            valid = take(reader, key) && valid;
        }
    }
    return valid ? count : -1;
}

/* Consumes one value. False unless it is an object with a string called `name`. */
static bool take_media(struct body_reader *reader, const char *name, struct span *raw)
{
    bool is_object = scanner_enter_object(&reader->scanner);
    bool found = false;
    struct span key;
    while (is_object && body_next_member(reader, &key)) {
        if (span_is(key, name)) {
            found = scanner_read_string(&reader->scanner, raw);
        } else {
            scanner_skip(&reader->scanner);
        }
    }
    return found;
}

static bool take_image(struct body_reader *reader)
{
    struct span url;
    reader->body->images++;
    if (!take_media(reader, "url", &url)) {
        return false;
    }
    if (reader->source->dialect->needs_image_data && !span_starts_with(url, "data:")) {
        body_refuse(reader, "image_url", "must be a data URL.");
    }
    return true;
}

static bool take_attachment(struct body_reader *reader, const char *name)
{
    struct span unused;
    reader->body->attachments++;
    return take_media(reader, name, &unused);
}

static bool take_part_member(struct body_reader *reader, struct span key)
{
    if (span_is(key, "text")) {
        return body_take_text(reader);
    }
    if (span_is(key, "image_url")) {
        return take_image(reader);
    }
    if (span_is(key, "input_audio")) {
        return take_attachment(reader, "data");
    }
    if (span_is(key, "audio_url") || span_is(key, "video_url")) {
        return take_attachment(reader, "url");
    }
    scanner_skip(&reader->scanner);
    return true;
}

static bool take_content(struct body_reader *reader)
{
    if (scanner_peek(&reader->scanner) == SCANNER_ARRAY) {
        return take_each(reader, take_part_member) >= 0;
    }
    return body_take_text(reader);
}

static bool take_message_member(struct body_reader *reader, struct span key)
{
    if (span_is(key, "content")) {
        return take_content(reader);
    }
    struct span value = scanner_skip(&reader->scanner);
    if (span_is(key, "role")) {
        reader->follows_tool = span_is(value, "\"tool\"");
    }
    return true;
}

void body_read_messages(struct body_reader *reader, const struct body_field *field)
{
    reader->has_input = true;
    reader->body->inputs = 1;
    reader->body->messages = take_each(reader, take_message_member);
    if (reader->body->messages < 1) {
        body_refuse(reader, field->name, "must list objects whose content is text or parts.");
    }
}
