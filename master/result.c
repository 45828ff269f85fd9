#include "master/result.h"

#include <math.h>
#include <stdlib.h>

#define SEVERAL_TOKENS_PER_EVENT 1.05

static void free_breakdown(struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->count; i++) {
        stats_free(&breakdown->parts[i].stats);
    }
    free(breakdown->parts);
}

void result_free(struct result *result)
{
    for (size_t label = 0; label < LABEL_MESSAGE; label++) {
        free_breakdown(&result->whole_run_by[label]);
        free_breakdown(&result->steady_state_by[label]);
        for (size_t i = 0; i < result->stage_count; i++) {
            free_breakdown(&result->stages[i].by[label]);
        }
    }
    free(result->stages);
    buffer_free(&result->server);
    buffer_free(&result->requests);
    buffer_free(&result->load);
    stats_free(&result->own_steady);
    batches_free(&result->own_batches);
    free(result->thresholds);
    buffer_free(&result->why_not_steady);
    free(result->workers);
    text_list_free(&result->reasons);
    text_list_free(&result->warnings);
    *result = (struct result){0};
}

const struct window *result_main_window(const struct result *result)
{
    return result->steady_state.stats ? &result->steady_state : &result->whole_run;
}

const struct breakdown *result_main_breakdown(const struct result *result, enum series_label label)
{
    return &(result->steady_state.stats ? result->steady_state_by : result->whole_run_by)[label];
}

const char *result_main_window_name(const struct result *result)
{
    return !result->steady_state.stats ? "whole run"
           : result->window_was_chosen ? "chosen window"
                                       : "steady state";
}

const char *result_window_title(const struct result *result, const struct window *window)
{
    return window == &result->whole_run ? "Whole run"
           : result->window_was_chosen  ? "Chosen window"
                                        : "Steady state";
}

static bool generates(const struct plan *plan)
{
    return plan->work == WORK_GENERATE && !plan->script;
}

bool result_has_output(const struct result *result)
{
    return generates(result->plan) || stats_total(result->whole_run.stats, SERIES_OUTPUT_TOTAL) > 0;
}

bool result_has_input(const struct result *result)
{
    return generates(result->plan) || stats_total(result->whole_run.stats, SERIES_INPUT_TOTAL) > 0;
}

struct window result_make_window(const struct stats *stats, const struct timeline *timeline,
                                 const struct gauges *gauges, bool is_whole, int64_t from,
                                 int64_t until_ns)
{
    int64_t until = is_whole ? INT32_MAX : interval_of(until_ns);
    struct window window = {
        .stats = stats,
        .gauges = gauges,
        .start_ns = from * INTERVAL_NS,
        .duration_ns = until_ns - from * INTERVAL_NS,
        .peak_in_flight = timeline_mean(timeline, from, until).peak_in_flight,
        .requests_series = is_whole ? SERIES_OK : SERIES_REQUESTS_SERVED,
        .input_series = is_whole ? SERIES_INPUT_TOTAL : SERIES_INPUT_SERVED,
        .audio_series = is_whole ? SERIES_AUDIO_TOTAL_S : SERIES_AUDIO_SERVED_S,
    };
    /* The last interval may be a fraction of a second, and then understates its rate. */
    window.peak_output_tokens_per_s = fmax(timeline_peak_output_tokens(timeline, from, until),
                                           window_per_s(&window, SERIES_OUTPUT_TOTAL));
    return window;
}

bool window_is_whole(const struct window *window)
{
    return window->requests_series == SERIES_OK;
}

int64_t window_lost(const struct window *window)
{
    const struct stats *stats = window->stats;
    return llround(stats_total(stats, SERIES_SENT) - stats_total(stats, SERIES_OK) -
                   stats_total(stats, SERIES_FAILED) - stats_total(stats, SERIES_CUT_OFF));
}

bool window_is_estimated(const struct window *window, size_t series)
{
    /* A request that never ended never got its final count. */
    return stats_total(window->stats, series) > 0 ||
           stats_total(window->stats, SERIES_CUT_OFF) > 0 || window_lost(window) > 0;
}

