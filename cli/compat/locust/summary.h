#ifndef LOCUST_SUMMARY_H
#define LOCUST_SUMMARY_H

#include "cli/compat/locust/board.h"
#include "common/base/error.h"

/* The script's summary of a run, in its two forms. */
struct locust_summary {
    struct buffer block;
    struct buffer csv_header;
    struct buffer csv_row;
};

/* False if memory runs out; it must be freed either way. */
bool locust_summary_make(const struct locust_board *board, const struct plan *plan,
                         struct locust_summary *summary);
void locust_summary_free(struct locust_summary *summary);

/* Appends the row, after the header if the file is empty. */
bool locust_summary_append(const struct locust_summary *summary, const char *path,
                           struct error *error);

#endif
