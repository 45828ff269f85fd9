#include "common/base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SMALLEST_CAPACITY 64

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_clear(struct buffer *buffer)
{
    buffer->failed = false;
    buffer->size = 0;
    if (buffer->data) {
        buffer->data[0] = '\0';
    }
}

void buffer_shrink(struct buffer *buffer)
{
    char *data = buffer->data ? realloc(buffer->data, buffer->size + 1) : NULL;
    if (data) {
        buffer->data = data;
        buffer->capacity = buffer->size + 1;
    }
}

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (buffer->failed || extra > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return NULL;
    }
    size_t wanted = buffer->size + extra + 1;
    if (wanted > buffer->capacity || !buffer->data) {
        size_t doubled = buffer->capacity ? buffer->capacity * 2 : SMALLEST_CAPACITY;
        size_t capacity = wanted > doubled ? wanted : doubled;
        char *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        data[buffer->size] = '\0';
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

void buffer_commit(struct buffer *buffer, size_t written)
{
    assert(buffer->size + written < buffer->capacity);
    buffer->size += written;
    buffer->data[buffer->size] = '\0';
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    char *end = size ? buffer_reserve(buffer, size) : NULL;
    if (end) {
        memcpy(end, data, size);
        buffer_commit(buffer, size);
    }
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = size >= 0 ? buffer_reserve(buffer, (size_t)size) : NULL;
    if (!end) {
        buffer->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(end, (size_t)size + 1, format, arguments);
    va_end(arguments);
    buffer_commit(buffer, (size_t)size);
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    assert(size <= buffer->size);
    if (size > 0) {
        buffer->size -= size;
        memmove(buffer->data, buffer->data + size, buffer->size + 1);
    }
}
