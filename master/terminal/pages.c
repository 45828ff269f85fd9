/* The views that are lists or text, and scroll. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "master/report/wording.h"
#include "master/terminal/views.h"

/* Wrapping all that the console holds would take too long for a frame. */
#define LOG_SHOWN_BYTES (64 * 1024)
#define LEAD_COLUMNS 10
#define MIN_NAME_COLUMNS 14

static struct span take_line(struct span *text)
{
    struct span line;
    span_split(text, '\n', &line);
    return line;
}

int page_draw_tables(struct area area, struct span text)
{
    int y = 0;
    for (bool is_heading = false; text.size > 0;) {
        struct span line = take_line(&text);
        if (y > 0 || line.size > 0) {
            bool is_field = span_starts_with(line, "Server    ");
            area_text(area, 0, y++, is_heading && !is_field ? STYLE_BOLD : STYLE_PLAIN, line);
        }
        /* A heading follows an empty line, and goes on if it has no title yet. */
        is_heading = line.size == 0 || (is_heading && line.data[0] == ' ');
    }
    return y;
}

int page_draw_errors(const struct board *board, struct area area)
{
    if (board->error_count == 0) {
        area_text(area, 0, 0, STYLE_GOOD, span_of("No errors."));
        return 1;
    }
    int x = area_text(area, 0, 0, STYLE_BOLD, span_of("Errors in the whole run"));
    x = area_printf(area, x, 0, STYLE_DIM, ": %" PRId64 " of %" PRId64 " requests failed",
                    board->failed, board->ok + board->failed);
    if (board->script_errors > 0) {
        area_printf(area, x, 0, STYLE_DIM, "; the script, %" PRId64 " times", board->script_errors);
    }
    int y = 2;
    for (size_t i = 0; i < board->error_count; i++) {
        const struct board_error *error = &board->errors[i];
        area_right(area, 7, y, STYLE_BAD | STYLE_BOLD, wording_count(error->count).text);
        x = area_printf(area, 9, y, STYLE_BOLD, "%-15s  ", error->kind);
        bool is_below = area.width - x < 30;
        y = area_paragraph(area, is_below ? 9 : x, y + is_below, STYLE_PLAIN,
                           span_of(error->message));
    }
    return y;
}

/* A narrow window keeps those of the lowest rank. */
static const struct {
    const char *above;
    const char *name;
    int width;
    int rank;
} worker_columns[] = {
    {"", "state", 9, 0},       {"", "users", 7, 6},        {"", "sent", 7, 2},
    {"", "failed", 7, 5},      {"", "CPU %", 7, 1},        {"send lag", "mean", 9, 7},
    {"send lag", "max", 9, 3}, {"read lag", "mean", 9, 8}, {"read lag", "max", 9, 4},
    {"TTFT", "mean", 8, 9},    {"E2E", "mean", 8, 10},     {"clock", "error", 8, 11},
};

struct worker_layout {
    int name_columns;
    int ranks;
};

static struct worker_layout lay_out_workers(const struct board *board, struct area area)
{
    int longest = MIN_NAME_COLUMNS;
    for (size_t i = 0; i < board->worker_count; i++) {
        longest = (int)max_i64(longest, area_measure(area, span_of(board->workers[i].name)));
    }
    struct worker_layout layout = {0};
    int room = area.width;
    for (; layout.ranks < (int)COUNT_OF(worker_columns); layout.ranks++) {
        size_t i = 0;
        while (worker_columns[i].rank != layout.ranks) {
            i++;
        }
        if (room - worker_columns[i].width < min_i64(longest, area.width / 3)) {
            break;
        }
        room -= worker_columns[i].width;
    }
    layout.name_columns = (int)min_i64(longest, room);
    return layout;
}

void page_draw_worker_heading(const struct board *board, struct area area)
{
    struct worker_layout layout = lay_out_workers(board, area);
    int end = layout.name_columns;
    area_text(area, 0, 0, STYLE_DIM, span_of("Whole run; times in ms"));
    area_printf(area, 0, 1, STYLE_BOLD, "%zu worker%s", board->worker_count,
                wording_plural((int64_t)board->worker_count));
    for (size_t i = 0; i < COUNT_OF(worker_columns); i++) {
        if (worker_columns[i].rank < layout.ranks) {
            end += worker_columns[i].width;
            area_right(area, end, 0, STYLE_BOLD, worker_columns[i].above);
            area_right(area, end, 1, STYLE_BOLD, worker_columns[i].name);
        }
    }
}

