#ifndef JSON_LEXER_H
#define JSON_LEXER_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* JSON's tokens, private to this folder, and inline because every event passes through them.
 * Each lexer_after function returns the position past its token, or NULL if the token is
 * malformed. None reads at or past `end`. */

static inline bool lexer_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* The value of the four hexadecimal digits at `at`, or -1. */
static inline int lexer_hex_unit(const char *at, const char *end)
{
    if (end - at < 4) {
        return -1;
    }
    int unit = 0;
    for (int i = 0; i < 4; i++) {
        int lower = at[i] | 0x20;
        if (lexer_is_digit(at[i])) {
            unit = unit * 16 + (at[i] - '0');
        } else if (lower >= 'a' && lower <= 'f') {
            unit = unit * 16 + (lower - 'a' + 10);
        } else {
            return -1;
        }
    }
    return unit;
}

/* The byte that a backslash and `letter` stand for, or 0. */
static inline char lexer_escaped_byte(char letter)
{
    static const char bytes[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    return bytes[(unsigned char)letter];
}

static inline const char *lexer_after_space(const char *at, const char *end)
{
    while (at < end && (unsigned char)*at <= ' ' &&
           (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')) {
        at++;
    }
    return at;
}

#define LEXER_TOP_BITS UINT64_C(0x8080808080808080)

/* Sets the top bit of each quote, backslash and control byte. A subtraction does that for a byte
 * that is too small for it. Its borrow can mark higher bytes wrongly, but never a lower one. */
static inline uint64_t lexer_mark_special(uint64_t word)
{
    const uint64_t ones = LEXER_TOP_BITS >> 7;
    uint64_t borrows =
        ((word ^ (ones * '"')) - ones) | ((word ^ (ones * '\\')) - ones) | (word - ones * 0x20);
    return borrows & ~word & LEXER_TOP_BITS;
}

/* The first quote, backslash or control byte, or `end`. */
static inline const char *lexer_find_special(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= 16; at += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)at);
        __m128i quotes = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
        __m128i backslashes = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
        __m128i controls =
            _mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8(~0x1F)), _mm_setzero_si128());
        int found = _mm_movemask_epi8(_mm_or_si128(_mm_or_si128(quotes, backslashes), controls));
        if (found) {
            return at + __builtin_ctz((unsigned)found);
        }
    }
#endif
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        uint64_t found = lexer_mark_special(le64toh(word));
        if (found) {
            return at + __builtin_ctzll(found) / 8;
        }
    }
    while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= 0x20) {
        at++;
    }
    return at;
}

/* `at` is on the opening quote. */
static inline const char *lexer_after_string(const char *at, const char *end)
{
    for (at++;;) {
        at = lexer_find_special(at, end);
        if (at < end && *at == '"') {
            return at + 1;
        }
        if (end - at < 2 || *at != '\\') {
            return NULL;
        }
        if (lexer_escaped_byte(at[1])) {
            at += 2;
        } else if (at[1] == 'u' && lexer_hex_unit(at + 2, end) >= 0) {
            at += 6;
        } else {
            return NULL;
        }
    }
}

/* At least one digit. */
static inline const char *lexer_after_digits(const char *at, const char *end)
{
    const char *first = at;
    while (at < end && lexer_is_digit(*at)) {
        at++;
    }
    return at > first ? at : NULL;
}

/* `at` is on a minus sign or a digit. */
static inline const char *lexer_after_number(const char *at, const char *end)
{
    at += *at == '-';
    const char *first = at;
    at = lexer_after_digits(at, end);
    if (!at || (*first == '0' && at - first > 1)) {
        return NULL;
    }
    if (at < end && *at == '.') {
        at = lexer_after_digits(at + 1, end);
    }
    if (at && at < end && (*at == 'e' || *at == 'E')) {
        at++;
        at += at < end && (*at == '+' || *at == '-');
        at = lexer_after_digits(at, end);
    }
    return at;
}

static inline const char *lexer_after_word(const char *at, const char *end, const char *word)
{
    size_t size = strlen(word);
    return (size_t)(end - at) >= size && memcmp(at, word, size) == 0 ? at + size : NULL;
}

/* White space, then `mark`. */
static inline const char *lexer_after_mark(const char *at, const char *end, char mark)
{
    at = lexer_after_space(at, end);
    return at < end && *at == mark ? at + 1 : NULL;
}

#endif
