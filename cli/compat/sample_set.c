#include "cli/compat/sample_set.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/util.h"

void sample_set_free(struct sample_set *set)
{
    free(set->values);
    *set = (struct sample_set){0};
}

void sample_set_add(struct sample_set *set, double value)
{
    size_t count = (size_t)set->moments.count;
    if (!array_reserve(&set->values, &set->capacity, count + 1, sizeof *set->values)) {
        set->failed = true;
        return;
    }
    set->values[count] = value;
    set->is_sorted = false;
    moments_add(&set->moments, value);
}

double sample_set_mean(const struct sample_set *set)
{
    return set->moments.count > 0 ? moments_mean(&set->moments) : 0;
}

double sample_set_sd(const struct sample_set *set)
{
    return set->moments.count > 0 ? moments_standard_deviation(&set->moments) : 0;
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double sample_set_percentile(struct sample_set *set, double percent)
{
    if (set->moments.count == 0) {
        return 0;
    }
    if (!set->is_sorted) {
        qsort(set->values, (size_t)set->moments.count, sizeof *set->values, compare_values);
        set->is_sorted = true;
    }
    double rank = (double)(set->moments.count - 1) * percent / 100;
    double below = set->values[(size_t)floor(rank)];
    double above = set->values[(size_t)ceil(rank)];
    return below + (above - below) * (rank - floor(rank));
}
