#ifndef PACKED_STATS_H
#define PACKED_STATS_H

#include "common/base/buffer.h"
#include "common/stats/stats.h"

/* Statistics that are kept for long and seldom read, without loss and in far less memory.
 * All zero is empty. Each function that can fail does so only if memory runs out. */
struct packed_stats {
    struct buffer pieces;
    size_t merged_size; /* when each series last had one piece */
};

void packed_stats_free(struct packed_stats *packed);

/* The series for which `is_wanted` holds, or with NULL all. */
bool packed_stats_add(struct packed_stats *packed, const struct stats *stats,
                      bool (*is_wanted)(const void *context, size_t series), const void *context);
bool packed_stats_add_histogram(struct packed_stats *packed, size_t series,
                                const struct histogram *histogram);

/* Empties `from`, also on failure. */
bool packed_stats_absorb(struct packed_stats *into, struct packed_stats *from);

/* Merges them into `into`. */
bool packed_stats_unpack(const struct packed_stats *packed, struct stats *into);

#endif
