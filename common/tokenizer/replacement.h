#ifndef TOKENIZER_REPLACEMENT_H
#define TOKENIZER_REPLACEMENT_H

#include "common/tokenizer/pattern.h"

/* A Replace step, of a normalizer or a decoder. */
struct replacement {
    struct pattern pattern;
    struct buffer content;
};

/* *growth is how many times longer the part's steps so far can make a text, which is bounded. */
bool replacement_load(struct replacement *replacement, const json_t *step, size_t *growth,
                      struct loading *loading);
void replacement_free(struct replacement *replacement);

/* Appends the result; check `out->failed`. */
void replacement_apply(struct replacement *replacement, struct span text, struct buffer *out);

#endif
