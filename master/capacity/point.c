#include "master/capacity/point.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/random.h"
#include "common/population.h"
#include "common/schedule.h"
#include "master/analysis/confidence.h"
#include "master/analysis/steady.h"
#include "master/analysis/threshold.h"
#include "master/report/wording.h"

/* Of the requests that arrive, the share that may pile up or stay unsent. */
#define SHORTFALL_TOLERANCE 0.02
#define BACKLOG_DEVIATIONS 3
/* Replies of different lengths make even constant arrivals scatter. */
#define LEAST_VARIANCE 0.02
/* How exactly a run tells the rate that was served. */
#define SERVED_TOLERANCE 0.01
/* Mean latency over the least. */
#define QUEUED_RATIO 2

struct spot spot_of(const struct plan *plan)
{
    return (struct spot){
        {plan->qps, (double)plan->users, (double)plan->prompt_tokens, (double)plan->max_tokens}};
}

void spot_apply(const struct spot *spot, struct plan *plan)
{
    plan->qps = spot->at[DIMENSION_QPS];
    plan->users = llround(spot->at[DIMENSION_USERS]);
    plan->prompt_tokens = llround(spot->at[DIMENSION_PROMPT_TOKENS]);
    plan->max_tokens = llround(spot->at[DIMENSION_MAX_TOKENS]);
}

void dimension_describe(enum dimension dimension, double value, struct buffer *out)
{
    static const char *const nouns[] = {"request", "user", "token", "token"};
    static const char *const endings[] = {"/s", "", " in", " out"};
    buffer_printf(out, "%.10g %s%s%s", value, nouns[dimension], value == 1 ? "" : "s",
                  endings[dimension]);
}

const char *dimension_key(enum dimension dimension)
{
    static const char *const keys[] = {"qps", "users", "prompt_tokens", "max_tokens"};
    return keys[dimension];
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {"ok",      "missed",     "unsteady", "errors",
                                                     "cut_off", "overloaded", "invalid"};
    return names[outcome];
}

const char *point_figure_name(enum point_figure figure)
{
#define NAME_FIGURE(id, name) name,
    static const char *const names[] = {POINT_FIGURES(NAME_FIGURE)};
    return names[figure];
}

int64_t point_seed(int64_t seed, size_t number)
{
    struct random random = random_for(seed, RANDOM_POINT, (int64_t)number);
    return 1 + (int64_t)random_below(&random, (UINT64_C(1) << 53) - 1);
}

static int64_t sending_end(const struct result *result)
{
    return result->sent_until_ns / INTERVAL_NS;
}

/* Tokens flow more evenly than requests end, so they tell a slow server's rate better. */
static double find_served_per_s(const struct result *result)
{
    int64_t until = sending_end(result);
    if (until < 1) {
        return NAN;
    }
    struct timeline_row mean = timeline_mean(result->timeline, until / 4, until);
    const struct stats *whole = result->whole_run.stats;
    double tokens_each = measure_by_name("output_tokens.mean", result, &result->whole_run);
    double requests_per_s = result->plan->stream && tokens_each > 0 && mean.output_tokens > 0
                                ? mean.output_tokens / tokens_each
                                : mean.completed;
    double requests_each =
        stats_total(whole, SERIES_SENT) / (double)window_tasks(&result->whole_run);
    return requests_per_s / requests_each / (double)plan_lanes(result->plan);
}

/* Finer than the steady state's own test, which lets a few percent too many pass. */
static bool backlog_grew(const struct result *result)
{
    int64_t until = sending_end(result);
    int64_t from =
        result->steady_state.stats ? result->steady_state.start_ns / INTERVAL_NS : until / 4;
    int64_t third = (until - from) / 3;
    double quickest_s = measure_by_name("e2e_ms.min", result, &result->whole_run) / 1000;
    bool is_filled = result->steady_state.stats ||
                     (!plan_has_long_tasks(result->plan) && quickest_s <= (double)from);
    if (third < 1 || !is_filled) {
        return false;
    }
    struct timeline_row first = timeline_mean(result->timeline, from, from + third);
    struct timeline_row last = timeline_mean(result->timeline, until - third, until);
    double sent =
        timeline_mean(result->timeline, from, until).sent * (double)(until - third - from);
    double variance = fmax(schedule_gap_variance(result->plan), LEAST_VARIANCE);
    double chance = BACKLOG_DEVIATIONS * sqrt(2 * variance * first.mean_in_flight);
    return last.mean_in_flight - first.mean_in_flight > SHORTFALL_TOLERANCE * sent + chance;
}

