#include "master/dataset/value.h"

#include "common/json/scanner.h"
#include "master/dataset/encoding.h"
#include "master/dataset/number.h"

#define SHOWN_BYTES 40

static const char *name_of(const struct reading *reading, enum field field)
{
    return fields_name(field, reading->request);
}

static bool is_given_once(struct reading *reading, const struct fields *fields, enum field field)
{
    if (fields->forms[field] == VALUE_TWICE) {
        return reading_bad_row(reading, "it has two values for %s", name_of(reading, field));
    }
    return fields_has(fields, field) ||
           reading_bad_row(reading, "it has no %s", name_of(reading, field));
}

bool value_check_encoding(struct reading *reading, struct span text)
{
    return encoding_valid_size(text) == text.size ||
           reading_bad_row(reading, "it is not UTF-8 text (" ENCODING_ADVICE ")");
}

bool value_json_text(struct reading *reading, struct span json, const char *name,
                     struct buffer *out)
{
    struct scanner scanner = scanner_start(json);
    struct span raw;
    if (!scanner_read_string(&scanner, &raw)) {
        return reading_bad_row(reading, "its %s is not text", name);
    }
    if (!value_check_encoding(reading, raw)) {
        return false;
    }
    scanner_unescape(raw, out);
    return !out->failed || reading_out_of_memory(reading);
}

bool value_text(struct reading *reading, const struct fields *fields, enum field field,
                struct buffer *out)
{
    if (!is_given_once(reading, fields, field)) {
        return false;
    }
    struct span value = fields->values[field];
    if (fields->forms[field] == VALUE_JSON) {
        return value_json_text(reading, value, name_of(reading, field), out);
    }
    buffer_append(out, value.data, value.size);
    return out->failed ? reading_out_of_memory(reading) : value_check_encoding(reading, value);
}

bool value_word(struct reading *reading, const struct fields *fields, enum field field,
                struct buffer *scratch, struct span *word)
{
    if (!is_given_once(reading, fields, field)) {
        return false;
    }
    *word = fields->values[field];
    if (fields->forms[field] == VALUE_JSON && span_starts_with(*word, "\"")) {
        buffer_clear(scratch);
        if (!value_text(reading, fields, field, scratch)) {
            return false;
        }
        *word = buffer_span(scratch);
    }
    *word = encoding_trim(*word);
    return true;
}

bool value_tokens(struct reading *reading, const struct fields *fields, enum field field,
                  int64_t *tokens)
{
    struct buffer scratch = {0};
    struct span word;
    bool ok = value_word(reading, fields, field, &scratch, &word);
    enum number_marks marks = !rows_have_semicolons(&reading->rows) ? MARKS_POINT_FIRST
                              : reading->has_bare_counts[field]     ? MARKS_GROUP
                                                                    : MARKS_UNKNOWN;
    if (ok && (!number_count(word, marks, tokens) || *tokens > PLAN_MAX_TOKENS)) {
        ok = reading_bad_row(reading, "its %s, %.*s, is not plainly a whole number up to %d",
                             name_of(reading, field), (int)min_i64((int64_t)word.size, SHOWN_BYTES),
                             word.data, PLAN_MAX_TOKENS);
    }
    buffer_free(&scratch);
    return ok;
}

bool value_list(struct reading *reading, const struct fields *fields, enum field field,
                struct buffer *scratch, struct span *list)
{
    if (!value_word(reading, fields, field, scratch, list)) {
        return false;
    }
    bool is_list = span_starts_with(*list, "[");
    bool was_checked = fields->forms[field] == VALUE_JSON && fields->values[field].data[0] == '[';
    if (is_list && !was_checked) {
        struct scanner scanner = scanner_start(*list);
        scanner_skip(&scanner);
        is_list = scanner_finish(&scanner);
    }
    return is_list ||
           reading_bad_row(reading, "its %s is not a JSON array", name_of(reading, field));
}

bool value_in_category(struct reading *reading, const struct fields *fields, enum field field,
                       struct buffer *scratch)
{
    const char *category = reading->request->category;
    struct span word = span_of("");
    if (!category) {
        return true;
    }
    if (fields_has(fields, field) && !value_word(reading, fields, field, scratch, &word)) {
        return false;
    }
    return span_is_in_any_case(word, category) || reading_filtered(reading, FILTERED_CATEGORY);
}
