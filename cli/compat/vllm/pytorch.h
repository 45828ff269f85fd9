#ifndef VLLM_PYTORCH_H
#define VLLM_PYTORCH_H

#include "cli/options/options.h"

/* The records for PyTorch's benchmark database, which may be none. The caller owns them; NULL if
 * memory runs out. */
json_t *vllm_pytorch_records(const struct options *options, json_t *figures);

#endif
