/* How the load options depend on each other. An option that would do nothing is refused, since the
 * run would not be the test that its user believes it is. */

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/goal_options.h"
#include "cli/load/load_options.h"
#include "cli/options/duration.h"
#include "cli/output_options.h"
#include "cli/scrape_options.h"
#include "common/base/random.h"
#include "common/schedule.h"
#include "master/report/output_file.h"

#define SLOWEST_QPS 0.000001

/* The highest target is put in the plan but not recorded, since a file with both is refused. */
static bool settle_stages(struct options *options, struct plan *plan, struct error *error)
{
    static const char *const rivals[] = {"qps", "spawn-rate", "burst", "ramp-to", "users"};
    const plan_stages *stages = &plan->stages;
    const char *origin = options_origin(options, "stages");
    if (stages->count == 0) {
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(rivals) - stages->set_rate; i++) {
        if (options_given(options, rivals[i])) {
            return error_set(error, "%s and %s each set the load; keep one", origin,
                             options_origin(options, rivals[i]));
        }
    }
    double peak = 0;
    for (size_t i = 0; i < stages->count; i++) {
        peak = fmax(peak, stages->items[i].target);
    }
    plan->qps = stages->set_rate ? peak : 0;
    plan->users = stages->set_rate ? plan->users : llround(peak);
    char length[DURATION_TEXT_CAPACITY];
    int64_t length_ns = plan_stage_start_ns(plan, stages->count);
    duration_format(length_ns, length);
    if (peak < SLOWEST_QPS) {
        return error_set(error, "%s: no stage has any load; give one a target above 0", origin);
    }
    if (plan->run_time_ns > length_ns) {
        return error_set(error,
                         "%s is longer than the stages, which take %s; remove it, or add one",
                         options_origin(options, "run-time"), length);
    }
    return options_imply(options, "run-time", length, error) &&
           options_imply(options, "steady-state", "off", error);
}

static bool check_users(const struct options *options, const struct plan *plan, struct error *error)
{
    const char *qps = options_origin(options, "qps");
    const char *burst = options_origin(options, "burst");
    const char *spawn_rate = options_origin(options, "spawn-rate");
    bool has_qps = options_given(options, "qps");
    if (plan->burst_ns > 0 && has_qps) {
        return error_set(error, "%s and %s each decide when requests are sent; keep one", burst,
                         qps);
    }
    if (plan->spawn_rate_per_s > 0 && has_qps && plan->users == 0) {
        return error_set(error,
                         "%s does not go with %s alone: at a set rate it makes the cap on requests "
                         "in flight grow; "
                         "add that cap with -u, or raise the rate gradually with --ramp-to",
                         spawn_rate, qps);
    }
    return plan->spawn_batch <= 1 || plan->spawn_rate_per_s > 0 ||
           error_set(error, "%s needs --spawn-rate, which spaces the batches; add it",
                     options_origin(options, "spawn-batch"));
}

/* With --no-oversample the dataset gives the count, once it has been read. */
static bool is_counted(const struct options *options)
{
    const struct load_settings *settings = options_settings(options);
    return settings->plan.num_requests > 0 || !settings->workload.oversamples;
}

static bool check_rate(const struct options *options, const struct plan *plan, struct error *error)
{
    const char *qps = options_origin(options, "qps");
    if (!options_given(options, "qps")) {
        return true;
    }
    if (plan->qps == 0 && !(plan->ramp_to_qps > 0 && plan->ramp_shape == RAMP_LINEAR)) {
        return error_set(error,
                         "%s: 0 is allowed only at the foot of a linear ramp (--ramp-to); give a "
                         "rate above 0",
                         qps);
    }
    if (plan->qps > 0 && plan->qps < SLOWEST_QPS) {
        return error_set(error, "%s: %g is too small; give at least %f", qps, plan->qps,
                         SLOWEST_QPS);
    }
    if (isfinite(plan->qps)) {
        return plan->qps <= PLAN_MAX_QPS ||
               error_set(error, "%s: %.10g is too large; give at most %.0f, or inf", qps, plan->qps,
                         PLAN_MAX_QPS);
    }
    if (plan->users == 0 && !is_counted(options)) {
        return error_set(error,
                         "%s: inf would open requests without end; add --num-requests, or cap "
                         "those in flight with -u",
                         qps);
    }
    return plan_concurrency(plan) <= PLAN_MAX_USERS ||
           error_set(error, "%s: inf would open more than %d requests at once; cap them with -u",
                     qps, PLAN_MAX_USERS);
}

