#ifndef FIGURES_H
#define FIGURES_H

#include "master/result.h"

/* The histograms that a page shows, so that its sections agree. */

/* More of a script's histograms would make a long run's page slow to write and too large. */
#define FIGURES_MAX_CUSTOM_CHARTS 12

struct metric {
    size_t series;
    const char *title;
    const char *unit; /* may be empty */
    bool is_whole;    /* its samples are whole numbers */
};

/* Steps through the histograms of the run that are worth showing: the built-in ones, and then a
 * script's. `*cursor` starts at 0. False past the last. */
bool figures_next_metric(const struct result *result, size_t *cursor, struct metric *metric);

#endif
