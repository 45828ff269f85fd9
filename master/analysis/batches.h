#ifndef BATCHES_H
#define BATCHES_H

#include <stdint.h>

#include "common/stats/packed_stats.h"
#include "common/stats/series.h"

/* A window cut into runs of intervals, whose scatter tells how sure its figures are. They double in
 * length as it grows, so memory does not. Functions that can fail do so only if memory runs out.
 * All zero is empty. */

#define BATCHES_MAX 32

struct batches {
    struct stats items[BATCHES_MAX];
    struct packed_stats added[BATCHES_MAX]; /* not yet in the items */
    int doublings;
};

void batches_free(struct batches *batches);

/* In intervals. The last batch of a window may be shorter. */
static inline int64_t batches_length(const struct batches *batches)
{
    return INT64_C(1) << batches->doublings;
}

/* Makes them long enough for a window of that many intervals. */
bool batches_reach(struct batches *batches, int64_t intervals);

/* `offset` counts intervals from the start of the window. Labelled series are left out. */
bool batches_add(struct batches *batches, const struct catalog *catalog, int64_t offset,
                 const struct stats *stats);

/* Brings what was added into the items. */
bool batches_unpack(struct batches *batches);

/* Into empty ones. */
bool batches_copy(struct batches *into, const struct batches *from);

#endif
