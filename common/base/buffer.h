#ifndef BUFFER_H
#define BUFFER_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/span.h"
#include "common/base/util.h"

/* Growable bytes; all zero is an empty buffer. When memory runs out, `failed` is set and further
 * appends do nothing, so a writer checks once, at its end. Data, if any, ends in a NUL that `size`
 * does not count. */
struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

void buffer_free(struct buffer *buffer);

/* Empties it and forgets a failure, but keeps the memory. */
void buffer_clear(struct buffer *buffer);

/* Gives back the spare room, if it can. */
void buffer_shrink(struct buffer *buffer);

/* Room for `extra` more bytes at data + size, or NULL. Follow with buffer_commit. */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_commit(struct buffer *buffer, size_t written);

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Drops the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Never NULL. Valid until the next change. */
static inline const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer_text(buffer), buffer->size};
}

#endif
