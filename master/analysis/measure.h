#ifndef MEASURE_H
#define MEASURE_H

#include "common/base/error.h"
#include "master/result.h"

/* One figure of a window, by the name that it has in the result file: "requests_per_s",
 * "requests.failed", or a metric and its statistic, as in "ttft_ms.p99" for any percentile. */

#define MEASURE_NAME_CAPACITY 96

enum measure_kind {
    MEASURE_RATE, /* an amount over the window's length */
    MEASURE_COST, /* the inverse of one */
    MEASURE_SHARE,
    MEASURE_MEAN,
    MEASURE_PERCENTILE,
    MEASURE_TOTAL, /* grows with the window */
    MEASURE_MAX,   /* likewise */
    MEASURE_OTHER,
};

struct measure {
    char name[MEASURE_NAME_CAPACITY];
    enum measure_kind kind;
    const struct window_figure *figure; /* NULL for a metric's statistic, which has the rest */
    size_t metric_size;                 /* the start of the name */
    int statistic;
    double percent;
};

/* Any metric is taken, since a script may have it. */
bool measure_parse(struct span name, struct measure *measure, struct error *error);

/* For a name that is known to be well formed. */
struct measure measure_named(const char *name);

/* The names of the figures that are no metric's; NULL past the last. */
const char *measure_figure_name(size_t index);

/* False if it is of a metric that the catalog lacks, or that has no such statistic. */
bool measure_exists(const struct measure *measure, const struct catalog *catalog);

/* NULL unless it is of a histogram that has samples. */
const struct histogram *measure_histogram(const struct measure *measure,
                                          const struct result *result, const struct window *window);

/* NaN if there is none. */
double measure_value(const struct measure *measure, const struct result *result,
                     const struct window *window);

/* The same, for a name that is known to be well formed. */
double measure_by_name(const char *name, const struct result *result, const struct window *window);

/* What a rate, share or mean is divided by: seconds, requests or samples. */
double measure_weight(const struct measure *measure, const struct result *result,
                      const struct window *window);

#endif
