#ifndef LOCUST_BOARD_H
#define LOCUST_BOARD_H

#include <jansson.h>

#include "cli/compat/locust/outcome.h"
#include "cli/compat/locust/row.h"

/* Locust's statistics with the script's metrics, and the rules that reset them. It takes outcomes
 * in the order of their ends, and does no I/O. Times are seconds since the start of the run. */

/* In the order of their names, as Locust lists them. */
enum locust_row_id {
    LOCUST_POST,
    LOCUST_LATENCY_PER_CHAR,
    LOCUST_LATENCY_PER_TOKEN,
    LOCUST_NUM_TOKENS,
    LOCUST_OVERALL_LATENCY_PER_TOKEN,
    LOCUST_PROMPT_TOKENS,
    LOCUST_TIME_TO_FIRST_TOKEN,
    LOCUST_TOTAL_LATENCY,
    LOCUST_ROW_COUNT,
};

/* The last stands for all further ones. */
#define LOCUST_MAX_ERRORS 100

struct locust_error {
    char *message;
    int64_t count;
    double first_s;
    double last_s;
};

struct locust_board {
    /* Set these three, and leave the rest zero. */
    char path[256];         /* of the requests */
    int64_t users_to_serve; /* with a success each, before the steady state */
    double reset_due_s;     /* of one more reset; INFINITY for none */

    struct locust_row rows[LOCUST_ROW_COUNT];
    bool is_listed[LOCUST_ROW_COUNT]; /* a reset empties a row, but leaves it */
    struct locust_error errors[LOCUST_MAX_ERRORS];
    size_t error_count;
    bool has_garbled_reply;
    double reset_s;
    double last_s;
    json_t *served_users;
    bool is_steady;
    bool failed; /* memory ran out */
};

void locust_board_free(struct locust_board *board);

/* Makes the reset that is due by then, if any. */
void locust_board_advance(struct locust_board *board, double now_s);

void locust_board_add(struct locust_board *board, const struct locust_outcome *outcome);

/* `count` over the time from the last reset to the last sample. */
double locust_board_rate(const struct locust_board *board, int64_t count);

/* `count` over the last LOCUST_WINDOW_S, or the time since the reset if that is less. */
double locust_board_recent_rate(const struct locust_board *board, int64_t count, int64_t now_s);

struct locust_line {
    const char *type;
    const char *name;
    const struct locust_row *row;
};

struct locust_lines {
    struct locust_line items[LOCUST_ROW_COUNT + 1];
    size_t count;
};

/* The rows to show, and last `Aggregated`. That has only the requests, since adding times to
 * counts of tokens means nothing. */
struct locust_lines locust_board_lines(const struct locust_board *board);

/* The percentiles of the tables and files. */
#define LOCUST_SHARE_COUNT 11
extern const double locust_shares[LOCUST_SHARE_COUNT];

#endif
