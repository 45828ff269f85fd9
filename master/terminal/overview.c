/* The first view: the main figures, and as much of the other views as fits. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "master/report/wording.h"
#include "master/terminal/views.h"

#define TILE_ROWS 3
#define TILE_COLUMNS 15
#define MAX_TILE_COLUMNS 24
#define FIGURE_COLUMNS 8
#define TABLE_COLUMNS 78
#define MIN_CHART_ROWS 5
#define MIN_SPREAD_COLUMNS 38
#define LEAD_COLUMNS 9

struct tile {
    char title[32];
    struct figure value;
    char remark[48];
    unsigned remark_style;
    const char *unit;
};

static struct figure word_whole(double value)
{
    return isfinite(value) && value == floor(value) && fabs(value) < 1e6 && value >= 0
               ? wording_count((int64_t)value)
               : wording_figure(value);
}

static void word_target(struct tile *tile, const struct load_target *target, struct figure figure)
{
    bool is_pending = target->pending_until_ns != 0;
    snprintf(tile->remark, sizeof tile->remark, "%s %s", figure.text,
             is_pending ? "pending" : "target");
    tile->remark_style = is_pending ? STYLE_WARNING | STYLE_BOLD : STYLE_DIM;
}

static struct tile rate_tile(const struct scene *scene)
{
    const struct board *board = scene->board;
    const struct headline *headline = &board->headline;
    const struct load_target *target = &scene->controls->target;
    struct tile tile = {
        .value = wording_figure(headline->tasks_per_s), .remark_style = STYLE_DIM, .unit = "sent"};
    snprintf(tile.title, sizeof tile.title, "%c%ss/s", toupper((unsigned char)board->task_name[0]),
             board->task_name + 1);
    if (board->is_paced && board->is_live) {
        word_target(&tile, target, wording_figure(target->is_paused ? 0 : target->qps));
    } else if (board->is_paced) {
        snprintf(tile.remark, sizeof tile.remark, "%s due",
                 wording_figure(headline->due_per_s).text);
    } else {
        snprintf(tile.remark, sizeof tile.remark, "%s ok",
                 wording_figure(headline->completed_per_s).text);
    }
    return tile;
}

static struct tile users_tile(const struct scene *scene)
{
    const struct board *board = scene->board;
    int64_t wanted = board->is_live ? scene->controls->target.users : board->planned_users;
    struct tile tile = {"Users", word_whole(board->headline.users), "", STYLE_DIM, ""};
    if (board->has_rate) {
        for (size_t i = 0; !board->is_live && i < board->steering_count; i++) {
            const struct steering *steering = &board->steerings[i];
            wanted = steering->kind == STEERING_USERS ? (int64_t)steering->value : wanted;
        }
        tile.value = wanted > 0 ? wording_count(wanted) : wording_figure(NAN);
        snprintf(tile.remark, sizeof tile.remark, "%s", wanted > 0 ? "as a cap" : "no cap");
    } else if (board->is_live) {
        word_target(&tile, &scene->controls->target, wording_count(wanted));
    } else {
        tile.unit = "at most";
    }
    return tile;
}

static struct tile tokens_tile(const struct board *board)
{
    const struct headline *headline = &board->headline;
    struct tile tile = {"Tokens/s", wording_figure(NAN), "", STYLE_DIM, ""};
    if (board->has_tokens) {
        snprintf(tile.value.text, sizeof tile.value.text, "%s%.24s",
                 headline->is_output_scaled ? "~" : "",
                 wording_figure(headline->output_tokens_per_s).text);
        tile.unit = "out";
    } else if (board->has_input_tokens) {
        tile.value = wording_figure(headline->input_tokens_per_s);
        tile.unit = "in";
    }
    /* A reply's input is booked when the reply ends, so the latest second has none yet. */
    if (board->has_tokens && board->is_live) {
        snprintf(tile.remark, sizeof tile.remark, "%s so far",
                 wording_count(board->output_tokens).text);
    } else if (board->has_tokens) {
        snprintf(tile.remark, sizeof tile.remark, "%s in",
                 wording_figure(board->has_input_tokens ? headline->input_tokens_per_s : NAN).text);
    }
    return tile;
}

