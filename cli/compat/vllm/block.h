#ifndef VLLM_BLOCK_H
#define VLLM_BLOCK_H

#include "cli/compat/vllm/figures.h"

/* What vLLM prints as its load starts. */
void vllm_write_opening(const struct options *options, struct buffer *out);

/* And at the end, from the run's figures. The text is untrusted. */
void vllm_write_block(const struct vllm_run *run, const json_t *figures, struct buffer *out);

#endif
