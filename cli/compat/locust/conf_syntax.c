/* The syntax of locust.conf, which is that of Python's ConfigArgParse. */

#include <jansson.h>

#include "cli/compat/locust/config_entries.h"
#include "master/dataset/encoding.h"

static bool starts_with_one_of(struct span text, const char *bytes)
{
    return text.size > 0 && strchr(bytes, text.data[0]);
}

/* Python takes a no-break space for one too. `text` ends in something else. */
static bool starts_with_space(struct span text)
{
    return encoding_trim(text).size < text.size;
}

/* Whether `rest`, the end of a trimmed line, is empty or white space and a comment. */
static bool says_no_more(struct span rest)
{
    return rest.size == 0 ||
           (starts_with_space(rest) && starts_with_one_of(encoding_trim(rest), "#;"));
}

/* Quotes count only around the whole value, and nothing escapes them. */
static struct span value_in(struct span rest)
{
    for (size_t at = 1; starts_with_one_of(rest, "'\"") && at < rest.size; at++) {
        if (rest.data[at] == rest.data[0] && says_no_more(span_after(rest, at + 1))) {
            return (struct span){rest.data + 1, at - 1};
        }
    }
    for (size_t at = 1; at < rest.size; at++) {
        if (strchr("#;", rest.data[at]) && encoding_trim((struct span){rest.data, at}).size < at) {
            return encoding_trim((struct span){rest.data, at});
        }
    }
    return rest;
}

static bool parse_line(struct span line, struct config_entries *entries, struct error *error)
{
    struct span rest = line;
    while (rest.size > 0 && !starts_with_one_of(rest, ":=;#") && !starts_with_space(rest)) {
        rest = span_after(rest, 1);
    }
    struct span key = {line.data, line.size - rest.size};
    if (key.size == 0 || starts_with_one_of(rest, "#;")) {
        return error_set(error, "this is no setting; write it as KEY = VALUE");
    }
    struct span value = span_of("true");
    if (!says_no_more(rest)) {
        rest = encoding_trim(rest);
        value = value_in(encoding_trim(span_after(rest, starts_with_one_of(rest, ":="))));
    }
    struct config_entry *entry = config_entries_add(entries, key);
    return (entry && text_list_add(&entry->values, value)) || error_out_of_memory(error);
}

bool conf_parse(struct span text, struct config_entries *entries, struct error *error)
{
    while (text.size > 0) {
        struct span line;
        span_split(&text, '\n', &line);
        line = encoding_trim(line);
        entries->line++;
        bool is_setting =
            line.size > 0 && !starts_with_one_of(line, "#;[") && !span_starts_with(line, "---");
        if (is_setting && !parse_line(line, entries, error)) {
            return false;
        }
    }
    return true;
}

static bool split_at_commas(struct span inside, struct text_list *items)
{
    bool ok = true;
    while (ok && inside.size > 0) {
        struct span item;
        span_split(&inside, ',', &item);
        ok = text_list_add(items, value_in(encoding_trim(item)));
    }
    return ok;
}

bool conf_split_list(struct config_entry *entry)
{
    struct span text = span_of(entry->is_list ? "" : entry->values.items[0]);
    if (!span_starts_with(text, "[") || !span_ends_with(text, "]")) {
        return true;
    }
    struct text_list items = {0};
    json_t *array = json_loadb(text.data, text.size, 0, NULL);
    bool is_json = array != NULL;
    for (size_t i = 0; i < json_array_size(array); i++) {
        is_json &= json_is_string(json_array_get(array, i));
    }
    bool ok = is_json || split_at_commas((struct span){text.data + 1, text.size - 2}, &items);
    for (size_t i = 0; ok && is_json && i < json_array_size(array); i++) {
        ok = text_list_add(&items, span_of(json_string_value(json_array_get(array, i))));
    }
    json_decref(array);
    text_list_free(&entry->values);
    entry->values = items;
    entry->is_list = true;
    return ok;
}