static void draw_tiles(const struct scene *scene, struct area area)
{
    const struct board *board = scene->board;
    const struct headline *headline = &board->headline;
    struct tile tiles[] = {
        rate_tile(scene),
        tokens_tile(board),
        {"In flight", wording_figure(headline->mean_in_flight), "", STYLE_DIM, "mean"},
        users_tile(scene),
        {"Whole run", wording_count(board->ok), "",
         board->failed > 0 ? STYLE_BAD | STYLE_BOLD : STYLE_DIM, "ok"},
    };
    snprintf(tiles[2].remark, sizeof tiles[2].remark, "%s peak",
             word_whole(headline->peak_in_flight).text);
    snprintf(tiles[4].remark, sizeof tiles[4].remark, "%s failed",
             wording_count(board->failed).text);
    int count = (int)min_i64(max_i64(area.width / TILE_COLUMNS, 1), COUNT_OF(tiles));
    int width = (int)min_i64(area.width / count, MAX_TILE_COLUMNS);
    for (int i = 0; i < count; i++) {
        /* The first may have a longer title than its share. */
        int extra = (int)max_i64((int64_t)strlen(tiles[0].title) + 3 - width, 0);
        struct area tile =
            area_part(area, i * width + (i > 0 ? extra : 0), 0, width + extra, TILE_ROWS);
        for (int y = 0; y < TILE_ROWS; y++) {
            area_repeat(tile, 0, y, 1, STYLE_DIM, "│");
        }
        area_text(tile, 2, 0, STYLE_PLAIN, span_of(tiles[i].title));
        int x = area_text(tile, 2, 1, STYLE_ACCENT | STYLE_BOLD, span_of(tiles[i].value.text));
        x = area_text(tile, x + 1, 1, STYLE_PLAIN, span_of(tiles[i].unit));
        /* Random arrivals and ramps differ from their target without anyone falling behind. */
        struct figure due = wording_figure(headline->due_per_s);
        if (i == 0 && board->is_live && board->is_paced && width == MAX_TILE_COLUMNS &&
            x + (int)(strlen(due.text) + strlen(",  due")) < tile.width) {
            area_printf(tile, x, 1, STYLE_DIM, ", %s due", due.text);
        }
        area_text(tile, 2, 2, tiles[i].remark_style, span_of(tiles[i].remark));
    }
}

/* The rest are in the view of all metrics, and are the first to go when rows are short. */
static bool is_main(const struct board_metric *metric)
{
    return metric->is_custom || metric->series <= SERIES_E2E_MS || metric->series == SERIES_TASK_MS;
}

static int count_table_rows(const struct board *board, bool only_main)
{
    int rows = 1 + (int)board->level_count;
    for (size_t i = 0; i < board->metric_count; i++) {
        rows += !only_main || is_main(&board->metrics[i]);
    }
    return (int)max_i64(rows, 2);
}

/* A narrow window keeps the columns of the lowest rank. A NULL metric gives the heading. */
static int draw_figures(struct area area, int y, const struct board_metric *metric)
{
    static const struct {
        const char *name;
        double percent;
        int rank;
    } columns[] = {{"count", -2, 3}, {"mean", -1, 4}, {"p50", 50, 0}, {"p90", 90, 5},
                   {"p95", 95, 6},   {"p99", 99, 1},  {"max", 100, 2}};
    int shown = (int)max_i64((area.width - 20) / FIGURE_COLUMNS, 1);
    int end = area.width;
    for (size_t i = COUNT_OF(columns); i-- > 0;) {
        double percent = columns[i].percent;
        if (columns[i].rank >= shown) {
            continue;
        }
        if (metric) {
            const struct moments *moments = histogram_moments(metric->histogram);
            struct figure figure =
                percent == -2
                    ? wording_count(moments->count)
                    : wording_figure(percent == -1 ? moments_mean(moments)
                                     : percent == 100
                                         ? moments->max
                                         : histogram_percentile(metric->histogram, percent));
            area_right(area, end, y, percent == -2 ? STYLE_DIM : STYLE_PLAIN, figure.text);
        } else {
            area_right(area, end, y, STYLE_BOLD, columns[i].name);
        }
        end -= FIGURE_COLUMNS;
    }
    return end;
}

static void draw_level(struct area area, int y, int label_end, const struct board_level *level)
{
    area_text(area_part(area, 0, y, label_end, 1), 0, 0, STYLE_PLAIN, span_of(level->label));
    area_right(area, label_end + FIGURE_COLUMNS, y, STYLE_PLAIN, word_whole(level->value).text);
    if (isnan(level->per_s)) {
        area_text(area, label_end + FIGURE_COLUMNS + 1, y, STYLE_DIM, span_of("last"));
    } else {
        area_printf(area, label_end + FIGURE_COLUMNS + 1, y, STYLE_DIM, "in all, %s/s",
                    wording_figure(level->per_s).text);
    }
}

static void draw_table(const struct scene *scene, struct area area)
{
    const struct board *board = scene->board;
    const struct board_metric *chosen = board_metric(board, scene->controls->series);
    bool only_main = count_table_rows(board, false) > area.height;
    int rows = count_table_rows(board, only_main);
    int end = rows > area.height ? area.height - 1 : area.height;
    int label_end = draw_figures(area, 0, NULL);
    area_printf(area_part(area, 0, 0, label_end, 1), 0, 0, STYLE_BOLD, "%c%s",
                toupper((unsigned char)board->window_name[0]), board->window_name + 1);
    int y = 1;
    for (size_t i = 0; i < board->metric_count && y < end; i++) {
        const struct board_metric *metric = &board->metrics[i];
        if (!only_main || is_main(metric)) {
            draw_figures(area, y, metric);
            area_text(area_part(area, 0, y++, label_end + 2, 1), 0, 0,
                      metric == chosen ? STYLE_ACCENT : STYLE_PLAIN, span_of(metric->label));
        }
    }
    for (size_t i = 0; i < board->level_count && y < end; i++) {
        draw_level(area, y++, label_end, &board->levels[i]);
    }
    if (y == 1 && end > 1) {
        area_text(area, 0, 1, STYLE_DIM, span_of("No latencies: no request has succeeded."));
    } else if (y < rows) {
        area_printf(area, 0, y, STYLE_DIM, "and %d more in view 2", rows - y);
    }
}

