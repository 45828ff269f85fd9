#include "master/report/json_building.h"

#include <stdlib.h>

/* Fifteen digits hold every decimal that a person typed, and none of binary's noise. */
#define DIGITS JSON_REAL_PRECISION(15)

json_t *texts_json(const struct text_list *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++) {
        array = appended(array, json_string(texts->items[i]));
    }
    return array;
}

json_t *sanitized_json(const char *text)
{
    char *copy = text_sanitized_copy(span_of(text));
    json_t *value = copy ? json_string(copy) : NULL;
    free(copy);
    return value;
}

json_t *sanitized_texts_json(const struct text_list *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++) {
        array = appended(array, sanitized_json(texts->items[i]));
    }
    return array;
}

static int append(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

void json_building_append(const json_t *value, struct buffer *out)
{
    out->failed |=
        json_dump_callback(value, append, out, JSON_ENCODE_ANY | JSON_COMPACT | DIGITS) != 0;
}

void json_building_write(json_t *root, struct buffer *out)
{
    out->failed |= !root || json_dump_callback(root, append, out, JSON_INDENT(2) | DIGITS) != 0;
    buffer_append_text(out, "\n");
    json_decref(root);
}
