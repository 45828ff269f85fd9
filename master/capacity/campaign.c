#include "master/capacity/campaign.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/console.h"
#include "common/schedule.h"
#include "master/analysis/findings.h"
#include "master/capacity/report/study_files.h"
#include "master/capacity/report/study_report.h"
#include "master/report/progress_line.h"
#include "master/report/result_json.h"
#include "master/report/wording.h"
#include "master/run.h"

struct campaign {
    struct study study;
    struct study_files files;
    struct fleet fleet;
    struct interlude interlude;
    json_t *settings;
    struct text_list found_models; /* by the first run, as is the next */
    char *found_provider;
    int64_t waiting_workers;

    /* Of the run under way. They borrow from the command's, and from the above. */
    struct plan plan;
    struct master_config config;
    struct run run;
};

static void on_start(struct run *run, const struct plan *plan, int64_t workers)
{
    const struct campaign *campaign = CONTAINER_OF(run, struct campaign, run);
    const struct study *study = &campaign->study;
    if (study->count == 0 && !campaign->config.quiet) {
        console_note("Starting on %" PRId64 " worker%s, with seed %" PRId64 ".", workers,
                     wording_plural(workers), study->plan->seed);
    }
    if (!campaign->config.quiet) {
        struct spot spot = spot_of(plan);
        struct buffer line = {0};
        study_announce(study, &spot, &line);
        console_note("%s", buffer_text(&line));
        buffer_free(&line);
    }
}

static void on_progress(struct run *run, const struct progress *progress)
{
    if (!run->config->quiet && console_is_terminal()) {
        progress_line_show(progress);
    }
}

/* So that every run sends the same kind of request, and none asks the server again. */
static bool keep_findings(struct campaign *campaign, const struct result *result)
{
    struct plan *plan = &campaign->plan;
    const struct plan *found = result->plan;
    plan->calibration = CALIBRATION_OFF;
    plan->scale = found->scale;
    if (plan->models.count == 0 && found->models.count > 0) {
        if (!text_list_add(&campaign->found_models, span_of(found->models.items[0]))) {
            return false;
        }
        plan->models = campaign->found_models;
    }
    if (!plan->provider && found->provider) {
        if (!text_replace(&campaign->found_provider, found->provider)) {
            return false;
        }
        plan->provider = campaign->found_provider;
    }
    struct study *study = &campaign->study;
    buffer_append_text(&study->server, buffer_text(&result->server));
    study_describe_requests(study, found, result->workload, &study->requests);
    return !study->server.failed && !study->requests.failed;
}

static bool gather_warnings(const struct campaign *campaign, const struct result *result,
                            struct text_list *list)
{
    const struct interlude *interlude = &campaign->interlude;
    struct findings warnings = {.list = list};
    if (interlude->is_undrained) {
        findings_add(&warnings,
                     "The run before left requests behind, and the server was not seen to be idle "
                     "again, so it may have been at work on them.%s",
                     interlude->idle_ns > 0 ? " Raise --drain-timeout." : "");
    }
    if (interlude->reset_failure.message[0]) {
        findings_add(&warnings, "The prefix cache was not reset: %s.",
                     interlude->reset_failure.message);
    }
    for (size_t i = 0; i < result->warnings.count; i++) {
        findings_add(&warnings, "%s", result->warnings.items[i]);
    }
    return !warnings.failed;
}

static bool add_point(struct campaign *campaign, const struct result *result, json_t *settings)
{
    struct study *study = &campaign->study;
    struct point point = point_assess(result, campaign->config.max_error_rate);
    point.result = result_json_make(result, settings);
    point.thresholds = calloc(result->threshold_count + 1, sizeof *point.thresholds);
    if (!point.result || !point.thresholds || !gather_warnings(campaign, result, &point.warnings) ||
        (study->count == 0 && !keep_findings(campaign, result))) {
        point_free(&point);
        return false;
    }
    for (size_t i = 0; i < result->threshold_count; i++) {
        point.thresholds[i] = result->thresholds[i];
    }
    study->points[study->count++] = point;
    point_revise_passes(study->points, study->count);
    if (!campaign->config.quiet) {
        struct buffer line = {0};
        study_sum_up(&study->points[study->count - 1], &line);
        console_note("-> %s", buffer_text(&line));
        buffer_free(&line);
    }
    return true;
}

/* The next run waits for all that are left, so that none joins it midway. */
static void prepare_sequel(struct campaign *campaign, const struct result *result)
{
    const struct stats *whole = result->whole_run.stats;
    struct interlude *interlude = &campaign->interlude;
    campaign->waiting_workers = 0;
    for (size_t i = 0; i < result->worker_count; i++) {
        campaign->waiting_workers += !result->workers[i].left && !result->workers[i].lost;
    }
    campaign->config.expect_workers = max_i64(campaign->waiting_workers, 1);
    campaign->config.expect_hosts = 0;
    interlude->is_first = false;
    interlude->follows_backlog =
        stats_count(whole, SERIES_CUT_OFF) > 0 || stats_count(whole, SERIES_FAILED) > 0;
    interlude->reset_failure.message[0] = '\0';
    /* A server with a backlog may be slow to say even which models it has. */
    int64_t asked_ns = campaign->study.plan->ready_timeout_ns;
    struct plan *plan = &campaign->plan;
    plan->waits_for_drain = interlude->follows_backlog && interlude->drain_timeout_ns > asked_ns;
    plan->ready_timeout_ns = plan->waits_for_drain ? interlude->drain_timeout_ns : asked_ns;
}

