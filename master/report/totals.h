#ifndef TOTALS_H
#define TOTALS_H

#include "master/result.h"

/* A window's throughput and counts, as the summary and Markdown list them. */

#define TOTALS_COUNT 18

struct total {
    const char *label;     /* indented if it goes on from the row above */
    const char *own_label; /* for such a row, where it stands alone */
    double value;
    bool is_count;
    bool is_shown; /* go by that of the whole run */
};

struct totals {
    struct total rows[TOTALS_COUNT];
};

struct totals totals_list(const struct result *result, const struct window *window);

#endif
