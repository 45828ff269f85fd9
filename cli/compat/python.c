#include "cli/compat/python.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/text.h"

#define MOST_DIGITS 17
/* Fewer digits that read back the same show here as trailing zeros. */
#define SAFE_DIGITS 15
#define LOWEST_PLAIN_EXPONENT (-4)
#define HIGHEST_PLAIN_EXPONENT 15

/* Returns how many digits it has. */
static int write_shortest(double value, struct python_text *out)
{
    int digits = isnormal(value) ? SAFE_DIGITS : 1;
    for (;; digits++) {
        snprintf(out->text, sizeof out->text, "%.*e", digits - 1, value);
        if (digits == MOST_DIGITS || strtod(out->text, NULL) == value) {
            break;
        }
    }
    char *exponent = out->text + strcspn(out->text, "e");
    char *end = exponent;
    for (; digits > 1 && end[-1] == '0'; digits--) {
        end--;
    }
    memmove(end - (end[-1] == '.'), exponent, strlen(exponent) + 1);
    return digits;
}

struct python_text python_real(double value)
{
    struct python_text out;
    if (!isfinite(value)) {
        snprintf(out.text, sizeof out.text, "%g", isnan(value) ? NAN : value);
        return out;
    }
    int digits = write_shortest(value, &out);
    int exponent = (int)strtol(out.text + strcspn(out.text, "e") + 1, NULL, 10);
    if (exponent >= LOWEST_PLAIN_EXPONENT && exponent <= HIGHEST_PLAIN_EXPONENT) {
        snprintf(out.text, sizeof out.text, "%.*f", (int)max_i64(digits - 1 - exponent, 1), value);
    }
    return out;
}

static struct tm local_time(double unix_s)
{
    struct tm parts;
    time_t seconds = (time_t)floor(unix_s);
    tzset();
    return localtime_r(&seconds, &parts) ? parts : (struct tm){.tm_year = 70, .tm_mday = 1};
}

struct python_text python_stamp(double unix_s)
{
    struct python_text out;
    struct tm parts = local_time(unix_s);
    out.text[strftime(out.text, sizeof out.text, "%Y%m%d-%H%M%S", &parts)] = '\0';
    return out;
}

struct python_text python_iso_time(double unix_s)
{
    struct python_text out;
    struct tm parts = local_time(unix_s);
    size_t size = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(out.text + size, sizeof out.text - size, ".%06d",
             (int)((unix_s - floor(unix_s)) * 1e6));
    return out;
}

json_t *python_string(struct span text)
{
    struct buffer clean = {0};
    while (text.size > 0) {
        size_t size = text_character_size(text);
        if (size > 0) {
            buffer_append(&clean, text.data, size);
        } else {
            buffer_append_text(&clean, "\xEF\xBF\xBD");
            size = 1;
        }
        text = (struct span){text.data + size, text.size - size};
    }
    json_t *string = clean.failed ? NULL : json_stringn(buffer_text(&clean), clean.size);
    buffer_free(&clean);
    return string;
}

static void write_scalar(const json_t *value, struct buffer *out)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    buffer_append_text(out, text ? text : "");
    out->failed |= !text;
    free(text);
}

/* NOLINTNEXTLINE(misc-no-recursion): Jansson limits the depth of what it reads */
void python_write_json(const json_t *value, struct buffer *out)
{
    if (json_is_real(value)) {
        buffer_append_text(out, python_real(json_real_value(value)).text);
    } else if (json_is_array(value)) {
        buffer_append_text(out, "[");
        for (size_t i = 0; i < json_array_size(value); i++) {
            buffer_append_text(out, i > 0 ? ", " : "");
            python_write_json(json_array_get(value, i), out);
        }
        buffer_append_text(out, "]");
    } else if (json_is_object(value)) {
        const char *key;
        const char *comma = "";
        json_t *member;
        buffer_append_text(out, "{");
        json_object_foreach ((json_t *)value, key, member) {
            json_t *name = json_string(key);
            buffer_append_text(out, comma);
            write_scalar(name, out);
            json_decref(name);
            buffer_append_text(out, ": ");
            python_write_json(member, out);
            comma = ", ";
        }
        buffer_append_text(out, "}");
    } else {
        write_scalar(value, out);
    }
}

void python_write_centred(const char *title, char filler, size_t width, struct buffer *out)
{
    size_t spare = width > strlen(title) ? width - strlen(title) : 0;
    for (size_t i = 0; i <= spare; i++) {
        buffer_append_text(out, i == spare / 2 ? title : "");
        buffer_append(out, i < spare ? &filler : "\n", 1);
    }
}
