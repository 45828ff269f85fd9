#ifndef LOCUST_CSV_FILES_H
#define LOCUST_CSV_FILES_H

#include "cli/compat/locust/board.h"
#include "cli/compat/python.h"
#include "master/report/spool.h"

/* The four files of --csv. Threads write them, and a reader never sees half a table. */

enum locust_csv_file {
    LOCUST_CSV_STATS,
    LOCUST_CSV_HISTORY,
    LOCUST_CSV_FAILURES,
    LOCUST_CSV_EXCEPTIONS,
    LOCUST_CSV_COUNT,
};

/* All zero writes nothing. */
struct locust_csv {
    char *paths[LOCUST_CSV_COUNT];
    struct spool *spools[LOCUST_CSV_COUNT];
    double started_unix_s;
    bool has_full_history;
    bool has_failed;
    struct error failure;
};

/* Touches no file yet. False if memory runs out. */
bool locust_csv_name(struct locust_csv *csv, const char *prefix, bool has_full_history);

/* Replaces any files of an earlier run. */
void locust_csv_begin(struct locust_csv *csv, double started_unix_s);

void locust_csv_add_history(struct locust_csv *csv, const struct locust_board *board, int64_t now_s,
                            int64_t users);

/* Writes the statistics and the failures anew. */
void locust_csv_refresh(struct locust_csv *csv, const struct locust_board *board);

/* Waits for the files, and leaves all zero. False, after saying why, if one is not whole. */
bool locust_csv_close(struct locust_csv *csv);

/* Cells as Python's writer makes them, for the summary too. */

/* A whole number has no point. */
struct python_text locust_figure(double value);

/* Turns the last comma into CRLF. */
void locust_csv_end_row(struct buffer *out);

#endif
