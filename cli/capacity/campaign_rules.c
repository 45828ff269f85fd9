/* What a sweep or a search asks of the options of a run. The rules of a run see its largest point.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/capacity/campaign_options.h"
#include "common/padded.h"
#include "master/analysis/threshold.h"
#include "master/report/output_file.h"
#include "worker/workload/lengths.h"

#define USUAL_RUN_TIME "30s"
/* A run with fewer says too little about a rate. */
#define FEWEST_REQUESTS 10

static const char *const fixed_names[] = {"qps", "users", "prompt-tokens", "max-tokens"};
static const char *const swept_names[] = {"sweep-qps", "sweep-users", "sweep-prompt-tokens",
                                          "sweep-max-tokens"};

static bool settle_workers(struct options *options, struct error *error)
{
    static const char *const of_own[] = {"workers", "ssh"};
    static const char *const of_others[] = {"master-bind-host", "master-bind-port", "secret-file",
                                            "plaintext"};
    struct load_settings *settings = options_settings(options);
    bool waits = options_given(options, "expect-workers") || options_given(options, "expect-hosts");
    const char *const *idle = waits ? of_own : of_others;
    /* A variable or a file may hold them for other commands. */
    for (size_t i = 0; i < (waits ? COUNT_OF(of_own) : COUNT_OF(of_others)); i++) {
        if (options_source(options, idle[i]) == OPTION_FROM_FLAG) {
            return error_set(error, "--%s is for workers that %s", idle[i],
                             waits ? "the command starts itself; remove it, or --expect-workers"
                                   : "are started separately; add --expect-workers");
        }
    }
    if (!waits) {
        return own_workers_finish(options, error);
    }
    option_release_texts(&settings->master.ssh.hosts);
    return other_workers_finish(options, error);
}

static bool vary(struct options *options, enum dimension dimension, const char *origin,
                 double largest, struct error *error)
{
    const char *name = fixed_names[dimension];
    /* It overrides a file or a variable, which may also serve `throng run`. */
    if (options_source(options, name) == OPTION_FROM_FLAG) {
        return error_set(error, "--%s fixes what %s varies; remove it", name, origin);
    }
    char text[32];
    snprintf(text, sizeof text, "%.10g", largest);
    return options_set_for(options, name, origin, text, error);
}

static bool finish_runs(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    const char *record_path = settings->master.record_path;
    bool has_own_prompts = settings->workload.prompt_text || settings->workload.source.path ||
                           settings->plan.dataset == DATASET_PADDED;
    if (settings->master.steady.mode == STEADY_OFF) {
        return error_set(error,
                         "%s: each run is judged by its steady state; give 0 to count all of it",
                         options_origin(options, "steady-state"));
    }
    if (settings->plan.spawn_rate_per_s > 0 && options_given(options, "qps")) {
        return error_set(error,
                         "%s would make the cap grow during each run at a rate, which must hold "
                         "one load; remove it",
                         options_origin(options, "spawn-rate"));
    }
    if (record_path && output_file_is_stream(record_path)) {
        return error_set(error, "%s: each run gets a numbered file of its own; name a plain file",
                         options_origin(options, "record"));
    }
    return (options_given(options, "num-requests") || options_given(options, "num-inputs") ||
            options_imply(options, "run-time", USUAL_RUN_TIME, error)) &&
           (!has_own_prompts || options_imply(options, "prompt-randomize", "on", error)) &&
           settle_workers(options, error) && load_finish(options, error) &&
           (settings->plan.arrivals_ns.count == 0 ||
            error_set(error, "a trace has its own arrivals, so it takes no users; vary the rate"));
}

static int64_t shortest_prompt(const struct plan *plan)
{
    if (plan->dataset == DATASET_PADDED) {
        return plan->pad_token.count > 0 ? 1 : PADDED_REQUEST_TOKENS;
    }
    if (plan->query_tokens > 0) {
        return plan->query_tokens + LENGTHS_SEPARATOR_TOKENS + 1;
    }
    return 1 + max_i64(plan->scale.special_tokens,
                       plan->dataset == DATASET_SONNET ? plan->prefix_tokens : 0);
}

static bool check_smallest(const struct options *options, struct error *error)
{
    const struct campaign_settings *settings = options_settings(options);
    const struct plan *plan = &settings->load.plan;
    const struct spot largest = spot_of(plan);
    const double least[DIMENSION_COUNT] = {
        [DIMENSION_USERS] = (double)settings->load.master.fixed_users,
        [DIMENSION_PROMPT_TOKENS] = (double)shortest_prompt(plan),
    };
    for (size_t i = 0; i < DIMENSION_COUNT; i++) {
        const struct sweep_values *values = &settings->terms.sweep.values[i];
        const char *origin = options_origin(options, swept_names[i]);
        if (values->count > 0 && largest.at[i] == 0) {
            return error_set(error, "%s would change nothing with --task %s; remove it", origin,
                             plan_work_name((size_t)plan->work));
        }
        if (values->count > 0 && values->items[0] < least[i]) {
            return error_set(error, "%s: this workload needs at least %.0f; begin there", origin,
                             least[i]);
        }
    }
    return true;
}

static bool check_free_users(const struct load_settings *settings, struct error *error)
{
    return !settings->master.has_only_fixed_users ||
           error_set(error, "every class of %s has a fixed_count, so its users cannot vary",
                     settings->plan.script_name);
}