static bool is_overloaded(const struct result *result)
{
    if (!plan_is_paced(result->plan)) {
        return false;
    }
    struct buffer unused = {0};
    int64_t until = sending_end(result);
    bool grew =
        backlog_grew(result) ||
        (!result->steady_state.stats && !plan_has_long_tasks(result->plan) &&
         measure_by_name("e2e_ms.min", result, &result->whole_run) / 1000 <= (double)until / 4 &&
         steady_queue_grew(result->plan, result->timeline, until / 4, until, &unused));
    buffer_free(&unused);
    return grew;
}

static bool was_held_by_cap(const struct result *result)
{
    return plan_is_paced(result->plan) && result->plan->users > 0 &&
           stats_total(result->whole_run.stats, SERIES_CAP_WAITS) > 0 &&
           result->schedule.achieved_per_s <
               (1 - SHORTFALL_TOLERANCE) * result->schedule.target_per_s;
}

/* A warm-up of a fixed length does not wait for --spawn-rate. One second is the usual spread. */
static bool began_before_its_users(const struct result *result)
{
    const struct plan *plan = result->plan;
    return result->steady_state.stats &&
           (plan->spawn_rate_per_s > 0 || plan->spawn_jitter_ns > 0) &&
           population_full_ns(plan, (struct pace){0}) > result->steady_state.start_ns + NS_PER_S;
}

static bool has_too_many_errors(const struct result *result, double max_error_rate)
{
    struct result unjudged = *result;
    unjudged.threshold_count = 0;
    return result_exit_code(&unjudged, max_error_rate) == EXIT_CODE_REQUESTS_FAILED;
}

static void explain_errors(const struct result *result, struct error *reason)
{
    const struct stats *whole = result->whole_run.stats;
    size_t series[WINDOW_MAX_ERRORS];
    if (window_list_errors(&result->whole_run, result->catalog, false, series) == 0) {
        error_set(reason, "%s",
                  stats_count(whole, SERIES_SCRIPT_ERRORS) > 0 ? "the script failed"
                                                               : "no request succeeded");
        return;
    }
    const struct series_key *key = catalog_key(result->catalog, series[0]);
    struct span message = key->labels[LABEL_MESSAGE];
    error_set(reason, "%" PRId64 " of %" PRId64 " requests failed, most often with %.*s (%.*s)",
              stats_count(whole, SERIES_FAILED), stats_count(whole, SERIES_SENT),
              (int)key->name.size, key->name.data, (int)message.size, message.data);
}

static void explain_misses(const struct result *result, struct error *reason)
{
    for (size_t i = 0; i < result->threshold_count; i++) {
        const struct threshold_result *found = &result->thresholds[i];
        if (!found->is_met) {
            error_set(reason, "%s%s%s is missed, with %s%s%s", reason->message,
                      reason->message[0] ? "; " : "", found->text,
                      wording_figure(found->value).text, found->remark[0] ? ": " : "",
                      found->remark);
        }
    }
}

static enum outcome judge(const struct result *result, struct point *point)
{
    struct error *reason = &point->reason;
    int64_t cut_off = stats_count(result->whole_run.stats, SERIES_CUT_OFF);
    if (!result->valid) {
        error_set(reason, "%s", result->reasons.count > 0 ? result->reasons.items[0] : "");
        return OUTCOME_INVALID;
    }
    if (was_held_by_cap(result)) {
        error_set(reason, "the cap of %" PRId64 " in flight let only %s/s through",
                  result->plan->users, wording_figure(result->schedule.achieved_per_s).text);
        return OUTCOME_OVERLOADED;
    }
    if (is_overloaded(result)) {
        error_set(reason, "the queue kept growing, as the server served only about %s/s",
                  wording_figure(point->served_per_s).text);
        return OUTCOME_OVERLOADED;
    }
    if (cut_off > 0) {
        error_set(reason, "%" PRId64 " of the requests were still open after --stop-timeout",
                  cut_off);
        return OUTCOME_CUT_OFF;
    }
    if (point->has_too_many_errors) {
        explain_errors(result, reason);
        return OUTCOME_ERRORS;
    }
    if (began_before_its_users(result)) {
        error_set(reason,
                  "the warm-up ended before all users had started; %s --steady-state and -t",
                  result->plan->spawn_jitter_ns > 0 ? "lower --spawn-jitter, or raise"
                                                    : "raise --spawn-rate, or");
        return OUTCOME_UNSTEADY;
    }
    if (!point->is_steady) {
        error_set(reason, "no steady state, as %s", buffer_text(&result->why_not_steady));
    }
    explain_misses(result, reason);
    return !point->is_steady ? OUTCOME_UNSTEADY : reason->message[0] ? OUTCOME_MISSED : OUTCOME_OK;
}

