#include "cli/compat/locust/ending.h"

#include <stdio.h>

#include "cli/compat/locust/summary.h"
#include "cli/compat/locust/tables.h"
#include "common/base/console.h"

/* The script looks these up for its summary, and Locust then lists them even if they are empty. */
static void list_summarized_rows(struct locust_board *board)
{
    static const enum locust_row_id ids[] = {LOCUST_TIME_TO_FIRST_TOKEN, LOCUST_LATENCY_PER_TOKEN,
                                             LOCUST_NUM_TOKENS, LOCUST_PROMPT_TOKENS};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        board->is_listed[ids[i]] = true;
    }
}

/* On standard error, as in Locust, and after all that is on its way to standard output. */
static void show_final_tables(const struct locust_ending *ending)
{
    struct error kept_for_later;
    struct buffer tables = {0};
    screen_close(ending->screen, &kept_for_later);
    locust_write_final_tables(ending->board, locust_name_width(), &tables);
    fputs(buffer_text(&tables), stderr);
    ending->board->failed |= tables.failed;
    buffer_free(&tables);
}

static bool summarize(const struct locust_ending *ending, const struct plan *plan)
{
    const char *path = ending->arguments->summary_path;
    struct locust_summary summary;
    struct error error;
    if (!ending->board->is_steady) {
        console_note("Warning: not every user had a success, so the summary includes the ramp-up. "
                     "Raise -t or -r.");
    }
    bool ok = locust_summary_make(ending->board, plan, &summary)
                  ? !path || locust_summary_append(&summary, path, &error)
                  : error_out_of_memory(&error);
    screen_show(ending->screen, &summary.block);
    if (!ok) {
        console_error("%s", error.message);
    }
    locust_summary_free(&summary);
    return ok;
}

static void explain_no_summary(const struct locust_ending *ending, bool is_whole)
{
    const struct locust_row *requests = &ending->board->rows[LOCUST_POST];
    if (ending->board->failed) {
        console_error("out of memory, so the statistics lack requests");
    } else if (!is_whole) {
        console_error("an incomplete run gets no summary");
    } else {
        if (requests->counts.total == 0 && ending->board->reset_s > 0) {
            console_error("no request ended after the statistics were reset, %.1f s into the run; "
                          "raise -t",
                          ending->board->reset_s);
        }
        screen_say(ending->screen, "Test failed due to failed requests");
    }
}

/* As in the script, --exit-code-on-error excuses neither a run without a success nor a reply that
 * could not be used. */
static enum exit_code code_for_failures(const struct locust_ending *ending, bool is_clean)
{
    const struct locust_board *board = ending->board;
    bool is_excusable = board->rows[LOCUST_TOTAL_LATENCY].counts.total > 0 &&
                        (is_clean || !board->has_garbled_reply);
    return is_excusable ? (enum exit_code)ending->arguments->error_exit_code
                        : EXIT_CODE_REQUESTS_FAILED;
}

enum exit_code locust_conclude(const struct locust_ending *ending, const struct result *result,
                               enum exit_code code)
{
    struct locust_board *board = ending->board;
    double requests = (double)board->rows[LOCUST_POST].counts.total;
    double failures = (double)board->rows[LOCUST_POST].failures;
    bool is_clean =
        requests > failures && result_errors_are_within(failures, requests, ending->max_error_rate);
    board->is_listed[LOCUST_TOTAL_LATENCY] = true;
    if (is_clean) {
        list_summarized_rows(board);
    }
    locust_csv_refresh(ending->csv, board);
    show_final_tables(ending);
    bool is_whole = !board->failed && !result_is_incomplete(result);
    bool is_written = locust_csv_close(ending->csv);
    if (is_clean && is_whole) {
        is_written &= summarize(ending, result->plan);
    } else {
        explain_no_summary(ending, is_whole);
    }
    if (!is_whole || !is_written) {
        return EXIT_CODE_INCOMPLETE;
    }
    /* The first judges the whole run, and the second what followed the reset. */
    bool has_failed = code == EXIT_CODE_REQUESTS_FAILED || (code == EXIT_CODE_DONE && !is_clean);
    return has_failed ? code_for_failures(ending, is_clean) : code;
}