static void take_result(struct campaign *campaign, const struct result *result, json_t *settings)
{
    struct study *study = &campaign->study;
    /* A signal may also have cut only the drain short. */
    if (result->ending == ENDED_BY_SIGNAL ||
        (campaign->fleet.was_interrupted &&
         stats_count(result->whole_run.stats, SERIES_CUT_OFF) > 0)) {
        study->ending = STUDY_INTERRUPTED;
    } else if (result_is_incomplete(result)) {
        study->ending = STUDY_BROKEN_OFF;
        error_set(&study->breakage, "run %zu is left out. %s", study->count + 1,
                  result->reasons.count > 0 ? result->reasons.items[0] : "");
    } else if (!add_point(campaign, result, settings)) {
        study->ending = STUDY_BROKEN_OFF;
        error_out_of_memory(&study->breakage);
    }
    prepare_sequel(campaign, result);
}

/* The code tells why the run did not take place, if it did not. */
static enum exit_code run_point(struct campaign *campaign, const struct spot *spot)
{
    struct study *study = &campaign->study;
    struct fleet *fleet = &campaign->fleet;
    spot_apply(spot, &campaign->plan);
    campaign->plan.seed = point_seed(study->plan->seed, study->count);
    campaign->plan.gap_scale = schedule_gap_scale(&campaign->plan);
    json_t *settings = study_point_settings(campaign->settings, &campaign->plan);
    campaign->config.record_path = study_files_next_record(&campaign->files, study);
    struct run *run = &campaign->run;
    *run = (struct run){
        .fleet = fleet,
        .plan = &campaign->plan,
        .config = &campaign->config,
        .settings = settings,
        .interlude = &campaign->interlude,
        .on_start = on_start,
        .on_progress = on_progress,
    };

    enum exit_code code = EXIT_CODE_COULD_NOT_START;
    struct error error;
    bool has_run =
        ((settings && !campaign->files.next_record.failed) || error_out_of_memory(&error)) &&
        run_open(run, &error) && loop_run(fleet->loop, &error);
    const struct result *result = run_conclude(run, has_run, &code, &error);
    if (!journal_close(&run->journal, result)) {
        campaign->files.has_failed = true;
    } else if (result) {
        study_files_keep_record(&campaign->files);
    }
    if (result) {
        take_result(campaign, result, settings);
    } else {
        /* This run's end has sent the workers back to wait. */
        campaign->waiting_workers =
            max_i64(campaign->waiting_workers, coordinator_worker_count(fleet->coordinator));
        study->ending = fleet->was_interrupted ? STUDY_INTERRUPTED : STUDY_BROKEN_OFF;
        study->breakage = error;
        if (study->count > 0) {
            error_set(&study->breakage, "run %zu could not start: %s", study->count + 1,
                      error.message);
        }
    }
    run_close(run);
    json_decref(settings);
    return code;
}

static enum exit_code run_all(struct campaign *campaign)
{
    struct study *study = &campaign->study;
    enum exit_code code = EXIT_CODE_DONE;
    struct spot spot;
    while (study->ending == STUDY_UNDER_WAY) {
        if (!study_next(study, &spot)) {
            study->ending = STUDY_COMPLETE;
        } else if (campaign->fleet.was_interrupted) {
            study->ending = STUDY_INTERRUPTED;
        } else {
            study_files_save(&campaign->files, study);
            code = run_point(campaign, &spot);
        }
    }
    return code;
}

enum exit_code campaign_run(const struct campaign_terms *terms, const struct plan *plan,
                            const struct master_config *config, json_t *settings)
{
    struct error error;
    struct campaign campaign = {
        .study = {.terms = terms, .plan = plan, .goals = &config->goals},
        .files = {.config = config},
        .interlude = {.drain_timeout_ns = terms->drain_timeout_ns,
                      .resets_cache = terms->resets_cache,
                      .is_first = true},
        .settings = settings,
        .plan = *plan,
        .config = *config,
    };
    if (!fleet_check(plan, config, &error)) {
        console_error("%s", error.message);
        return EXIT_CODE_USAGE;
    }
    struct study *study = &campaign.study;
    enum exit_code code = EXIT_CODE_COULD_NOT_START;
    study->points = calloc(SWEEP_MAX_POINTS, sizeof *study->points);
    if ((study->points || error_out_of_memory(&study->breakage)) &&
        fleet_open(&campaign.fleet, config, &study->breakage) &&
        fleet_summon(&campaign.fleet, &study->breakage)) {
        code = run_all(&campaign);
    }
    fleet_dismiss(&campaign.fleet, campaign.waiting_workers);
    fleet_release(&campaign.fleet);
    error = study->breakage;
    if (study->count > 0) {
        study_files_publish(&campaign.files, study);
    }
    if (study->count > 0 || code == EXIT_CODE_DONE) {
        code = study_exit_code(study, &error);
    }
    if (error.message[0]) {
        console_error("%s", error.message);
    }
    code = campaign.files.has_failed && study->count > 0 ? EXIT_CODE_INCOMPLETE : code;
    console_catch_up();
    fleet_close(&campaign.fleet);
    study_files_free(&campaign.files);
    study_free(study);
    text_list_free(&campaign.found_models);
    free(campaign.found_provider);
    return code;
}
