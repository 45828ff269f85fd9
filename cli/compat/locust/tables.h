#ifndef LOCUST_TABLES_H
#define LOCUST_TABLES_H

#include "cli/compat/locust/board.h"

/* Locust's tables for the console. `name_width` is that of locust_name_width. */

/* 80, or less on a narrow terminal. */
int locust_name_width(void);

/* The statistics, with the rates of the last seconds. */
void locust_write_live_table(const struct locust_board *board, int64_t now_s, int name_width,
                             struct buffer *out);

/* The statistics with their overall rates, the percentiles, and the errors if there are any. */
void locust_write_final_tables(const struct locust_board *board, int name_width,
                               struct buffer *out);

#endif