static void draw_workers(const struct board *board, struct area area, int y)
{
    int64_t in_state[WORKER_LOST + 1] = {0};
    double cpu_percent = NAN;
    double lag_ms = NAN;
    for (const struct worker_result *worker = board->workers;
         worker < board->workers + board->worker_count; worker++) {
        in_state[worker->state]++;
        cpu_percent = fmax(cpu_percent, worker->cpu_percent);
        lag_ms = fmax(lag_ms, fmax(worker->max_send_lag_ms, worker->max_read_lag_ms));
    }
    area_text(area, 0, y, STYLE_BOLD, span_of("Workers"));
    int x = LEAD_COLUMNS;
    for (enum worker_state state = 0; state <= WORKER_LOST; state++) {
        if (in_state[state] > 0) {
            bool is_bad = state == WORKER_SILENT || state == WORKER_LOST;
            x = area_printf(area, x, y, is_bad ? STYLE_BAD | STYLE_BOLD : STYLE_PLAIN,
                            "%" PRId64 " %s, ", in_state[state], worker_state_name(state));
        }
    }
    area_printf(area, x, y, STYLE_DIM, "highest CPU %s%s, highest lag %s%s",
                wording_figure(cpu_percent).text, isnan(cpu_percent) ? "" : "%",
                wording_figure(lag_ms).text, isnan(lag_ms) ? "" : " ms");
}

static int count_notices(const struct board *board)
{
    return 1 + (board->error_count > 0) + (board->reasons.count + board->warnings.count > 0);
}

static void draw_notices(const struct board *board, struct area area)
{
    int y = 0;
    if (board->reasons.count + board->warnings.count > 0) {
        bool is_reason = board->reasons.count > 0;
        /* The user's own cap is among the reasons, and leaves the verdict valid. */
        area_text(area, 0, y, (board->valid ? STYLE_WARNING : STYLE_BAD) | STYLE_BOLD,
                  span_of(board->valid ? "Warning" : "Invalid"));
        area_text(area, LEAD_COLUMNS, y++, STYLE_PLAIN,
                  span_of((is_reason ? board->reasons : board->warnings).items[0]));
    }
    if (board->error_count > 0) {
        area_text(area, 0, y, STYLE_BAD | STYLE_BOLD, span_of("Errors"));
        area_printf(area, LEAD_COLUMNS, y++, STYLE_PLAIN, "%s%" PRId64 " %s: %s",
                    board->error_count > 1 ? "the commonest, " : "", board->errors[0].count,
                    board->errors[0].kind, board->errors[0].message);
    }
    draw_workers(board, area, y);
}

void overview_draw(const struct scene *scene, struct area area)
{
    const struct board *board = scene->board;
    bool has_spread =
        area.width >= TABLE_COLUMNS + 3 + MIN_SPREAD_COLUMNS && board->metric_count > 0;
    int notice_rows = count_notices(board);
    int gap = area.height >= 17;
    int room = area.height - TILE_ROWS - notice_rows - 2 * gap;
    int table_rows = count_table_rows(board, room < 20);
    table_rows = has_spread && room >= 20 ? (int)max_i64(table_rows, room / 3) : table_rows;
    /* A script's own metrics may take the place of the charts, but not of tall ones. */
    table_rows = (int)min_i64(table_rows, room >= 20 ? room / 2 : room);
    int chart_rows = room - table_rows - gap;
    int y = TILE_ROWS + gap;
    draw_tiles(scene, area);
    if (chart_rows >= MIN_CHART_ROWS) {
        bool is_stacked = chart_rows >= 15;
        /* Two rows of charts and the gap between them make an odd number. */
        int spare = is_stacked && chart_rows % 2 == 0;
        chart_rows -= spare;
        table_rows += spare;
        int columns = area.width < 60 ? 1 : !is_stacked && area.width >= 150 ? 4 : 2;
        charts_draw(scene, area_part(area, 0, y, area.width, chart_rows), columns, 1 + is_stacked);
        y += chart_rows + gap;
    } else {
        table_rows = room;
    }
    if (table_rows >= 2) {
        draw_table(scene, area_part(area, 0, y, TABLE_COLUMNS, table_rows));
    }
    if (has_spread && table_rows >= 4) {
        spread_draw(scene, area_part(area, TABLE_COLUMNS + 3, y, area.width, table_rows));
    }
    y = (int)max_i64(area.height - notice_rows, TILE_ROWS);
    draw_notices(board, area_part(area, 0, y, area.width, notice_rows));
}