static void draw_worker(const struct worker_result *worker, struct worker_layout layout,
                        struct area area, int y)
{
    struct figure figures[] = {
        {""},
        wording_count(worker->users),
        wording_count(worker->sent),
        wording_count(worker->failed),
        wording_figure(worker->cpu_percent),
        wording_figure(worker->mean_send_lag_ms),
        wording_figure(worker->max_send_lag_ms),
        wording_figure(worker->mean_read_lag_ms),
        wording_figure(worker->max_read_lag_ms),
        wording_figure(worker->mean_ttft_ms),
        wording_figure(worker->mean_e2e_ms),
        wording_figure(worker->clock_uncertainty_ms),
    };
    _Static_assert(COUNT_OF(figures) == COUNT_OF(worker_columns), "a figure for each column");
    static const unsigned state_styles[] = {
        [WORKER_SENDING] = STYLE_GOOD,    [WORKER_SILENT] = STYLE_BAD | STYLE_BOLD,
        [WORKER_LEAVING] = STYLE_WARNING, [WORKER_FINISHED] = STYLE_PLAIN,
        [WORKER_LEFT] = STYLE_WARNING,    [WORKER_LOST] = STYLE_BAD | STYLE_BOLD,
    };
    /* Names differ at their end, so that is the part to keep. */
    struct span name = span_of(worker->name);
    int x = 0;
    while (name.size > 0 && x + area_measure(area, name) > layout.name_columns) {
        size_t size = (size_t)max_i64((int64_t)text_character_size(name), 1);
        name = (struct span){name.data + size, name.size - size};
        x = area_text(area, 0, y, STYLE_DIM, span_of("…"));
    }
    area_text(area, x, y, STYLE_PLAIN, name);
    int end = layout.name_columns;
    for (size_t i = 0; i < COUNT_OF(worker_columns); i++) {
        if (worker_columns[i].rank < layout.ranks) {
            end += worker_columns[i].width;
            area_right(area, end, y, i == 0 ? state_styles[worker->state] : STYLE_PLAIN,
                       i == 0 ? worker_state_name(worker->state) : figures[i].text);
        }
    }
}

int page_draw_workers(const struct board *board, struct area area)
{
    struct worker_layout layout = lay_out_workers(board, area);
    int count = (int)board->worker_count;
    for (int y = area.first_row; y < count && y - area.first_row < area.height; y++) {
        draw_worker(&board->workers[y], layout, area, y);
    }
    return count;
}

static int draw_findings(const struct text_list *findings, struct area area, int y)
{
    for (size_t i = 0; i < findings->count; i++) {
        area_text(area, 2, y, STYLE_DIM, span_of("-"));
        y = area_paragraph(area, 4, y, STYLE_PLAIN, span_of(findings->items[i]));
    }
    return y;
}

static int draw_field(struct area area, int y, const char *name, const char *text)
{
    area_text(area, 0, y, STYLE_BOLD, span_of(name));
    return area_paragraph(area, LEAD_COLUMNS, y, STYLE_PLAIN, span_of(text));
}

static int draw_steerings(const struct board *board, struct area area, int y)
{
    struct buffer words = {0};
    for (size_t i = 0; i < board->steering_count; i++, y++) {
        buffer_clear(&words);
        wording_steering(&board->steerings[i], &words);
        area_text(area, 0, y, STYLE_BOLD, span_of(i == 0 ? "Changes" : ""));
        area_printf(area, LEAD_COLUMNS, y, STYLE_PLAIN, "at %.1f s %s",
                    ns_to_s(board->steerings[i].run_ns), buffer_text(&words));
    }
    buffer_free(&words);
    return y;
}