bool window_input_is_unknown(const struct window *window, const struct plan *plan)
{
    return plan->work != WORK_HTTP && !plan->script &&
           stats_total(window->stats, window->input_series) == 0 &&
           stats_total(window->stats, window->requests_series) > 0;
}

double window_input_tokens(const struct window *window, const struct plan *plan)
{
    return window_input_is_unknown(window, plan)
               ? NAN
               : (double)stats_count(window->stats, window->input_series);
}

double window_input_tokens_per_s(const struct window *window, const struct plan *plan)
{
    return window_input_is_unknown(window, plan) ? NAN : window_per_s(window, window->input_series);
}

double window_inputs_per_s(const struct window *window, const struct plan *plan)
{
    return window_per_s(window, window->requests_series) * (double)plan_inputs(plan) -
           window_per_s(window, SERIES_INPUTS_LACKING);
}

int64_t window_tasks(const struct window *window)
{
    return stats_count(window->stats, SERIES_SENT) -
           stats_count(window->stats, SERIES_LATER_TURNS) +
           stats_count(window->stats, SERIES_SCRIPT_TASKS);
}

bool window_owns(const struct window *window, const struct series_key *key)
{
    bool owns = true;
    for (enum series_label label = 0; owns && label < LABEL_MESSAGE; label++) {
        owns = span_is(key->labels[label],
                       window->label_value && window->label == label ? window->label_value : "");
    }
    return owns;
}

double window_per_s(const struct window *window, size_t series)
{
    double total = stats_total(window->stats, series);
    return window->duration_ns > 0 ? total / ns_to_s(window->duration_ns) : NAN;
}

double window_percentile(const struct window *window, size_t series, double percent)
{
    const struct histogram *histogram = stats_histogram(window->stats, series);
    return histogram ? histogram_percentile(histogram, percent) : NAN;
}

double window_sum(const struct window *window, size_t series)
{
    const struct histogram *histogram = stats_histogram(window->stats, series);
    const struct moments *moments = histogram ? histogram_moments(histogram) : NULL;
    return moments ? moments->sum : NAN;
}

double window_mean(const struct window *window, size_t series)
{
    const struct histogram *histogram = stats_histogram(window->stats, series);
    return histogram ? moments_mean(histogram_moments(histogram)) : NAN;
}

struct gauge_levels window_gauge(const struct window *window, size_t series)
{
    return gauges_levels(window->gauges, series, interval_of(window->start_ns),
                         divide_up(window->start_ns + window->duration_ns, INTERVAL_NS));
}

double window_tokens_per_event(const struct window *window)
{
    int64_t streams = stats_samples(window->stats, SERIES_TTFT_MS);
    int64_t events = streams + stats_samples(window->stats, SERIES_ITL_MS);
    double ratio = events > 0 ? window_sum(window, SERIES_OUTPUT_TOKENS) / (double)events : 0;
    bool all_are_streams = stats_samples(window->stats, SERIES_OUTPUT_TOKENS) <= streams;
    return all_are_streams && ratio > SEVERAL_TOKENS_PER_EVENT ? ratio : 0;
}

double window_short_share(const struct window *window)
{
    double judged = stats_total(window->stats, SERIES_JUDGED_REPLIES);
    return judged > 0 ? stats_total(window->stats, SERIES_SHORT_REPLIES) / judged : NAN;
}

size_t window_list_errors(const struct window *window, const struct catalog *catalog,
                          bool of_script, size_t *series)
{
    size_t count = 0;
    for (size_t candidate = 0; candidate < catalog_count(catalog) && count < WINDOW_MAX_ERRORS;
         candidate++) {
        const struct series_key *key = catalog_key(catalog, candidate);
        double total = stats_total(window->stats, candidate);
        if (key->kind != SERIES_ERROR || total <= 0 || !window_owns(window, key) ||
            span_is(key->name, SERIES_SCRIPT_ERROR) != of_script) {
            continue;
        }
        size_t at = count++;
        for (; at > 0 && stats_total(window->stats, series[at - 1]) < total; at--) {
            series[at] = series[at - 1];
        }
        series[at] = candidate;
    }
    return count;
}

