/* As much of TOML as finding and reading [tool.locust] takes. It does not check the rest. */

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "cli/compat/locust/config_entries.h"
#include "common/base/buffer.h"

#define TABLE "tool.locust."
#define MAX_KEY_BYTES 1024

struct reader {
    struct span rest;
    struct config_entries *entries;
    struct buffer path; /* the table's keys and then the present one, each followed by a dot */
    struct buffer text; /* the string or word that was last read */
    struct error *error;
};

static char peek(const struct reader *reader)
{
    return *(reader->rest.size > 0 ? reader->rest.data : "");
}

static bool is_at(const struct reader *reader, const char *bytes)
{
    return reader->rest.size > 0 && strchr(bytes, peek(reader));
}

static void advance(struct reader *reader)
{
    reader->entries->line += peek(reader) == '\n';
    reader->rest = span_after(reader->rest, reader->rest.size > 0);
}

/* `mark` holds no line break. */
static bool take(struct reader *reader, const char *mark)
{
    bool is_there = span_starts_with(reader->rest, mark);
    reader->rest = span_after(reader->rest, is_there ? strlen(mark) : 0);
    return is_there;
}

static void keep(struct reader *reader)
{
    buffer_append(&reader->text, reader->rest.data, 1);
    advance(reader);
}

static void skip(struct reader *reader, const char *bytes)
{
    while (is_at(reader, bytes)) {
        advance(reader);
    }
}

static void skip_blank_lines(struct reader *reader)
{
    for (skip(reader, ASCII_SPACES); is_at(reader, "#"); skip(reader, ASCII_SPACES)) {
        while (reader->rest.size > 0 && !is_at(reader, "\n")) {
            advance(reader);
        }
    }
}

static bool read_code_point(struct reader *reader, size_t digit_count)
{
    char digits[9] = "";
    for (size_t i = 0; i < digit_count && isxdigit((unsigned char)peek(reader)); i++) {
        digits[i] = peek(reader);
        advance(reader);
    }
    unsigned long code = strtoul(digits, NULL, 16);
    if (strlen(digits) < digit_count || code > INT32_MAX ||
        !utf8proc_codepoint_valid((int32_t)code)) {
        return false;
    }
    utf8proc_uint8_t bytes[4];
    buffer_append(&reader->text, bytes, (size_t)utf8proc_encode_char((int32_t)code, bytes));
    return true;
}

static bool read_escape(struct reader *reader)
{
    static const char letters[] = "btnfre\"\\";
    static const char meanings[] = "\b\t\n\f\r\033\"\\";
    if (is_at(reader, ASCII_SPACES)) {
        skip(reader, ASCII_SPACES);
        return true;
    }
    if (is_at(reader, letters)) {
        buffer_append(&reader->text, &meanings[strchr(letters, peek(reader)) - letters], 1);
        advance(reader);
        return true;
    }
    size_t digit_count = take(reader, "u") ? 4 : take(reader, "U") ? 8 : take(reader, "x") ? 2 : 0;
    return (digit_count > 0 && read_code_point(reader, digit_count)) ||
           error_set(reader->error, "a backslash starts no escape here; write it twice");
}

static bool read_string(struct reader *reader)
{
    const char quotes[] = {peek(reader), peek(reader), peek(reader), peek(reader), '\0'};
    const char *triple = quotes + 1;
    size_t first_line = reader->entries->line;
    const char *mark = span_starts_with(reader->rest, triple) ? triple : quotes + 3;
    take(reader, mark);
    if (mark == triple && is_at(reader, "\n")) {
        advance(reader);
    }
    /* Of four quotes, the first is still a part of a long string. */
    while ((mark == triple && span_starts_with(reader->rest, quotes)) || !take(reader, mark)) {
        if (reader->rest.size == 0 || (mark != triple && is_at(reader, "\n"))) {
            reader->entries->line = first_line;
            return error_set(reader->error, "a string does not end; add its closing quote");
        }
        if (*mark != '"' || !take(reader, "\\")) {
            keep(reader);
        } else if (!read_escape(reader)) {
            return false;
        }
    }
    return true;
}

/* A string, or else what precedes one of `ends`. */
static bool read_text(struct reader *reader, const char *ends)
{
    buffer_clear(&reader->text);
    bool is_string = is_at(reader, "'\"");
    while (!is_string && reader->rest.size > 0 && !is_at(reader, ends)) {
        keep(reader);
    }
    bool ok = is_string ? read_string(reader)
                        : reader->text.size > 0 ||
                              error_set(reader->error, "this is not TOML; write KEY = VALUE");
    return ok && (!reader->text.failed || error_out_of_memory(reader->error));
}

