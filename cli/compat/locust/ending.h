#ifndef LOCUST_ENDING_H
#define LOCUST_ENDING_H

#include "cli/compat/locust/arguments.h"
#include "cli/compat/locust/csv_files.h"
#include "cli/compat/screen.h"
#include "master/result.h"

/* All borrowed. The board has every request of the run. */
struct locust_ending {
    const struct locust_arguments *arguments;
    struct screen *screen;
    struct locust_board *board;
    struct locust_csv *csv;
    double max_error_rate;
};

/* Writes the final tables, closes the CSV files, and gives a summary if the run deserves one. Takes
 * Throng's exit code, and returns the final one. */
enum exit_code locust_conclude(const struct locust_ending *ending, const struct result *result,
                               enum exit_code code);

#endif
