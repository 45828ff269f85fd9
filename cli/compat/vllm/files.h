#ifndef VLLM_FILES_H
#define VLLM_FILES_H

#include "cli/compat/dialect.h"

/* The result's files. Both do nothing unless it is to be saved. */

/* Before the load. It makes their folder. */
bool vllm_files_check(const struct stand_in *stand_in, struct error *error);

bool vllm_files_save(const struct stand_in *stand_in, json_t *figures, double end_unix_s,
                     struct error *error);

#endif
