#ifndef SPAN_H
#define SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define ASCII_SPACES " \t\n\v\f\r"

/* Borrowed bytes, not terminated. */
struct span {
    const char *data;
    size_t size;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    size_t size = strlen(prefix);
    return span.size >= size && (size == 0 || memcmp(span.data, prefix, size) == 0);
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return span.size >= size &&
           (size == 0 || memcmp(span.data + span.size - size, suffix, size) == 0);
}

static inline bool span_equals(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span.size == strlen(text) && span_starts_with(span, text);
}

/* These three take ASCII letters in either case. */
static inline bool span_starts_in_any_case(struct span span, const char *prefix)
{
    size_t size = strlen(prefix);
    return span.size >= size && (size == 0 || strncasecmp(span.data, prefix, size) == 0);
}

static inline bool span_ends_in_any_case(struct span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return span.size >= size &&
           (size == 0 || strncasecmp(span.data + span.size - size, suffix, size) == 0);
}

static inline bool span_is_in_any_case(struct span span, const char *text)
{
    return span.size == strlen(text) && span_starts_in_any_case(span, text);
}

/* All but the first `size` bytes, which it must have. */
static inline struct span span_after(struct span span, size_t size)
{
    return (struct span){span.data + size, span.size - size};
}

static inline struct span span_without_byte_order_mark(struct span span)
{
    return span_starts_with(span, BYTE_ORDER_MARK) ? span_after(span, strlen(BYTE_ORDER_MARK))
                                                   : span;
}

/* Without any of `bytes` at its ends. */
static inline struct span span_trim(struct span span, const char *bytes)
{
    while (span.size > 0 && span.data[0] && strchr(bytes, span.data[0])) {
        span = span_after(span, 1);
    }
    while (span.size > 0 && span.data[span.size - 1] && strchr(bytes, span.data[span.size - 1])) {
        span.size--;
    }
    return span;
}

/* Moves what precedes `separator` from *rest to *part. Without one, moves all and gives false. */
static inline bool span_split(struct span *rest, char separator, struct span *part)
{
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    *part = (struct span){rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = span_after(*rest, part->size + (found != NULL));
    return found != NULL;
}

#endif