static bool read_key(struct reader *reader)
{
    do {
        skip(reader, " \t");
        if (!read_text(reader, ".=[]#" ASCII_SPACES)) {
            return false;
        }
        buffer_printf(&reader->path, "%s.", buffer_text(&reader->text));
        skip(reader, " \t");
    } while (take(reader, "."));
    return reader->path.failed ? error_out_of_memory(reader->error)
                               : reader->path.size <= MAX_KEY_BYTES ||
                                     error_set(reader->error, "the key is too long; check it");
}

static bool add_value(struct reader *reader, struct config_entry *entry)
{
    if (memchr(buffer_text(&reader->text), '\0', reader->text.size)) {
        return error_set(reader->error, "the value holds a NUL; remove it");
    }
    return text_list_add(&entry->values, buffer_span(&reader->text)) ||
           error_out_of_memory(reader->error);
}

/* Without an entry, any value is stepped over. */
static bool read_value(struct reader *reader, struct config_entry *entry)
{
    size_t first_line = reader->entries->line;
    size_t depth = 0;
    do {
        if (reader->rest.size == 0) {
            reader->entries->line = first_line;
            return error_set(reader->error, "the value is missing or does not end; complete it");
        }
        if (entry && is_at(reader, depth > 0 ? "[{" : "{")) {
            return error_set(reader->error, "write a text, a number, true, false or a flat list");
        }
        if (is_at(reader, depth > 0 ? "[{]},=" : "[{")) {
            depth = depth + is_at(reader, "[{") - is_at(reader, "]}");
            advance(reader);
        } else if (!read_text(reader, depth > 0 ? "[{]},=#" ASCII_SPACES : "#\n") ||
                   (entry && !add_value(reader, entry))) {
            return false;
        }
        if (depth > 0) {
            skip_blank_lines(reader);
        }
    } while (depth > 0);
    return true;
}

/* A bare value ran to the end of its line, and a number may have underscores. */
static void tidy_bare_value(char *value)
{
    bool is_number = isdigit((unsigned char)*value);
    size_t size = 0;
    for (const char *at = value; *at; at++) {
        value[size] = *at;
        size += !is_number || *at != '_';
    }
    value[span_trim((struct span){value, size}, ASCII_SPACES).size] = '\0';
}

static bool read_pair(struct reader *reader)
{
    size_t table_size = reader->path.size;
    if (!read_key(reader)) {
        return false;
    }
    if (!take(reader, "=")) {
        return error_set(reader->error, "this is not TOML; write KEY = VALUE");
    }
    skip(reader, " \t");
    struct span path = buffer_span(&reader->path);
    struct config_entry *entry = NULL;
    if (span_is_in_any_case(path, TABLE)) {
        return error_set(reader->error, "put these settings under [tool.locust], one a line");
    }
    if (span_starts_in_any_case(path, TABLE)) {
        path.size--;
        entry = config_entries_add(reader->entries, span_after(path, strlen(TABLE)));
        if (!entry) {
            return error_out_of_memory(reader->error);
        }
        entry->is_list = is_at(reader, "[");
    }
    reader->path.size = table_size;
    bool is_bare = !is_at(reader, "['\"");
    bool ok = read_value(reader, entry);
    if (ok && entry && is_bare) {
        tidy_bare_value(entry->values.items[0]);
    }
    return ok;
}

static bool read_heading(struct reader *reader)
{
    const char *end = take(reader, "[") ? "]]" : "]";
    buffer_clear(&reader->path);
    return read_key(reader) &&
           (take(reader, end) || error_set(reader->error, "the heading does not end; add %s", end));
}

bool toml_parse(struct span text, struct config_entries *entries, struct error *error)
{
    struct reader reader = {.rest = text, .entries = entries, .error = error};
    entries->line = 1;
    bool ok = true;
    for (skip_blank_lines(&reader); ok && reader.rest.size > 0;) {
        ok = take(&reader, "[") ? read_heading(&reader) : read_pair(&reader);
        skip(&reader, " \t");
        ok = ok && (reader.rest.size == 0 || is_at(&reader, "#\n") ||
                    error_set(error, "something follows the value; put it all in quotes"));
        if (ok) {
            skip_blank_lines(&reader);
        }
    }
    buffer_free(&reader.path);
    buffer_free(&reader.text);
    return ok;
}
