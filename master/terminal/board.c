#include "master/terminal/board.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "master/report/answers.h"
#include "master/report/server/server_report.h"
#include "master/report/summary.h"
#include "master/report/tables.h"
#include "master/report/wording.h"

/* At a low rate one second holds too few tasks to give a rate. */
#define TASKS_PER_HEADLINE 5
#define MAX_HEADLINE_S 10
/* A shorter last point has rates that are mostly chance. */
#define MIN_POINT_S 0.5

void board_free(struct board *board)
{
    struct buffer *texts[] = {&board->stage,  &board->server,         &board->requests,
                              &board->load,   &board->why_not_steady, &board->tables,
                              &board->summary};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buffer_free(texts[i]);
    }
    for (size_t i = 0; i < board->metric_count; i++) {
        histogram_destroy(&board->metrics[i].histogram);
    }
    text_list_free(&board->reasons);
    text_list_free(&board->warnings);
    text_list_free(&board->missed);
    text_list_free(&board->met);
    free(board->points);
    free(board->metrics);
    free(board->levels);
    free(board->errors);
    free(board->workers);
    free(board->steerings);
    *board = (struct board){0};
}

static struct headline headline_of_latest(const struct result *result,
                                          const struct progress *progress)
{
    /* A second that some worker has yet to report would look like a drop, so it waits one turn. */
    int64_t until = progress->elapsed_s - (progress->reported_s < progress->elapsed_s);
    double qps = progress->target.qps;
    int64_t span_s = qps > 0 ? (int64_t)fmin(ceil(TASKS_PER_HEADLINE / qps), MAX_HEADLINE_S) : 1;
    span_s = min_i64(span_s, until);
    if (span_s < 1) {
        return (struct headline){1, NAN, NAN, NAN, NAN, NAN, false, NAN, NAN, NAN};
    }
    struct timeline_row mean = timeline_mean(result->timeline, until - span_s, until);
    double scaled = mean.output_events * window_tokens_per_event(&result->whole_run);
    return (struct headline){
        .span_s = span_s,
        .due_per_s = mean.due,
        .tasks_per_s = mean.tasks,
        .completed_per_s = mean.completed,
        .input_tokens_per_s = mean.input_tokens,
        .output_tokens_per_s = fmax(mean.output_tokens, scaled),
        .is_output_scaled = scaled > mean.output_tokens,

        .mean_in_flight = mean.mean_in_flight,
        .peak_in_flight = (double)mean.peak_in_flight,
        .users = gauges_change(result->whole_run.gauges, SERIES_USERS, 0, until),
    };
}

static struct headline headline_of_window(const struct result *result)
{
    const struct window *window = result_main_window(result);
    int64_t from = interval_of(window->start_ns);
    int64_t until = divide_up(window->start_ns + window->duration_ns, INTERVAL_NS);
    struct timeline_row mean = timeline_mean(result->timeline, from, until);
    double scale =
        window->duration_ns > 0 ? (double)(until - from) / ns_to_s(window->duration_ns) : NAN;
    /* The whole run includes the drain, in which nothing is due. */
    bool is_scheduled = plan_is_paced(result->plan) && !result->steady_state.stats;
    return (struct headline){
        .due_per_s = is_scheduled ? result->schedule.target_per_s : mean.due * scale,
        .tasks_per_s = is_scheduled ? result->schedule.achieved_per_s : mean.tasks * scale,
        .completed_per_s = window_per_s(window, window->requests_series),
        .input_tokens_per_s = window_input_tokens_per_s(window, result->plan),
        .output_tokens_per_s = window_per_s(window, SERIES_OUTPUT_TOTAL),
        .mean_in_flight = mean.mean_in_flight * scale,
        .peak_in_flight = (double)window->peak_in_flight,
        .users = window_gauge(window, SERIES_USERS).max,
    };
}

static bool add_metric(struct board *board, const struct stats *stats, size_t series,
                       const char *label)
{
    const struct histogram *histogram = stats_histogram(stats, series);
    if (!histogram) {
        return true;
    }
    struct board_metric *metric = &board->metrics[board->metric_count++];
    metric->series = series;
    metric->is_custom = series >= SERIES_BUILT_IN_COUNT;
    snprintf(metric->label, sizeof metric->label, "%s", label);
    metric->histogram = histogram_new();
    return metric->histogram && histogram_merge(metric->histogram, histogram);
}

static void add_level(struct board *board, const struct window *window, size_t series,
                      const struct series_key *key)
{
    struct board_level *level = &board->levels[board->level_count++];
    bool is_gauge = key->kind == SERIES_GAUGE;
    snprintf(level->label, sizeof level->label, "%s", key->name.data);
    level->value =
        is_gauge ? window_gauge(window, series).last : stats_total(window->stats, series);
    level->per_s = is_gauge ? NAN : window_per_s(window, series);
}

