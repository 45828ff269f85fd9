#ifndef TOKENIZER_DECODER_H
#define TOKENIZER_DECODER_H

#include "common/tokenizer/metaspace.h"
#include "common/tokenizer/replacement.h"

/* Texts, end to end. A failure shows in `bytes`. */
struct piece_list {
    struct buffer bytes;
    size_t *ends;
    size_t count;
    size_t capacity;
};

struct decoder_step {
    void (*apply)(struct decoder_step *step, const struct piece_list *in, struct piece_list *out);
    struct replacement replacement; /* WordPiece has only the content, which is its prefix */
    struct metaspace metaspace;
    uint32_t stripped;
    size_t strip_left_count;
    size_t strip_right_count;
    bool cleans_up;
    struct buffer scratch[2];
};

/* Turns the texts of tokens back into one text. Each step makes a new list from the last. */
struct decoder {
    struct decoder_step steps[LOADING_MAX_STEPS];
    size_t step_count;
    size_t growth;
    bool is_absent; /* then spaces join the tokens */
    struct piece_list lists[2];
};

bool decoder_load(struct decoder *decoder, const json_t *part, struct loading *loading);
void decoder_free(struct decoder *decoder);

void decoder_add(struct decoder *decoder, struct span token);

/* Appends the text of the tokens added since the last call; check `out->failed`. */
void decoder_finish(struct decoder *decoder, struct buffer *out);

#endif
