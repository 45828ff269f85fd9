#ifndef SAMPLE_SET_H
#define SAMPLE_SET_H

#include <stdbool.h>
#include <stddef.h>

#include "common/stats/moments.h"

/* Every value of a metric, for statistics as NumPy gives them. All zero is empty, and each
 * statistic of an empty set is 0. */
struct sample_set {
    double *values;
    size_t capacity;
    struct moments moments;
    bool is_sorted;
    bool failed; /* memory ran out */
};

void sample_set_free(struct sample_set *set);
void sample_set_add(struct sample_set *set, double value);

double sample_set_mean(const struct sample_set *set);

/* The population's. */
double sample_set_sd(const struct sample_set *set);

/* Interpolated at rank (n - 1) * percent / 100, so 0 and 100 give the extremes. */
double sample_set_percentile(struct sample_set *set, double percent);

#endif
