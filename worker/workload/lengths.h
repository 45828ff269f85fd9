#ifndef LENGTHS_H
#define LENGTHS_H

#include <stdint.h>

#include "common/plan.h"

#define LENGTHS_SEPARATOR_TOKENS 1         /* between a query and a document */
#define LENGTHS_UNSTATED_OUTPUT_TOKENS 256 /* where neither -o nor a sample says */

/* The tokens that request `index` sends and asks for: at least 1, and at most the cap. */
int64_t input_length_for(const struct plan *plan, int64_t index);
int64_t output_length_for(const struct plan *plan, int64_t index);

/* With `query_tokens`: the length of a document, as if it were sent alone. */
int64_t document_length_for(const struct plan *plan, int64_t index);

/* Whether enough draws fit under a cap that is below their mean. */
bool output_cap_is_reachable(const struct plan *plan);

/* How long a user thinks before request `index`. */
int64_t think_time_for(const struct plan *plan, int64_t index);

#endif
