/* Which figures the charts over time show. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "master/terminal/plot.h"
#include "master/terminal/views.h"

#define GAP_COLUMNS 3

#define POINT_READER(field)                                   \
    static double read_##field(const void *points, size_t at) \
    {                                                         \
        return ((const struct time_point *)points)[at].field; \
    }
POINT_READER(due_per_s)
POINT_READER(tasks_per_s)
POINT_READER(completed_per_s)
POINT_READER(failed_per_s)
POINT_READER(output_tokens_per_s)
POINT_READER(mean_in_flight)
POINT_READER(users)

static double read_p50(const void *source, size_t at)
{
    const struct trend *trend = source;
    return trend && at < trend->count ? trend->points[at].p50 : NAN;
}

static double read_p99(const void *source, size_t at)
{
    const struct trend *trend = source;
    return trend && at < trend->count ? trend->points[at].p99 : NAN;
}

static struct plot plot_latency(const struct scene *scene)
{
    const struct board_metric *metric = board_metric(scene->board, scene->controls->series);
    const struct trend *trend =
        metric && scene->trend->series == metric->series ? scene->trend : NULL;
    return (struct plot){
        metric ? metric->label : "Latency", {"p50", read_p50, trend}, {"p99", read_p99, trend}};
}

void charts_draw(const struct scene *scene, struct area area, int columns, int rows)
{
    const struct board *board = scene->board;
    const struct time_point *points = board->points;
    char rate_title[32];
    snprintf(rate_title, sizeof rate_title, "%c%ss/s", toupper((unsigned char)board->task_name[0]),
             board->task_name + 1);
    struct plot failures = {
        "Replies/s", {"ok", read_completed_per_s, points}, {"failed", read_failed_per_s, points}};
    struct plot plots[] = {
        {rate_title, {"sent", read_tasks_per_s, points}, {"due", read_due_per_s, points}},
        plot_latency(scene),
        {"Output tokens/s", {"tokens", read_output_tokens_per_s, points}, {0}},
        {"In flight",
         {"mean", read_mean_in_flight, points},
         {board->has_rate ? NULL : "users", read_users, points}},
    };
    if (!board->is_paced) {
        plots[0].second = board->failed > 0 ? failures.second : (struct plot_line){0};
    }
    if (!board->has_tokens) {
        plots[2] = failures;
    }
    int width = (area.width + GAP_COLUMNS) / columns;
    int height = (area.height + 1) / rows;
    for (int i = 0; i < columns * rows && i < (int)COUNT_OF(plots); i++) {
        plot_draw(&plots[i], board,
                  area_part(area, i % columns * width, i / columns * height, width - GAP_COLUMNS,
                            height - 1));
    }
}
