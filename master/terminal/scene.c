/* What surrounds every view: the title, the progress, the tabs, and the lines at the foot. */
#include "master/terminal/scene.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "master/report/wording.h"
#include "master/terminal/plot.h"
#include "master/terminal/views.h"

#define MAX_MESSAGE_ROWS 4
#define SUMMARY_COLUMNS 80

struct badge {
    const char *text;
    unsigned style;
};

static struct badge phase_badge(const struct scene *scene)
{
    static const struct badge phases[] = {
        [PHASE_WARMING_UP] = {"WARM-UP", STYLE_WARNING}, [PHASE_STEADY] = {"STEADY", STYLE_GOOD},
        [PHASE_SENDING] = {"SENDING", STYLE_ACCENT},     [PHASE_PAUSED] = {"PAUSED", STYLE_SECOND},
        [PHASE_DRAINING] = {"DRAINING", STYLE_WARNING},
    };
    static const struct badge endings[] = {
        [ENDED_BY_TIME] = {"FINISHED", STYLE_GOOD},
        [ENDED_BY_COUNT] = {"FINISHED", STYLE_GOOD},
        [ENDED_BY_SIGNAL] = {"STOPPED", STYLE_WARNING},
        [ENDED_BY_THRESHOLD] = {"STOPPED", STYLE_WARNING},
        [ENDED_BY_PRECISION] = {"FINISHED", STYLE_GOOD},
        [ENDED_WITHOUT_WORKERS] = {"NO WORKERS", STYLE_BAD},
        [ENDED_NOT_YET] = {"UNFINISHED", STYLE_BAD},
    };
    const struct board *board = scene->board;
    if (scene->controls->is_stopping) {
        return phases[PHASE_DRAINING];
    }
    if (!board->has_figures) {
        return (struct badge){"STARTING", STYLE_WARNING};
    }
    return board->is_live ? phases[board->phase] : endings[board->ending];
}

static void draw_title(const struct board *board, struct area area)
{
    int end = area.width;
    if (board->has_figures && board->valid && !board->is_live && board->missed.count > 0) {
        end = area_right(area, end, 0, STYLE_BAD | STYLE_BOLD, "  THRESHOLD MISSED: see view 7");
    } else if (board->has_figures) {
        end = area_right(area, end, 0, board->valid ? STYLE_GOOD : STYLE_BAD | STYLE_BOLD,
                         !board->valid    ? "  INVALID: see view 7"
                         : board->is_live ? "  valid so far"
                                          : "  valid");
    }
    area = area_part(area, 0, 0, end, 1);
    int x = area_text(area, 0, 0, STYLE_ACCENT | STYLE_BOLD, span_of("Throng"));
    x = area_text(area, x + 2, 0, STYLE_PLAIN, buffer_span(&board->server));
    if (x + 2 + area_measure(area, buffer_span(&board->requests)) <= area.width) {
        area_text(area, x + 2, 0, STYLE_DIM, buffer_span(&board->requests));
    }
}

static void draw_progress(const struct scene *scene, struct area area)
{
    const struct board *board = scene->board;
    struct badge badge = phase_badge(scene);
    int x = area_printf(area, 0, 0, badge.style | STYLE_REVERSE | STYLE_BOLD, " %s ", badge.text);
    if (!board->has_figures) {
        return;
    }
    x = area_text(area, x + 1, 0, STYLE_BOLD, span_of(plot_clock(board->elapsed_s).text));
    if (!board->is_live) {
        area_text(area, x + 2, 0, STYLE_DIM, buffer_span(&board->load));
        return;
    }
    double share = NAN;
    if (board->run_time_s > 0) {
        x = area_printf(area, x, 0, STYLE_DIM, " of %s", plot_clock(ceil(board->run_time_s)).text);
        share = board->elapsed_s / board->run_time_s;
    }
    if (board->task_limit > 0) {
        x = area_printf(area, x, 0, STYLE_DIM, ", %" PRId64 " of %" PRId64 " %ss sent",
                        board->tasks, board->task_limit, board->task_name);
        share = fmax(share, (double)board->tasks / (double)board->task_limit);
    }
    if (board->stage.size > 0) {
        x = area_printf(area, x + 2, 0, STYLE_PLAIN, "stage %s", buffer_text(&board->stage));
    }
    int length = area.width - x - 7;
    if (isnan(share)) {
        area_text(area, x + 2, 0, STYLE_DIM, span_of("until q or Ctrl-C"));
    } else if (length >= 5) {
        char percent[16];
        share = fmin(share, 1);
        snprintf(percent, sizeof percent, "%d%%", (int)(100 * share + 1e-9));
        area_repeat(area, x + 2, 0, length, STYLE_DIM, "─");
        area_repeat(area, x + 2, 0, (int)(share * length), badge.style, "━");
        area_right(area, area.width, 0, STYLE_PLAIN, percent);
    }
}

