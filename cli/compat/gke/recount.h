#ifndef GKE_RECOUNT_H
#define GKE_RECOUNT_H

#include "cli/compat/gke/tally.h"
#include "common/base/error.h"
#include "common/plan.h"

/* Counts the tokens of replies on a thread, so that the master's loop only copies their texts. */
struct gke_recount;

/* Called within the last two functions below. A text that could not be counted leaves the sample's
 * `output_tokens` as it was. */
typedef void gke_recount_hook(void *context, size_t model, const struct gke_sample *sample,
                              bool is_counted);

/* Borrows the plan, for its tokenizer. NULL on failure. */
struct gke_recount *gke_recount_new(const struct plan *plan, gke_recount_hook *on_sample,
                                    void *context, struct error *error);
void gke_recount_destroy(struct gke_recount **recount);

/* False if memory runs out. */
bool gke_recount_submit(struct gke_recount *recount, size_t model, const struct gke_sample *sample,
                        struct span text);

/* Hands over what has been counted, without waiting. */
void gke_recount_collect(struct gke_recount *recount);

/* Waits for the rest. Nothing may be submitted after it. */
void gke_recount_finish(struct gke_recount *recount);

#endif