bool sweep_finish(struct options *options, struct error *error)
{
    struct campaign_settings *settings = options_settings(options);
    struct sweep_terms *terms = &settings->terms.sweep;
    bool has_list = false;
    for (enum dimension i = 0; i < DIMENSION_COUNT; i++) {
        const struct sweep_values *values = &terms->values[i];
        has_list |= values->count > 0;
        if (values->count > 0 && !vary(options, i, options_origin(options, swept_names[i]),
                                       values->items[values->count - 1], error)) {
            return false;
        }
    }
    terms->finds_users = !options_given(options, "qps") && !options_given(options, "users");
    if (!terms->finds_users && !has_list) {
        return error_set(error,
                         "%s fixes the load, so nothing varies; remove it, or give a list such as "
                         "--sweep-qps 5,10,20",
                         options_origin(options, options_given(options, "qps") ? "qps" : "users"));
    }
    if (!terms->finds_users && options_source(options, "auto-points") == OPTION_FROM_FLAG) {
        return error_set(error, "--auto-points does nothing when the load is given; remove it");
    }
    if (sweep_size(terms) > SWEEP_MAX_POINTS) {
        return error_set(error, "that makes %.0f points, and a sweep has at most %d; list fewer",
                         sweep_size(terms), SWEEP_MAX_POINTS);
    }
    if (!finish_runs(options, error) || !check_smallest(options, error)) {
        return false;
    }
    terms->base = spot_of(&settings->load.plan);
    terms->least_users = max_i64(settings->load.plan.users, 1);
    return !sweep_varies(terms, DIMENSION_USERS) || check_free_users(&settings->load, error);
}

/* A search takes it that whatever passes would pass with less load too. */
static bool check_thresholds(const struct options *options, const struct text_list *texts,
                             struct error *error)
{
    for (size_t i = 0; i < texts->count; i++) {
        struct threshold threshold;
        if (!threshold_parse(texts->items[i], &threshold, error)) {
            return false;
        }
        enum measure_kind kind = threshold.measure.kind;
        if (threshold.is_upper
                ? kind == MEASURE_COST
                : kind == MEASURE_RATE || kind == MEASURE_TOTAL || kind == MEASURE_MAX) {
            return error_set(error,
                             "%s: too little load would miss %s, but a search looks for too much; "
                             "remove it, and read that figure from the result",
                             options_origin(options, "threshold"), texts->items[i]);
        }
    }
    return texts->count > 0 ||
           error_set(error, "a search needs to know what is good enough; add a limit such as "
                            "--threshold 'ttft_ms.p99<500'");
}

static bool settle_bounds(const struct options *options, struct search_terms *terms,
                          struct error *error)
{
    const struct load_settings *settings = options_settings(options);
    bool is_of_rate = terms->dimension == DIMENSION_QPS;
    double fewest_users = is_of_rate ? 0 : (double)max_i64(settings->plan.users, 1);
    double usual_least =
        is_of_rate ? ceil(1e4 * FEWEST_REQUESTS / ns_to_s(settings->plan.run_time_ns)) / 1e4
                   : fewest_users;
    if (!is_of_rate && (terms->start != floor(terms->start) ||
                        terms->least != floor(terms->least) || terms->most != floor(terms->most))) {
        return error_set(error, "--start-load, --min-load and --max-load count users here; give "
                                "whole numbers");
    }
    terms->most = terms->most > 0 ? terms->most : PLAN_MAX_QPS;
    if (terms->least == 0) {
        terms->least = fmin(usual_least, terms->start > 0 ? terms->start : terms->most);
    }
    terms->least = fmax(terms->least, fewest_users);
    if (terms->least > terms->most ||
        (terms->start > 0 && (terms->start < terms->least || terms->start > terms->most))) {
        return error_set(error,
                         "--min-load (%.10g), --start-load and --max-load must rise in that "
                         "order; change one",
                         terms->least);
    }
    /* The users that would give a first guess keep to no rate. */
    if (is_of_rate && terms->start == 0 && options_given(options, "max-load")) {
        terms->start = fmin(fmax(terms->least, 1), terms->most);
    }
    return terms->resolution >= 0.001 ||
           error_set(error, "%s: no run is that exact; give at least 0.1%%",
                     options_origin(options, "resolution"));
}

bool search_finish(struct options *options, struct error *error)
{
    struct campaign_settings *settings = options_settings(options);
    struct search_terms *terms = &settings->terms.search;
    settings->terms.is_search = true;
    terms->dimension = (enum dimension)settings->sought;
    const char *count = options_given(options, "num-inputs") ? "num-inputs" : "num-requests";
    if (options_given(options, count)) {
        return error_set(error, "%s: a search gives every load the same time; use -t instead",
                         options_origin(options, count));
    }
    if (settings->load.plan.fits_gaps) {
        return error_set(error,
                         "%s needs a count, but a search gives every load the same time; remove it",
                         options_origin(options, "fit-gaps"));
    }
    bool is_of_rate = terms->dimension == DIMENSION_QPS;
    if (!is_of_rate && options_given(options, "qps")) {
        return error_set(error,
                         "%s sets a rate, but --find users lets the users set it; remove one",
                         options_origin(options, "qps"));
    }
    if (!is_of_rate && options_source(options, "users") == OPTION_FROM_FLAG) {
        return error_set(error, "--users fixes what --find users varies; use --start-load");
    }
    if (!is_of_rate) {
        settings->load.plan.users = 0; /* A file may hold it for `throng run`. */
    }
    if ((is_of_rate && !vary(options, DIMENSION_QPS, "--find qps", 1, error)) ||
        !check_thresholds(options, &settings->load.master.goals.thresholds, error) ||
        !finish_runs(options, error)) {
        return false;
    }
    terms->base = spot_of(&settings->load.plan);
    return (is_of_rate || check_free_users(&settings->load, error)) &&
           settle_bounds(options, terms, error);
}
