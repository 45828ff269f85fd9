#ifndef BOARD_H
#define BOARD_H

#include "master/points.h"
#include "master/progress.h"

/* What the screen shows of a run: a copy, so that it can be drawn again when a key is pressed.
 * All zero is a run that has not reported yet. A figure that does not exist is NaN. */

#define BOARD_TEXT_BYTES (SERIES_MAX_TEXT_BYTES + 1)

/* A histogram of the main window. */
struct board_metric {
    size_t series;
    char label[BOARD_TEXT_BYTES];
    bool is_custom;
    struct histogram *histogram;
};

/* A script's counter, or its gauge. */
struct board_level {
    char label[BOARD_TEXT_BYTES];
    double value;
    double per_s; /* NaN for a gauge */
};

struct board_error {
    int64_t count;
    char kind[BOARD_TEXT_BYTES];
    char message[BOARD_TEXT_BYTES];
};

/* Over the latest seconds of a run under way, and else over the main window. */
struct headline {
    int64_t span_s; /* 0 for the main window */
    double due_per_s;
    double tasks_per_s;
    double completed_per_s;
    double input_tokens_per_s;
    double output_tokens_per_s;
    bool is_output_scaled; /* from events, since the server has yet to count it */

    double mean_in_flight;
    double peak_in_flight;
    double users;
};

struct board {
    bool has_figures;
    bool is_live;
    enum run_phase phase;
    enum run_ending ending;
    double elapsed_s;
    double run_time_s; /* these two 0 without a limit */
    int64_t task_limit;
    size_t stage_count;
    struct buffer stage; /* the one under way, if any */
    bool has_rate;
    bool is_paced;
    bool has_tokens; /* in replies */
    bool has_input_tokens;
    int64_t planned_users;
    const char *task_name;
    const char *window_name;
    double steady_from_s;
    double steady_until_s;
    bool window_was_chosen;
    struct headline headline;
    int64_t tasks;
    int64_t ok;
    int64_t failed;
    int64_t output_tokens;
    int64_t script_errors;
    bool valid;
    struct text_list reasons;
    struct text_list warnings;
    struct text_list missed; /* thresholds, in words */
    struct text_list met;
    struct buffer server;
    struct buffer requests;
    struct buffer load;
    struct buffer why_not_steady;
    struct buffer tables;  /* these two in the words of the summary */
    struct buffer summary; /* only once it is over */
    struct time_point *points;
    size_t point_count;
    struct board_metric *metrics;
    size_t metric_count;
    struct board_level *levels;
    size_t level_count;
    struct board_error *errors;
    size_t error_count;
    struct worker_result *workers;
    size_t worker_count;
    struct steering *steerings;
    size_t steering_count;
};

/* `progress` is NULL for a run that is over. False, with the board empty, if memory runs out. */
bool board_fill(struct board *board, const struct result *result, const struct progress *progress);
void board_free(struct board *board);

/* That of this series, or else the first. NULL if there is none. */
const struct board_metric *board_metric(const struct board *board, size_t series);

#endif