static void draw_tabs(const struct scene *scene, struct area area)
{
    const char *const names[] = {
        "Overview", "Metrics", "Charts",  "Latency",
        "Errors",   "Workers", "Verdict", scene->controls->hooks ? "Log" : "Summary",
    };
    _Static_assert(COUNT_OF(names) == VIEW_HELP, "a name for each view");
    int needed = -1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        needed += (int)strlen(names[i]) + 3;
    }
    const char *padding = area.width >= needed + 2 * (int)COUNT_OF(names) ? " " : "";
    int x = 0;
    for (enum view view = 0; view < VIEW_HELP; view++) {
        bool is_shown = view == scene->controls->view;
        bool is_alarmed =
            (view == VIEW_ERRORS && scene->board->error_count > 0) ||
            (view == VIEW_VERDICT && scene->board->has_figures && !scene->board->valid);
        unsigned style = is_shown     ? STYLE_ACCENT | STYLE_REVERSE | STYLE_BOLD
                         : is_alarmed ? STYLE_BAD
                                      : STYLE_PLAIN;
        x = area_printf(area, x, 0, is_shown ? style : STYLE_DIM, "%s%d", padding, (int)view + 1);
        if (is_shown || area.width >= needed) {
            x = area_printf(area, x, 0, style, " %s%s", names[view], padding);
        }
        x++;
    }
}

/* The last two always show, and the others while there is room. */
static void draw_keys(const struct scene *scene, struct area area)
{
    const struct controls *controls = scene->controls;
    bool is_live = controls->hooks != NULL;
    bool steers = is_live && scene->board->stage_count == 0 && !controls->is_stopping;
    bool has_rate = isfinite(controls->target.qps);
    const char *const keys[][2] = {
        {"+/-", !steers    ? NULL
                : has_rate ? "rate"
                           : "users"},
        {"r", steers && has_rate ? "set rate" : NULL},
        {"u", steers && !has_rate ? "set users" : NULL},
        {"p", !steers                      ? NULL
              : controls->target.is_paused ? "resume"
                                           : "pause"},
        {"z", is_live && !controls->is_stopping ? "reset" : NULL},
        {"m", "metric"},
        {"Tab", "view"},
        {"?", "help"},
        {"q", controls->view == VIEW_HELP ? "close"
              : !is_live                  ? "leave"
              : controls->is_stopping     ? "cut off"
                                          : "stop"},
    };
    int room = area.width - (int)strlen("? help  q ") - (int)strlen(keys[COUNT_OF(keys) - 1][1]);
    int x = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (keys[i][1] && (i + 2 >= COUNT_OF(keys) ||
                           x + (int)(strlen(keys[i][0]) + strlen(keys[i][1])) + 3 <= room)) {
            x = area_text(area, x, 0, STYLE_ACCENT | STYLE_BOLD, span_of(keys[i][0]));
            x = area_text(area, x + 1, 0, STYLE_DIM, span_of(keys[i][1])) + 2;
        }
    }
}

static struct span last_line(struct span log)
{
    size_t end = log.size - (log.size > 0);
    const char *before = memrchr(log.data, '\n', end);
    size_t start = before ? (size_t)(before - log.data) + 1 : 0;
    return (struct span){log.data + start, end - start};
}

/* Returns how many rows it needs. */
static int draw_status(const struct scene *scene, struct area area)
{
    const struct controls *controls = scene->controls;
    const struct board *board = scene->board;
    if (controls->is_typing) {
        int x = area_printf(area, 0, 0, STYLE_BOLD, "%s: %s",
                            controls->typed_kind == STEERING_RATE ? "New rate per second"
                                                                  : "New number of users",
                            controls->typed);
        x = area_text(area, x, 0, STYLE_REVERSE, span_of(" "));
        area_text(area, x + 2, 0, STYLE_DIM, span_of("Enter sets it, Esc cancels"));
    } else if (controls->message.message[0] != '\0' && !controls->is_stopping) {
        return area_paragraph(area, 0, 0,
                              (controls->is_refusal ? STYLE_BAD : STYLE_GOOD) | STYLE_BOLD,
                              span_of(controls->message.message));
    } else if (controls->target.pending_until_ns != 0 && !controls->is_stopping) {
        area_printf(area, 0, 0, STYLE_WARNING | STYLE_BOLD, "Pending: %s, on all workers at %s.",
                    controls->asked,
                    plot_clock(ceil(ns_to_s(controls->target.pending_until_ns))).text);
    } else if (controls->leave_at_ns != NEVER_NS) {
        area_printf(area, 0, 0, STYLE_WARNING, "Closing in %" PRId64 " s. Any key keeps it open.",
                    divide_up(max_i64(controls->leave_at_ns - scene->now_ns, 0), NS_PER_S));
    } else if (scene->has_news && controls->view != VIEW_LOG) {
        area_text(area, 0, 0, STYLE_WARNING, last_line(scene->log));
    } else if (controls->view == VIEW_OVERVIEW && board->is_live) {
        int x = area_printf(area, 0, 0, STYLE_DIM,
                            "Rates and levels are those of the last %" PRId64 " s.",
                            board->headline.span_s);
        if (board->is_paced) {
            area_printf(area, x + 1, 0, STYLE_DIM, "Due in that time: %s/s.",
                        wording_figure(board->headline.due_per_s).text);
        }
    } else if (controls->view == VIEW_OVERVIEW && board->has_figures) {
        area_printf(area, 0, 0, STYLE_DIM, "Rates and levels are those of the %s.",
                    board->window_name);
    }
    return 1;
}