static bool check_ramp_over_requests(const struct options *options, const struct plan *plan,
                                     struct error *error)
{
    const char *ramp_over = options_origin(options, "ramp-over");
    if (plan->ramp_time_ns > 0) {
        return error_set(error, "%s makes the ramp as long as the requests take; remove it, or %s",
                         ramp_over, options_origin(options, "ramp-time"));
    }
    if (plan->rate_per_model) {
        return error_set(error, "%s needs one schedule, but %s gives each model its own; keep one",
                         ramp_over, options_origin(options, "rate-per-model"));
    }
    return is_counted(options) ||
           error_set(error, "%s needs a count to ramp over; add --num-requests", ramp_over);
}

static bool check_ramp(const struct options *options, const struct plan *plan, struct error *error)
{
    const char *ramp_to = options_origin(options, "ramp-to");
    if (plan->ramp_to_qps == 0) {
        const char *idle = plan->ramp_time_ns > 0              ? "ramp-time"
                           : plan->ramp_shape != RAMP_LINEAR   ? "ramp-shape"
                           : plan->ramp_over != RAMP_OVER_TIME ? "ramp-over"
                                                               : NULL;
        return !idle || error_set(error, "%s needs a ramp; add --ramp-to, the rate to reach",
                                  options_origin(options, idle));
    }
    if (!options_given(options, "qps") || isinf(plan->qps)) {
        return error_set(error, "%s needs a finite --qps, the rate to start from", ramp_to);
    }
    if (plan->ramp_over == RAMP_OVER_REQUESTS) {
        return check_ramp_over_requests(options, plan, error);
    }
    if (plan->ramp_time_ns == 0 && plan->run_time_ns == 0 && !is_counted(options)) {
        return error_set(error, "%s needs a length; add --ramp-time, --run-time or --num-requests",
                         ramp_to);
    }
    return true;
}

static bool settle_arrivals(struct options *options, struct plan *plan, struct error *error)
{
    bool has_burstiness = options_given(options, "burstiness");
    const char *burstiness = options_origin(options, "burstiness");
    const char *distribution = options_origin(options, "qps-distribution");
    if (has_burstiness && !options_imply(options, "qps-distribution", "gamma", error)) {
        return false;
    }
    if (has_burstiness && plan->qps_distribution != ARRIVAL_GAMMA) {
        return error_set(error, "%s is the shape of gamma gaps, but %s asks for others; remove one",
                         burstiness, distribution);
    }
    if (plan->qps_distribution != ARRIVAL_CONSTANT && !plan_is_paced(plan)) {
        return error_set(error,
                         "%s shapes the gaps of a set rate; add a finite --qps, or remove it",
                         has_burstiness ? burstiness : distribution);
    }
    if (plan->qps_distribution == ARRIVAL_GAMMA) {
        return options_imply(options, "burstiness", "1", error);
    }
    plan->burstiness = 1; /* not recorded, since reading it back would imply gamma */
    return true;
}

static bool check_gaps(const struct options *options, const struct plan *plan, struct error *error)
{
    const char *fit_gaps = options_origin(options, "fit-gaps");
    if ((plan->first_gap || plan->fits_gaps) && !plan_is_paced(plan)) {
        return error_set(error,
                         "%s is for the gaps of a set rate; add a finite --qps, or remove it",
                         plan->first_gap ? options_origin(options, "first-gap") : fit_gaps);
    }
    if (!plan->fits_gaps) {
        return true;
    }
    if (plan->ramp_to_qps > 0 || plan->stages.count > 0) {
        return error_set(error, "%s needs one rate, but %s changes it; keep one", fit_gaps,
                         options_origin(options, plan->stages.count > 0 ? "stages" : "ramp-to"));
    }
    if (!is_counted(options)) {
        return error_set(error, "%s needs a last request to fit them to; add --num-requests",
                         fit_gaps);
    }
    return plan->num_requests <= SCHEDULE_MAX_FITTED_TASKS ||
           plan->qps_distribution == ARRIVAL_CONSTANT ||
           error_set(error,
                     "%s takes at most %d requests; remove it, since so many average out anyway",
                     fit_gaps, SCHEDULE_MAX_FITTED_TASKS);
}

