#ifndef VLLM_DATASETS_H
#define VLLM_DATASETS_H

#include "cli/compat/translation.h"

/* Sets the prompts, their lengths and their number. With `has_fixed_output`, the output length is
 * set already. */
bool vllm_translate_dataset(struct translation *translation, bool has_fixed_output,
                            struct error *error);

/* The most tokens to ask of a transcription; below 1 for no limit. */
int64_t vllm_transcript_tokens(struct translation *translation);

#endif
