#ifndef LOCUST_OUTPUT_PATHS_H
#define LOCUST_OUTPUT_PATHS_H

#include "cli/compat/dialect.h"
#include "cli/compat/locust/csv_files.h"

/* Before the load: makes the folders of --csv and --html, as Locust does, and checks that each file
 * can be written and is no other file of the run. */
bool locust_prepare_outputs(const struct stand_in *stand_in, const struct locust_csv *csv,
                            struct error *error);

#endif