/* After the dataset, which may bring arrivals of its own or set the count. */
static bool settle_timing(const struct options *options, struct plan *plan, struct error *error)
{
    const char *rival = plan->stages.count > 0        ? options_origin(options, "stages")
                        : plan->burst_ns > 0          ? options_origin(options, "burst")
                        : plan->arrivals_ns.count > 0 ? "the trace"
                        : plan_has_rate(plan)         ? options_origin(options, "qps")
                                                      : NULL;
    if (plan->spawn_jitter_ns > 0 && rival) {
        return error_set(
            error,
            "%s is for a fixed number of users at their own pace, but %s sets the pace; remove it",
            options_origin(options, "spawn-jitter"), rival);
    }
    if (!check_rate(options, plan, error) || !check_gaps(options, plan, error)) {
        return false;
    }
    plan->gap_scale = schedule_gap_scale(plan);
    return true;
}

static bool check_shorter(const struct options *options, const char *short_name, int64_t short_ns,
                          const char *long_name, int64_t long_ns, struct error *error)
{
    char short_text[DURATION_TEXT_CAPACITY];
    char long_text[DURATION_TEXT_CAPACITY];
    duration_format(short_ns, short_text);
    duration_format(long_ns, long_text);
    return short_ns < long_ns ||
           error_set(error, "%s must be shorter than %s, but they are %s and %s; change one",
                     options_origin(options, short_name), options_origin(options, long_name),
                     short_text, long_text);
}

static bool check_times(const struct options *options, const struct load_settings *settings,
                        struct error *error)
{
    const struct plan *plan = &settings->plan;
    const struct master_config *master = &settings->master;
    if (master->steady.mode == STEADY_AFTER_DURATION && plan->run_time_ns > 0 &&
        !check_shorter(options, "steady-state", master->steady.after_ns, "run-time",
                       plan->run_time_ns, error)) {
        return false;
    }
    return check_shorter(options, "lease", plan->lease_ns, "worker-timeout",
                         master->worker_timeout_ns, error);
}

static bool settle_seed(struct options *options, struct error *error)
{
    int64_t seed = 0;
    if (!options_given(options, "seed") && !random_fresh(&seed)) {
        return error_from_errno(error, "cannot draw a seed, so give one with --seed");
    }
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, seed);
    return options_imply(options, "seed", text, error);
}

static bool settle_record(const struct options *options, struct load_settings *settings,
                          struct error *error)
{
    const struct master_config *master = &settings->master;
    settings->plan.lists_requests = master->records_requests || master->outputs.requests;
    if (master->record_path && output_file_is_standard_output(master->record_path)) {
        return error_set(error,
                         "%s: a record is binary and cannot share standard output; name a file",
                         options_origin(options, "record"));
    }
    return !master->records_requests || master->record_path ||
           error_set(error, "%s needs --record FILE; --requests FILE writes them as JSON instead",
                     options_origin(options, "record-requests"));
}

bool load_finish(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct plan *plan = &settings->plan;
    if (plan->urls.count == 0) {
        return error_set(error, "-H/--host is required; give the server's URL, as in "
                                "-H http://127.0.0.1:8000");
    }
    return request_settle_count(options, error) && settle_stages(options, plan, error) &&
           check_users(options, plan, error) && check_ramp(options, plan, error) &&
           check_rate(options, plan, error) && settle_arrivals(options, plan, error) &&
           check_gaps(options, plan, error) && check_times(options, settings, error) &&
           settle_seed(options, error) && settle_record(options, settings, error) &&
           output_options_finish(options, &settings->master.outputs, error) &&
           prometheus_options_finish(options, &settings->master.prometheus, error) &&
           scrape_options_finish(options, &settings->master.scrape, error) &&
           script_options_read(options, error) && request_finish(options, error) &&
           settle_timing(options, plan, error) && script_options_check(options, error) &&
           goal_options_finish(options, error);
}
