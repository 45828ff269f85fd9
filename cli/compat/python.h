#ifndef PYTHON_H
#define PYTHON_H

#include <jansson.h>

#include "common/base/buffer.h"

/* Values as Python writes them, for the parsers that expect it. */

struct python_text {
    char text[40];
};

/* As repr() does: the fewest digits that read back the same, as in 5.0, 1e-05 or inf. */
struct python_text python_real(double value);

/* Local time, as 20260131-235959 and as 2026-01-31T23:59:59.000123. */
struct python_text python_stamp(double unix_s);
struct python_text python_iso_time(double unix_s);

/* Untrusted bytes as a string; what is not UTF-8 becomes U+FFFD. NULL if memory runs out. */
json_t *python_string(struct span text);

/* As json.dumps() does by default: on one line, in ASCII. NULL fails the buffer. */
void python_write_json(const json_t *value, struct buffer *out);

/* A line of that width, which is even. An odd filler goes on the right. */
void python_write_centred(const char *title, char filler, size_t width, struct buffer *out);

#endif