int page_draw_verdict(const struct board *board, struct area area)
{
    int y = area_paragraph(
        area, 0, 0, (board->valid ? STYLE_GOOD : STYLE_BAD) | STYLE_BOLD,
        span_of(!board->valid    ? "Verdict: INVALID. The generator affected these figures."
                : board->is_live ? "Verdict: valid so far. The generator is keeping up."
                                 : "Verdict: valid. The generator kept up."));
    y = draw_findings(&board->reasons, area, y) + 1;
    if (board->missed.count > 0) {
        area_printf(area, 0, y, STYLE_BAD | STYLE_BOLD, "Thresholds missed%s",
                    board->is_live ? " so far" : "");
        y = draw_findings(&board->missed, area, y + 1) + 1;
    }
    if (board->met.count > 0) {
        area_printf(area, 0, y, STYLE_GOOD | STYLE_BOLD, "Thresholds met%s",
                    board->is_live ? " so far" : "");
        y = draw_findings(&board->met, area, y + 1) + 1;
    }
    if (board->warnings.count > 0) {
        area_text(area, 0, y, STYLE_WARNING | STYLE_BOLD, span_of("Warnings"));
        y = draw_findings(&board->warnings, area, y + 1) + 1;
    }
    char steady[sizeof(struct error)];
    if (!isnan(board->steady_from_s)) {
        snprintf(steady, sizeof steady, "from %g s to %g s", board->steady_from_s,
                 board->steady_until_s);
    } else if (board->stage_count > 0) {
        snprintf(steady, sizeof steady, "none; each stage has its own figures in view 2");
    } else {
        snprintf(steady, sizeof steady, "none: %s. The figures include the warm-up.",
                 buffer_text(&board->why_not_steady));
    }
    y = draw_field(area, y, "Server", buffer_text(&board->server));
    y = draw_field(area, y, "Requests", buffer_text(&board->requests));
    y = draw_field(area, y, "Load", buffer_text(&board->load));
    y = draw_field(area, y, board->window_was_chosen ? "Window" : "Steady", steady);
    return draw_steerings(board, area, y);
}

int page_draw_log(struct area area, struct span log)
{
    int y = 0;
    if (log.size == 0) {
        area_text(area, 0, y++, STYLE_DIM, span_of("Nothing has been noted or printed."));
    } else if (log.size > LOG_SHOWN_BYTES) {
        log = (struct span){log.data + log.size - LOG_SHOWN_BYTES, LOG_SHOWN_BYTES};
        take_line(&log);
        area_text(area, 0, y++, STYLE_DIM, span_of("Earlier lines are printed when the run ends."));
    }
    while (log.size > 0) {
        y = area_paragraph(area, 0, y, STYLE_PLAIN, take_line(&log));
    }
    return y;
}

int page_draw_help(bool is_live, struct area area)
{
    static const struct {
        enum {
            ALWAYS,
            LIVE,
            AFTER
        } when;
        const char *keys; /* NULL for a heading */
        const char *effect;
    } rows[] = {
        {LIVE, NULL, "Load, over all workers"},
        {LIVE, "+  -", "Step the rate by about a tenth; without a rate, the users"},
        {LIVE, "r", "Type a rate"},
        {LIVE, "u", "Type a number of users"},
        {LIVE, "p", "Pause or resume sending"},
        {LIVE, "z", "Reset the statistics: the steady state begins afresh"},
        {LIVE, "q  Ctrl-C", "Stop, and wait for requests in flight; again cuts them off"},
        {ALWAYS, NULL, "Screen"},
        {ALWAYS, "1-8  Tab  ←  →", "Switch views"},
        {ALWAYS, "↑  ↓  PgUp  PgDn", "Scroll; also j, k, Home and End"},
        {ALWAYS, "m  M", "Next or previous metric, for its chart and its distribution"},
        {ALWAYS, "Ctrl-L", "Draw the screen again"},
        {ALWAYS, "?  Esc", "Close this help"},
        {AFTER, "q", "Leave; the summary stays in the scrollback"},
    };
    int y = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].when == (is_live ? AFTER : LIVE)) {
            continue;
        }
        if (rows[i].keys) {
            bool is_narrow = area.width < 45;
            area_text(area, 1, y, STYLE_ACCENT | STYLE_BOLD, span_of(rows[i].keys));
            y = area_paragraph(area, is_narrow ? 3 : 19, y + is_narrow, STYLE_PLAIN,
                               span_of(rows[i].effect));
        } else {
            y += y > 0;
            area_text(area, 0, y++, STYLE_BOLD, span_of(rows[i].effect));
        }
    }
    return y;
}