/* Returns how many rows it has to scroll through. */
static int draw_view(const struct scene *scene, struct area area)
{
    const struct board *board = scene->board;
    enum view view = scene->controls->view;
    bool is_live = scene->controls->hooks != NULL;
    if (view == VIEW_HELP) {
        return page_draw_help(is_live, area);
    }
    if (view == VIEW_LOG) {
        return is_live ? page_draw_log(area, scene->log)
                       : page_draw_tables(area, buffer_span(&board->summary));
    }
    if (!board->has_figures) {
        area_text(area, 0, 0, STYLE_DIM, span_of("Waiting for the first second's figures."));
        return 0;
    }
    switch (view) {
    case VIEW_METRICS:
        return page_draw_tables(area, buffer_span(&board->tables));
    case VIEW_ERRORS:
        return page_draw_errors(board, area);
    case VIEW_WORKERS:
        return page_draw_workers(board, area);
    case VIEW_VERDICT:
        return page_draw_verdict(board, area);
    case VIEW_CHARTS:
        charts_draw(scene, area, area.width >= 60 ? 2 : 1, area.height >= 9 ? 2 : 1);
        return 0;
    case VIEW_SPREAD:
        spread_draw(scene, area);
        return 0;
    default:
        overview_draw(scene, area);
        return 0;
    }
}

static bool scrolls(enum view view)
{
    return view != VIEW_OVERVIEW && view != VIEW_CHARTS && view != VIEW_SPREAD;
}

static void draw_body(const struct scene *scene, struct area area, struct area keys)
{
    struct controls *controls = scene->controls;
    if (controls->view == VIEW_WORKERS && scene->board->has_figures && area.height > 2) {
        page_draw_worker_heading(scene->board, area);
        area = area_part(area, 0, 2, area.width, area.height);
    }
    int rows = scrolls(controls->view) ? draw_view(scene, area_part(area, 0, 0, area.width, 0)) : 0;
    int last_first_row = (int)max_i64(rows - area.height, 0);
    bool follows = controls->view == VIEW_LOG && controls->hooks && controls->is_at_end;
    area.first_row = follows ? last_first_row : (int)min_i64(controls->first_row, last_first_row);
    controls->first_row = area.first_row;
    controls->is_at_end = area.first_row == last_first_row;
    controls->page_rows = (int)max_i64(area.height - 1, 1);
    draw_view(scene, area);
    int end = keys.width;
    if (last_first_row > 0 && keys.width >= 40) {
        char place[64];
        snprintf(place, sizeof place, "  ↑↓ %d-%d of %d", area.first_row + 1,
                 area.first_row + area.height, rows);
        end = area_right(keys, end, 0, STYLE_BOLD, place);
    }
    draw_keys(scene, area_part(keys, 0, 0, end, 1));
}

void scene_draw(const struct scene *scene, struct canvas *canvas)
{
    struct area screen = canvas_area(canvas);
    int margin = screen.width >= SUMMARY_COLUMNS + 2;
    screen = area_part(screen, margin, 0, screen.width - 2 * margin, screen.height);
    int width = screen.width;
    int y = 0;
    if (screen.height >= 12) {
        draw_title(scene->board, area_part(screen, 0, y++, width, 1));
    }
    draw_progress(scene, area_part(screen, 0, y++, width, 1));
    y += screen.height >= 30;
    if (screen.height >= 8) {
        draw_tabs(scene, area_part(screen, 0, y++, width, 1));
    }
    if (screen.height >= 20) {
        area_repeat(screen, 0, y++, width, STYLE_DIM, "─");
    }
    int key_rows = screen.height >= 7;
    int status_rows = draw_status(scene, area_part(screen, 0, 0, width, 0));
    status_rows = (int)min_i64(min_i64(status_rows, MAX_MESSAGE_ROWS), screen.height - y);
    int status_y = screen.height - key_rows - status_rows;
    draw_body(scene, area_part(screen, 0, y, width, status_y - y),
              area_part(screen, 0, screen.height - 1, width, key_rows));
    draw_status(scene, area_part(screen, 0, status_y, width, status_rows));
}
