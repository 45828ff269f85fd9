#ifndef POINTS_H
#define POINTS_H

#include "master/result.h"

/* A result over time, as at most HISTORY_MAX_SLICES points of equal length: a second each, or in a
 * longer run a power of two of seconds. A result that was kept without its history has none. */

/* Rates are means over the point. A figure that does not exist is NaN. */
struct time_point {
    int64_t start_s;
    double length_s;  /* the last may be shorter */
    double due_per_s; /* tasks; only with a schedule */
    double tasks_per_s;
    double sent_per_s; /* requests, as are the next three */
    double ok_per_s;   /* these two by when they were sent */
    double failed_per_s;
    double completed_per_s; /* ok, by when they ended */
    double input_tokens_per_s;
    double output_tokens_per_s;
    double mean_in_flight;
    int64_t peak_in_flight;
    double users; /* at its end; only without a rate */
};

size_t points_count(const struct result *result);

/* Fills `points`, which has room for `count`, from number `first` on. */
void points_read(const struct result *result, size_t first, size_t count,
                 struct time_point *points);

/* Whether a series has samples, and points have its histogram. */
bool points_have_histogram(const struct result *result, size_t series);

/* Of the requests or tasks that began in it. It may be empty, and is NULL only if memory runs out.
 * The caller destroys it. */
struct histogram *points_histogram(const struct result *result, size_t series, size_t point);

/* Like points_read, for a script's counter (its rate) or gauge (its level at the end, or NaN
 * until it is first set). */
void points_read_custom(const struct result *result, size_t series, size_t first, size_t count,
                        double *values);

#endif
