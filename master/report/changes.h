#ifndef CHANGES_H
#define CHANGES_H

#include "master/result.h"

/* What happened to the load and the cluster during a run, in order of time. */

struct change {
    int64_t run_ns;
    size_t order;                         /* among those of one instant */
    char text[WORKER_NAME_CAPACITY + 48]; /* untrusted */
};

/* The caller frees it. NULL only if memory runs out. */
struct change *changes_list(const struct result *result, size_t *count);

#endif