const char *cluster_change_name(enum cluster_change change)
{
    static const char *const names[] = {
        [CHANGE_JOINED] = "joined", [CHANGE_SILENT] = "silent", [CHANGE_RETURNED] = "returned",
        [CHANGE_LEFT] = "left",     [CHANGE_FAILED] = "failed",
    };
    return (size_t)change < COUNT_OF(names) ? names[change] : NULL;
}

const char *worker_state_name(enum worker_state state)
{
    static const char *const names[] = {
        [WORKER_SENDING] = "sending",   [WORKER_SILENT] = "silent", [WORKER_LEAVING] = "leaving",
        [WORKER_FINISHED] = "finished", [WORKER_LEFT] = "left",     [WORKER_LOST] = "lost",
    };
    return (size_t)state < COUNT_OF(names) ? names[state] : NULL;
}

const char *steering_name(enum steering_kind kind)
{
    static const char *const names[] = {
        [STEERING_RATE] = "qps",      [STEERING_USERS] = "users", [STEERING_PAUSE] = "pause",
        [STEERING_RESUME] = "resume", [STEERING_RESET] = "reset",
    };
    return (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}

const char *run_ending_name(enum run_ending ending)
{
    static const char *const names[] = {
        [ENDED_BY_TIME] = "time",           [ENDED_BY_COUNT] = "count",
        [ENDED_BY_SIGNAL] = "signal",       [ENDED_WITHOUT_WORKERS] = "no_workers",
        [ENDED_BY_THRESHOLD] = "threshold", [ENDED_BY_PRECISION] = "precision",
        [ENDED_NOT_YET] = "unfinished",
    };
    return (size_t)ending < COUNT_OF(names) ? names[ending] : NULL;
}

bool result_lost_a_worker(const struct result *result)
{
    bool lost = false;
    for (size_t i = 0; i < result->worker_count; i++) {
        lost |= result->workers[i].lost;
    }
    return lost;
}

bool result_is_incomplete(const struct result *result)
{
    return result->ending >= ENDED_WITHOUT_WORKERS || result_lost_a_worker(result);
}

size_t result_missed_thresholds(const struct result *result)
{
    size_t missed = 0;
    for (size_t i = 0; i < result->threshold_count; i++) {
        missed += !result->thresholds[i].is_met;
    }
    return missed;
}

enum exit_code result_judgement(const struct result *result)
{
    if (result_is_incomplete(result) || (result->threshold_count > 0 && !result->valid)) {
        return EXIT_CODE_INCOMPLETE;
    }
    return result_missed_thresholds(result) > 0 ? EXIT_CODE_THRESHOLD_MISSED : EXIT_CODE_DONE;
}

/* The margin keeps 7 of 100 within a limit written as 7%, which is not exact in binary. */
bool result_errors_are_within(double count, double all, double max_error_rate)
{
    return count == 0 || fmin(count / all, 1) <= max_error_rate * (1 + 1e-12);
}

bool result_script_failed(const struct result *result, double max_error_rate)
{
    return !result_errors_are_within(stats_total(result->whole_run.stats, SERIES_SCRIPT_ERRORS),
                                     (double)window_tasks(&result->whole_run),
                                     result->goals.forbids_script_errors ? 0 : max_error_rate);
}

enum exit_code result_exit_code(const struct result *result, double max_error_rate)
{
    if (result_judgement(result) != EXIT_CODE_DONE) {
        return result_judgement(result);
    }
    double ok = stats_total(result->whole_run.stats, SERIES_OK);
    double failed = stats_total(result->whole_run.stats, SERIES_FAILED);
    /* A script need not send anything. */
    bool has_success = ok > 0 || (stats_count(result->whole_run.stats, SERIES_SENT) == 0 &&
                                  stats_samples(result->whole_run.stats, SERIES_TASK_MS) > 0);
    bool acceptable = has_success &&
                      result_errors_are_within(failed, ok + failed, max_error_rate) &&
                      !result_script_failed(result, max_error_rate);
    return acceptable ? EXIT_CODE_DONE : EXIT_CODE_REQUESTS_FAILED;
}
