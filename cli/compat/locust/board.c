#include "cli/compat/locust/board.h"

#include <math.h>
#include <stdlib.h>

const double locust_shares[] = {0.5, 0.66, 0.75, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 0.9999, 1};

static void reset(struct locust_board *board, double now_s)
{
    for (size_t i = 0; i < LOCUST_ROW_COUNT; i++) {
        locust_row_free(&board->rows[i]);
    }
    while (board->error_count > 0) {
        free(board->errors[--board->error_count].message);
    }
    board->has_garbled_reply = false;
    board->reset_s = board->last_s = now_s;
}

void locust_board_free(struct locust_board *board)
{
    reset(board, 0);
    json_decref(board->served_users);
    board->served_users = NULL;
}

void locust_board_advance(struct locust_board *board, double now_s)
{
    if (now_s >= board->reset_due_s) {
        reset(board, board->reset_due_s);
        board->reset_due_s = INFINITY;
    }
}

static void add_error(struct locust_board *board, const struct locust_outcome *outcome)
{
    size_t at = 0;
    while (at < board->error_count && at < LOCUST_MAX_ERRORS - 1 &&
           strcmp(board->errors[at].message, outcome->error) != 0) {
        at++;
    }
    struct locust_error *error = &board->errors[at];
    if (at == board->error_count) {
        char *message = strdup(at < LOCUST_MAX_ERRORS - 1 ? outcome->error : "other errors");
        *error = (struct locust_error){.message = message, .first_s = outcome->end_s};
        board->failed |= !message;
        board->error_count += message != NULL;
    }
    error->count++;
    error->last_s = fmax(error->last_s, outcome->end_s);
    board->has_garbled_reply |= outcome->is_garbled;
}

static void sample(struct locust_board *board, const struct locust_outcome *outcome,
                   enum locust_row_id id, double value, double size)
{
    board->is_listed[id] = true;
    board->failed |=
        !locust_row_add(&board->rows[id], outcome->end_s, value, size, outcome->error != NULL);
}

static void add_metrics(struct locust_board *board, const struct locust_outcome *outcome)
{
    double generation_ms = outcome->total_ms - outcome->first_token_ms;
    double characters = outcome->characters;
    double tokens = outcome->tokens;
    sample(board, outcome, LOCUST_TOTAL_LATENCY, outcome->total_ms, 0);
    if (outcome->is_streamed) {
        sample(board, outcome, LOCUST_TIME_TO_FIRST_TOKEN, outcome->first_token_ms, 0);
    }
    if (characters > 0) {
        sample(board, outcome, LOCUST_LATENCY_PER_CHAR, generation_ms / characters, characters);
    }
    if (tokens > 0) {
        sample(board, outcome, LOCUST_NUM_TOKENS, tokens, 0);
        sample(board, outcome, LOCUST_LATENCY_PER_TOKEN, generation_ms / tokens, tokens);
        sample(board, outcome, LOCUST_OVERALL_LATENCY_PER_TOKEN, outcome->total_ms / tokens,
               tokens);
    }
    if (outcome->prompt_tokens > 0) {
        sample(board, outcome, LOCUST_PROMPT_TOKENS, outcome->prompt_tokens, 0);
    }
}

static void note_success(struct locust_board *board, const struct locust_outcome *outcome)
{
    board->served_users = board->served_users ? board->served_users : json_object();
    board->failed |=
        json_object_set_new_nocheck(board->served_users, outcome->user, json_null()) != 0;
    if ((int64_t)json_object_size(board->served_users) >= board->users_to_serve) {
        board->is_steady = true;
        reset(board, outcome->end_s);
    }
}

void locust_board_add(struct locust_board *board, const struct locust_outcome *outcome)
{
    locust_board_advance(board, outcome->end_s);
    /* One that waited for a count of its tokens, or for its worker, can come out of turn. */
    if (outcome->end_s >= board->reset_s) {
        board->last_s = fmax(board->last_s, outcome->end_s);
        sample(board, outcome, LOCUST_POST, outcome->head_ms, outcome->body_bytes);
        (outcome->error ? add_error : add_metrics)(board, outcome);
    }
    if (!outcome->error && !board->is_steady) {
        note_success(board, outcome);
    }
}

double locust_board_rate(const struct locust_board *board, int64_t count)
{
    return board->last_s > board->reset_s ? (double)count / (board->last_s - board->reset_s) : 0;
}

double locust_board_recent_rate(const struct locust_board *board, int64_t count, int64_t now_s)
{
    double window_s = fmin((double)now_s - board->reset_s, LOCUST_WINDOW_S);
    return window_s > 0 ? (double)count / window_s : 0;
}

struct locust_lines locust_board_lines(const struct locust_board *board)
{
    static const char *const names[LOCUST_ROW_COUNT] = {
        [LOCUST_LATENCY_PER_CHAR] = "latency_per_char",
        [LOCUST_LATENCY_PER_TOKEN] = "latency_per_token",
        [LOCUST_NUM_TOKENS] = "num_tokens",
        [LOCUST_OVERALL_LATENCY_PER_TOKEN] = "overall_latency_per_token",
        [LOCUST_PROMPT_TOKENS] = "prompt_tokens",
        [LOCUST_TIME_TO_FIRST_TOKEN] = "time_to_first_token",
        [LOCUST_TOTAL_LATENCY] = "total_latency",
    };
    struct locust_lines lines = {0};
    for (size_t i = 0; i < LOCUST_ROW_COUNT; i++) {
        if (board->is_listed[i]) {
            lines.items[lines.count++] = (struct locust_line){
                names[i] ? "METRIC" : "POST", names[i] ? names[i] : board->path, &board->rows[i]};
        }
    }
    lines.items[lines.count++] = (struct locust_line){"", "Aggregated", &board->rows[LOCUST_POST]};
    return lines;
}
