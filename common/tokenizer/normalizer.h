#ifndef TOKENIZER_NORMALIZER_H
#define TOKENIZER_NORMALIZER_H

#include "common/tokenizer/normal_form.h"
#include "common/tokenizer/replacement.h"

struct normalizer_step {
    void (*apply)(struct normalizer_step *step, struct span text, struct buffer *out);
    character_test *drops;
    struct normal_form form;
    struct replacement replacement; /* Prepend has only the content */
};

/* Rewrites text before it is split. All zero changes nothing. */
struct normalizer {
    struct normalizer_step steps[LOADING_MAX_STEPS];
    size_t step_count;
    size_t growth;
    bool can_drop_start; /* so that the result begins with what was not first */
    struct buffer results[2];
};

bool normalizer_load(struct normalizer *normalizer, const json_t *part, struct loading *loading);
void normalizer_free(struct normalizer *normalizer);

/* Points *text at the result, which lasts until the next call. */
bool normalizer_apply(struct normalizer *normalizer, struct span *text);

#endif