static bool copy_metrics(struct board *board, const struct result *result)
{
    static const struct {
        size_t series;
        const char *label;
    } built_in[] = {
        {SERIES_TTFT_MS, "TTFT (ms)"},
        {SERIES_ITL_MS, "ITL (ms)"},
        {SERIES_TPOT_MS, "TPOT (ms)"},
        {SERIES_E2E_MS, "End to end (ms)"},
        {SERIES_TASK_MS, "Whole task (ms)"},
        {SERIES_TTFT_FROM_DUE_MS, "TTFT from due (ms)"},
        {SERIES_E2E_FROM_DUE_MS, "End to end from due (ms)"},
        {SERIES_SEND_LAG_MS, "Send lag (ms)"},
        {SERIES_READ_LAG_MS, "Read lag (ms)"},
    };
    const struct window *window = result_main_window(result);
    size_t custom = 0;
    for (size_t series = 0; series < catalog_count(result->catalog); series++) {
        custom += catalog_is_custom(result->catalog, series);
    }
    board->metrics = calloc(COUNT_OF(built_in) + custom, sizeof *board->metrics);
    board->levels = calloc(custom + 1, sizeof *board->levels);
    bool ok = board->metrics && board->levels;
    for (size_t i = 0; ok && i < COUNT_OF(built_in); i++) {
        ok = add_metric(board, window->stats, built_in[i].series, built_in[i].label);
    }
    for (size_t series = 0; ok && series < catalog_count(result->catalog); series++) {
        const struct series_key *key = catalog_key(result->catalog, series);
        if (!catalog_is_custom(result->catalog, series)) {
            continue;
        }
        if (key->kind == SERIES_HISTOGRAM) {
            ok = add_metric(board, window->stats, series, key->name.data);
        } else {
            add_level(board, window, series, key);
        }
    }
    return ok;
}

static bool copy_errors(struct board *board, const struct result *result)
{
    size_t series[2 * WINDOW_MAX_ERRORS];
    size_t count = window_list_errors(&result->whole_run, result->catalog, false, series);
    count += window_list_errors(&result->whole_run, result->catalog, true, series + count);
    board->errors = calloc(count + 1, sizeof *board->errors);
    for (size_t i = 0; board->errors && i < count; i++) {
        const struct series_key *key = catalog_key(result->catalog, series[i]);
        struct board_error *error = &board->errors[board->error_count++];
        error->count = stats_count(result->whole_run.stats, series[i]);
        text_sanitize(error->kind, sizeof error->kind, key->name);
        text_sanitize(error->message, sizeof error->message, key->labels[LABEL_MESSAGE]);
    }
    return board->errors != NULL;
}

/* As far back as a reply can be that has not ended. */
static void scale_latest_points(struct board *board, const struct result *result)
{
    double ratio = window_tokens_per_event(&result->whole_run);
    const struct histogram *latency = stats_histogram(result->whole_run.stats, SERIES_E2E_MS);
    for (size_t i = board->point_count; ratio > 0 && latency && i > 0; i--) {
        struct time_point *point = &board->points[i - 1];
        int64_t until = point->start_s + (int64_t)ceil(point->length_s);
        if (board->elapsed_s - (double)until > 1 + histogram_moments(latency)->max / 1000) {
            break;
        }
        double events = timeline_mean(result->timeline, point->start_s, until).output_events;
        point->output_tokens_per_s = fmax(point->output_tokens_per_s, events * ratio);
    }
}

static bool copy_points(struct board *board, const struct result *result,
                        const struct progress *progress)
{
    size_t count = points_count(result);
    board->points = calloc(count + 1, sizeof *board->points);
    if (!board->points) {
        return false;
    }
    points_read(result, 0, count, board->points);
    if (count > 0) {
        const struct time_point *last = &board->points[count - 1];
        count -= progress ? (double)last->start_s + last->length_s > (double)progress->reported_s
                          : count > 1 && last->length_s < MIN_POINT_S;
    }
    board->point_count = count;
    if (progress) {
        scale_latest_points(board, result);
    }
    return true;
}

static bool word_thresholds(struct board *board, const struct result *result)
{
    struct buffer text = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < result->threshold_count; i++) {
        const struct threshold_result *threshold = &result->thresholds[i];
        buffer_clear(&text);
        buffer_printf(&text, "%s: ", threshold->text);
        answers_describe_threshold(threshold, &text);
        ok = !text.failed &&
             text_list_add(threshold->is_met ? &board->met : &board->missed, buffer_span(&text));
    }
    buffer_free(&text);
    return ok;
}

