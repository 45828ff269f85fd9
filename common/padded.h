#ifndef PADDED_H
#define PADDED_H

#include "common/plan.h"

/* The prompt of --dataset padded: a word again and again and then a fixed request, or one token
 * again and again. */

#define PADDED_REQUEST_CHARS 158
#define PADDED_REQUEST_TOKENS 35 /* nominal */

/* How many words, or with `randomize` letters, stand before the request. */
int64_t padded_words(const struct plan *plan);

/* Appends it. `number` decides the letters, if there are any. */
void padded_write(const struct plan *plan, int64_t number, struct buffer *out);

/* Its planned length, and whether the tokenizer counted just that. */
int64_t padded_length(const struct plan *plan);
bool padded_is_exact(const struct plan *plan);

#endif
