/* The results that a coordinator hands out: one a second while the run lasts, and the final one. */
#include "common/version.h"
#include "master/analysis/threshold.h"
#include "master/coordinator_inside.h"
#include "master/report/wording.h"

/* By then the reports of the interval before have come. */
#define PROGRESS_DELAY_NS (150 * NS_PER_MS)

static size_t count_steerings(const struct coordinator *coordinator)
{
    int64_t until_ns = min_i64(coordinator_run_ns(coordinator), coordinator->stop_ns);
    size_t count = coordinator->steering_count;
    while (count > 0 && coordinator->steerings[count - 1].run_ns >= until_ns) {
        count--;
    }
    return count;
}

static struct result begin_result(const struct coordinator *coordinator, enum run_ending ending)
{
    const struct workload_facts *workload = &coordinator->setup.config->workload;
    struct result result = {
        .version = THRONG_VERSION,
        .started_unix_s = coordinator->started_unix_s,
        .divisions = coordinator->divisions,
        .division_count = coordinator->division_count,
        .steerings = coordinator->steerings,
        .steering_count = count_steerings(coordinator),
        .catalog = coordinator->catalog,
        .ending = ending,
        .events = coordinator->events,
        .event_count = coordinator->event_count,
        .workload = workload,
        .server_readings =
            coordinator->setup.config->scrape.is_on ? coordinator->setup.server_readings : NULL,
        .goals = coordinator->setup.config->goals,
        .stopping_threshold = coordinator->stopping_threshold,
        .wanted_calibration = coordinator->prelude.wanted_calibration,
        .failed_warmups = coordinator->prelude.failed_warmups,
        .warmup_failure = coordinator->prelude.warmup_failure.message,
        .refused_messages = coordinator->refused_messages,
    };
    wording_server(&coordinator->plan, &result.server);
    wording_requests(&coordinator->plan, workload, &result.requests);
    wording_load(&coordinator->plan, &result.load);
    return result;
}

static bool is_worded(const struct result *result)
{
    return !result->server.failed && !result->requests.failed && !result->load.failed;
}

void conclusion_show_progress(struct coordinator *coordinator, int64_t run_ns)
{
    const struct coordinator_setup *setup = &coordinator->setup;
    int64_t elapsed_s = interval_of(run_ns - PROGRESS_DELAY_NS);
    if (elapsed_s <= coordinator->shown_s) {
        return;
    }
    coordinator->shown_s = elapsed_s;
    struct progress progress = tally_progress(&coordinator->tally, elapsed_s, coordinator->stop_ns);
    bool may_stop = goals_may_stop(&setup->config->goals);
    bool has_parts = setup->shows_parts || setup->config->goals.stops_on_miss;
    bool has_result = setup->shows_result || may_stop;
    struct result so_far =
        has_result ? begin_result(coordinator, ENDED_NOT_YET) : (struct result){0};
    progress.target = coordinator_target(coordinator);
    progress.result = has_result ? &so_far : NULL;
    if (!has_result ||
        (is_worded(&so_far) &&
         tally_snapshot(&coordinator->tally, coordinator->stop_ns, has_parts, &so_far) &&
         threshold_judge_all(&so_far))) {
        setup->on_progress(setup->context, &progress);
        if (may_stop) {
            early_stop_review(coordinator, &so_far);
        }
    } else {
        coordinator_fail_for_memory(coordinator);
    }
    result_free(&so_far);
    tally_forget_recent(&coordinator->tally);
}

static bool add_server_warnings(const struct readings *readings, struct result *result)
{
    bool ok = true;
    for (size_t i = 0; ok && readings && i < readings->warnings.count; i++) {
        ok = text_list_add(&result->warnings, span_of(readings->warnings.items[i]));
    }
    return ok;
}

const struct result *coordinator_conclude(struct coordinator *coordinator, int64_t refused_below,
                                          enum exit_code *code, struct error *error)
{
    struct result *result = &coordinator->result;
    while (coordinator->division_count > 0 &&
           coordinator->divisions[coordinator->division_count - 1].run_ns >= coordinator->stop_ns) {
        coordinator->division_count--;
    }
    coordinator->refused_messages += refused_below;
    if (coordinator->failure == EXIT_CODE_DONE) {
        *result = begin_result(coordinator, coordinator->ending);
        if (!is_worded(result) ||
            !tally_conclude(&coordinator->tally, coordinator->stop_ns, result) ||
            !add_server_warnings(coordinator->setup.server_readings, result) ||
            !threshold_judge_all(result)) {
            coordinator_fail_for_memory(coordinator);
        }
    }
    *code = coordinator->failure;
    *error = coordinator->error;
    return coordinator->failure == EXIT_CODE_DONE ? result : NULL;
}
