#ifndef TIMELINE_H
#define TIMELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/stats/interval.h"

/* A few figures for every interval of the run, over all workers. */

struct timeline_row {
    double mean_in_flight;
    double due; /* slots of the schedule */
    double tasks;
    double sent;
    double ok; /* these two of those sent in it */
    double failed;
    double input_tokens;
    double completed;
    double lacking_inputs; /* in the batches of those */
    double output_events;
    double output_tokens;
    struct moments latency_ms; /* end to end, of the requests sent in it */
    int64_t peak_in_flight;
    int32_t *levels; /* only while reports can still be expected */
};

/* All zero is empty. */
struct timeline {
    struct timeline_row *rows;
    size_t capacity;
    int64_t levels_from;
};

void timeline_free(struct timeline *timeline);

/* Valid until the timeline next grows. NULL if memory runs out. */
struct timeline_row *timeline_open(struct timeline *timeline, int64_t number);

/* Adds to the figure, if any, that a built-in counter or gauge feeds. */
void timeline_row_add(struct timeline_row *row, size_t series, double amount);

/* False if memory runs out. */
bool timeline_add(struct timeline *timeline, const struct interval *interval);

/* Frees the levels of earlier intervals. A report that comes later than that still counts in the
 * peak, but alone. */
void timeline_settle(struct timeline *timeline, int64_t until);

/* The means over [from, until), but the highest peak and all the latencies. Intervals without data
 * count as zero. */
struct timeline_row timeline_mean(const struct timeline *timeline, int64_t from, int64_t until);

double timeline_peak_output_tokens(const struct timeline *timeline, int64_t from, int64_t until);

#endif
