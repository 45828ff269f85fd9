#ifndef READINGS_H
#define READINGS_H

#include <stdint.h>

#include "common/base/text.h"
#include "master/master_config.h"

/* What the servers said of themselves during a run, over all label sets and replicas. Every window
 * is derived from this, so that a record gives the figures of the live run. */

#define SERVER_MAX_POSITIONS 64

/* A gauge's column holds its level, and a counter's its growth since the reading before. */
enum column {
    COLUMN_QUEUED,
    COLUMN_RUNNING,
    COLUMN_KV_CACHE_USAGE,
    COLUMN_SLOT_USAGE,
    COLUMN_RECENT_ACCEPTANCE_RATE, /* these two from a server that has no counters for them */
    COLUMN_RECENT_ACCEPTANCE_LENGTH,
    COLUMN_NAMED_LEVEL,
    COLUMN_PREFIX_HITS = COLUMN_NAMED_LEVEL + SERVER_MAX_NAMED, /* counters from here on */
    COLUMN_PREFIX_QUERIES,
    COLUMN_PREFIX_MISSES,
    COLUMN_DRAFTS,
    COLUMN_DRAFT_TOKENS,
    COLUMN_ACCEPTED_TOKENS,
    COLUMN_ACCEPTED_AT,
    COLUMN_NAMED_GROWTH = COLUMN_ACCEPTED_AT + SERVER_MAX_POSITIONS,
    COLUMN_NAMED_SUM = COLUMN_NAMED_GROWTH + SERVER_MAX_NAMED,
    COLUMN_NAMED_COUNT = COLUMN_NAMED_SUM + SERVER_MAX_NAMED,
    COLUMN_COUNT = COLUMN_NAMED_COUNT + SERVER_MAX_NAMED,
};

static inline bool column_is_counter(size_t column)
{
    return column >= COLUMN_PREFIX_HITS;
}

/* A histogram's sum also falls with a sample below 0, so its fall is no sign of a restart. */
static inline bool column_is_sum(size_t column)
{
    return column >= COLUMN_NAMED_SUM && column < COLUMN_NAMED_COUNT;
}

/* As records and --server-metric spell it. Columns that share a name differ in `*index`. */
const char *column_name(size_t column, size_t *index);

/* COLUMN_COUNT if there is none. */
size_t column_find(struct span name, size_t index);

/* One moment, with NaN for what is unknown. */
struct snapshot {
    int64_t time_ns;
    int64_t servers;
    bool is_erratic; /* the counters jump about, as behind a load balancer */
    double values[COLUMN_COUNT];
};

struct snapshot snapshot_empty(void);

struct reading {
    int64_t time_ns;
    int64_t servers;
    bool is_erratic;
    size_t first_cell;
    size_t cell_count;
};

struct reading_cell {
    size_t column;
    double value;
};

/* All zero is empty. */
struct readings {
    int64_t period_ns;      /* the usual time between two */
    struct text_list named; /* the user's own metrics */
    struct reading *items;  /* in order of time, which counts from the start of the run */
    size_t count;
    size_t capacity;
    struct reading_cell *cells;
    size_t cell_count;
    size_t cell_capacity;
    bool has[COLUMN_COUNT];
    bool is_erratic;
    struct text_list warnings; /* for the result */
};

void readings_free(struct readings *readings);

/* Drops one that is no later than the last. False if memory runs out. */
bool readings_add(struct readings *readings, const struct snapshot *snapshot);

struct snapshot readings_at(const struct readings *readings, size_t number);

#endif
