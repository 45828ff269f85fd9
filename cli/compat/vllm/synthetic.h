#ifndef VLLM_SYNTHETIC_H
#define VLLM_SYNTHETIC_H

#include "cli/compat/translation.h"

/* The prompts, and their number, of the datasets that read no file. */
bool vllm_translate_synthetic(struct translation *translation, struct error *error);

/* Varies the length that the native option `name` gives, if `range` is above 0. */
void vllm_translate_range(struct translation *translation, const char *name, double range);

#endif
