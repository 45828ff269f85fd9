#ifndef CONFIDENCE_H
#define CONFIDENCE_H

#include "master/analysis/measure.h"

/* 95% confidence intervals by overlapping batch means, which allow for correlation over time. */

/* A shorter window has none. */
#define CONFIDENCE_LEAST_S 5

/* A percentile wants this many samples beyond it. */
#define CONFIDENCE_TAIL_SAMPLES 10

/* Both NaN if there is none. One is infinite where the samples set no bound. */
struct bounds {
    double low;
    double high;
};

/* Rates, costs, shares, means and percentiles have one, in a window with batches. */
struct bounds confidence_of(const struct measure *measure, const struct result *result,
                            const struct window *window);

/* The longer side as a share of the value. NaN without bounds. */
double confidence_margin(double value, struct bounds bounds);

bool confidence_has_few_samples(int64_t count, double percent);

/* The largest margin of the figures that --until-precise waits for. NaN if one that exists has
 * none, or none exists. */
double confidence_headline_margin(const struct result *result);

#endif
