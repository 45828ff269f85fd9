#ifndef DATASET_ENCODING_H
#define DATASET_ENCODING_H

#include "common/base/buffer.h"

#define ENCODING_ADVICE "save the file as UTF-8, or convert it with iconv -f cp1252 -t utf-8"

/* Both go by a file's first bytes. */
bool encoding_is_utf16(struct span head, bool *big_endian);
bool encoding_is_binary(struct span head);

/* Appends UTF-8, and returns the bytes used: all if `is_last`, else the whole characters.
 * Half a character becomes a byte that is not UTF-8. */
size_t encoding_from_utf16(struct span units, bool big_endian, bool is_last, struct buffer *out);

/* A whole file as UTF-8 without a byte order mark, in place of UTF-16 or of UTF-8 with one. It
 * borrows from `file`, or from `converted`, which must be empty and may fail. */
struct span encoding_as_utf8(struct span file, struct buffer *converted);

/* How many bytes at the start are well-formed UTF-8 other than NUL. */
size_t encoding_valid_size(struct span text);

/* Without the white space at its ends, no-break spaces too. */
struct span encoding_trim(struct span text);

#endif