/* Only latencies, since a share of errors or of good requests jumps. */
static double find_strain(const struct result *result)
{
    double strain = NAN;
    for (size_t i = 0; i < result->threshold_count; i++) {
        struct threshold threshold;
        struct error error;
        if (threshold_parse(result->thresholds[i].text, &threshold, &error) &&
            !threshold.measure.figure && threshold.limit > 0 && result->thresholds[i].value > 0) {
            double ratio = result->thresholds[i].value / threshold.limit;
            strain = fmax(strain, threshold.is_upper ? ratio : 1 / ratio);
        }
    }
    return strain;
}

static bool has_few_samples(const struct result *result, const char *name)
{
    struct measure measure = measure_named(name);
    const struct histogram *histogram =
        measure_histogram(&measure, result, result_main_window(result));
    return measure.kind == MEASURE_PERCENTILE && histogram &&
           confidence_has_few_samples(histogram_moments(histogram)->count, measure.percent);
}

struct point point_assess(const struct result *result, double max_error_rate)
{
    const struct window *whole = &result->whole_run;
    struct point point = {
        .spot = spot_of(result->plan),
        .seed = result->plan->seed,
        .is_steady = result->steady_state.stats != NULL,
        .has_too_many_errors = has_too_many_errors(result, max_error_rate),
        .served_per_s = find_served_per_s(result),
        .strain = find_strain(result),
        .has_queued = measure_by_name("e2e_ms.mean", result, whole) >
                      QUEUED_RATIO * measure_by_name("e2e_ms.min", result, whole),
    };
    for (enum point_figure figure = 0; figure < POINT_FIGURE_COUNT; figure++) {
        point.figures[figure] =
            measure_by_name(point_figure_name(figure), result, result_main_window(result));
        point.has_few_samples[figure] = has_few_samples(result, point_figure_name(figure));
    }
    if (!plan_yields_text(result->plan) && !(point.figures[POINT_OUTPUT_PER_S] > 0)) {
        point.figures[POINT_OUTPUT_PER_S] = NAN;
    }
    if (result->plan->work == WORK_HTTP && !(point.figures[POINT_INPUT_PER_S] > 0)) {
        point.figures[POINT_INPUT_PER_S] = NAN;
    }
    point.outcome = judge(result, &point);
    return point;
}

static bool differ_only_in_rate(const struct point *one, const struct point *other)
{
    bool same = one->spot.at[DIMENSION_QPS] > 0 && isfinite(one->spot.at[DIMENSION_QPS]);
    for (enum dimension dimension = DIMENSION_USERS; dimension < DIMENSION_COUNT; dimension++) {
        same &= one->spot.at[dimension] == other->spot.at[dimension];
    }
    return same;
}

void point_revise_passes(struct point *points, size_t count)
{
    double most_served = 0;
    double overloading_rate = 0;
    /* Passes count too, since some servers serve less when they are overloaded. */
    for (const struct point *point = points; point < points + count; point++) {
        if (differ_only_in_rate(point, &points[count - 1]) && point->outcome != OUTCOME_INVALID) {
            most_served = fmax(most_served, point->served_per_s);
            if (point->outcome == OUTCOME_OVERLOADED && point->served_per_s > 0) {
                overloading_rate = fmax(overloading_rate, point->spot.at[DIMENSION_QPS]);
            }
        }
    }
    for (struct point *point = points; point < points + count; point++) {
        double rate = point->spot.at[DIMENSION_QPS];
        /* Failures that are allowed need no serving. */
        double needed = rate * (1 - fmax(point->figures[POINT_ERROR_RATE], 0));
        if (point->outcome == OUTCOME_OK && differ_only_in_rate(point, &points[count - 1]) &&
            rate <= overloading_rate && needed > (1 + SERVED_TOLERANCE) * most_served) {
            point->outcome = OUTCOME_OVERLOADED;
            error_set(&point->reason,
                      "the server served at most about %s/s, also at a higher rate, so a longer "
                      "run would build a queue",
                      wording_figure(most_served).text);
        }
    }
}

void point_free(struct point *point)
{
    free(point->thresholds);
    text_list_free(&point->warnings);
    json_decref(point->result);
    *point = (struct point){0};
}
