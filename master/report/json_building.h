#ifndef JSON_BUILDING_H
#define JSON_BUILDING_H

#include <jansson.h>
#include <math.h>

#include "common/base/buffer.h"
#include "common/base/text.h"

/* Every builder returns NULL if memory runs out, and takes the values that it is given. */

static inline json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

static inline json_t *appended(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

static inline json_t *figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* For texts that are valid UTF-8. */
json_t *texts_json(const struct text_list *texts);

/* For any bytes, as text_sanitized_copy leaves them. A record gives back the same. */
json_t *sanitized_json(const char *text);
json_t *sanitized_texts_json(const struct text_list *texts);

/* Appends any value, without white space. */
void json_building_append(const json_t *value, struct buffer *out);

/* Appends it as a file, and takes it. */
void json_building_write(json_t *root, struct buffer *out);

#endif