static bool copy_list(struct text_list *to, const struct text_list *from)
{
    bool ok = true;
    for (size_t i = 0; ok && i < from->count; i++) {
        ok = text_list_add(to, span_of(from->items[i]));
    }
    return ok;
}

static void *copy_array(const void *items, size_t count, size_t item_size)
{
    void *copy = calloc(count + 1, item_size);
    return copy && count > 0 ? memcpy(copy, items, count * item_size) : copy;
}

static void word_stage(const struct plan *plan, int64_t elapsed_s, struct buffer *out)
{
    for (size_t stage = 0; stage < plan->stages.count; stage++) {
        if (elapsed_s * NS_PER_S < plan_stage_start_ns(plan, stage + 1)) {
            wording_stage(plan, stage, out);
            return;
        }
    }
}

static bool copy_texts(struct board *board, const struct result *result)
{
    buffer_append_text(&board->server, buffer_text(&result->server));
    buffer_append_text(&board->requests, buffer_text(&result->requests));
    buffer_append_text(&board->load, buffer_text(&result->load));
    buffer_append_text(&board->why_not_steady, buffer_text(&result->why_not_steady));
    tables_write_percentiles(result, &board->tables);
    tables_write_custom(result, &board->tables);
    tables_write_totals(result, &board->tables);
    tables_write_parts(result, &board->tables);
    server_write_summary(result, &board->tables);
    if (board->is_live) {
        word_stage(result->plan, (int64_t)board->elapsed_s, &board->stage);
    } else {
        summary_write(result, &board->summary);
    }
    return !board->server.failed && !board->requests.failed && !board->load.failed &&
           !board->why_not_steady.failed && !board->tables.failed && !board->stage.failed &&
           !board->summary.failed && copy_list(&board->reasons, &result->reasons) &&
           copy_list(&board->warnings, &result->warnings) && word_thresholds(board, result);
}

bool board_fill(struct board *board, const struct result *result, const struct progress *progress)
{
    const struct plan *plan = result->plan;
    const struct window *whole = &result->whole_run;
    const struct window *steady = &result->steady_state;
    board_free(board);
    *board = (struct board){
        .has_figures = true,
        .is_live = progress != NULL,
        .phase = progress ? progress->phase : PHASE_DRAINING,
        .ending = result->ending,
        .elapsed_s =
            progress ? (double)progress->elapsed_s : ns_to_s(whole->start_ns + whole->duration_ns),
        .run_time_s = ns_to_s(plan->run_time_ns),
        .task_limit = plan->num_requests,
        .stage_count = plan->stages.count,
        .has_rate = plan_has_rate(plan),
        .is_paced = plan_is_paced(plan),
        .has_tokens = result_has_output(result),
        .has_input_tokens = window_input_tokens(whole, plan) > 0,
        .planned_users = plan_users(plan),
        .task_name = plan_task_name(plan),
        .window_name = result_main_window_name(result),
        .steady_from_s = steady->stats ? ns_to_s(steady->start_ns) : NAN,
        .steady_until_s = steady->stats ? ns_to_s(steady->start_ns + steady->duration_ns) : NAN,
        .window_was_chosen = result->window_was_chosen,
        .headline = progress ? headline_of_latest(result, progress) : headline_of_window(result),
        .tasks = window_tasks(whole),
        .ok = stats_count(whole->stats, SERIES_OK),
        .failed = stats_count(whole->stats, SERIES_FAILED),
        .output_tokens = stats_count(whole->stats, SERIES_OUTPUT_TOTAL),
        .script_errors = stats_count(whole->stats, SERIES_SCRIPT_ERRORS),
        .valid = result->valid,
        .workers = copy_array(result->workers, result->worker_count, sizeof *result->workers),
        .worker_count = result->worker_count,
        .steerings =
            copy_array(result->steerings, result->steering_count, sizeof *result->steerings),
        .steering_count = result->steering_count,
    };
    bool ok = board->workers && board->steerings && copy_texts(board, result) &&
              copy_metrics(board, result) && copy_errors(board, result) &&
              copy_points(board, result, progress);
    if (!ok) {
        board_free(board);
    }
    return ok;
}

const struct board_metric *board_metric(const struct board *board, size_t series)
{
    for (size_t i = 0; i < board->metric_count; i++) {
        if (board->metrics[i].series == series) {
            return &board->metrics[i];
        }
    }
    return board->metric_count > 0 ? board->metrics : NULL;
}
