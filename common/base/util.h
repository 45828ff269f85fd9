#ifndef UTIL_H
#define UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A macro's value as a string literal. */
#define TEXT_OF(macro) TEXT_OF_TOKENS(macro)
#define TEXT_OF_TOKENS(tokens) #tokens

/* The struct that holds *pointer as its member. */
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define CACHE_LINE_BYTES 64

#define PRINTF_LIKE(format_index) \
    __attribute__((format(printf, (format_index), (format_index) + 1)))

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For a dividend of zero or more and a positive divisor. */
static inline int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static inline int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Starts loading memory that will soon be written. */
static inline void prefetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE_BYTES) {
        __builtin_prefetch((const char *)start + at, 1);
    }
    __builtin_prefetch((const char *)start + size - 1, 1);
}

/* Makes room for `wanted` items in the array whose pointer is at `items_address`. New room is
 * zeroed. False, with the array as it was, if memory runs out. */
bool array_reserve(void *items_address, size_t *capacity, size_t wanted, size_t item_size);

#endif
