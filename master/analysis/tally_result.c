/* The result of a tally: so far, and in the end. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "master/analysis/breakdown.h"
#include "master/analysis/findings.h"
#include "master/analysis/tally_inside.h"
#include "master/analysis/verdict.h"
#include "master/analysis/warnings.h"
#include "master/analysis/worker_figures.h"
#include "master/cluster/dispatch.h"

static struct window window_of(const struct tally *tally, const struct stats *stats, int64_t from,
                               int64_t until_ns)
{
    return result_make_window(stats, &tally->ledger.timeline, &tally->gauges,
                              stats == &tally->ledger.whole, from, until_ns);
}

static bool conclude_steady_state(struct tally *tally, int64_t end, struct result *result)
{
    struct ledger *ledger = &tally->ledger;
    tally_look_for_steady_state(tally, end, 0);
    if (tally->was_reset && tally->steady.start >= end) {
        buffer_append_text(&result->why_not_steady,
                           "no whole second of sending followed the reset");
        return !result->why_not_steady.failed;
    }
    if (!steady_conclude(&tally->steady, &ledger->timeline, end, &result->why_not_steady)) {
        if (result->ending == ENDED_BY_COUNT && plan_has_long_tasks(tally->plan) &&
            tally->steady.rule.mode != STEADY_OFF) {
            buffer_printf(&result->why_not_steady,
                          " (with --num-requests, sending counts as over when the last %s starts)",
                          plan_task_name(tally->plan));
        }
        if (tally->steady.not_before > 0 && tally->rule.mode != STEADY_OFF) {
            buffer_append_text(&result->why_not_steady, " (since the load was last changed)");
        }
        return !result->why_not_steady.failed;
    }
    tally_keep_window(tally);
    if (!ledger_decide(ledger, end) ||
        !batches_reach(&ledger->batches, end - ledger->steady_from) ||
        !batches_unpack(&ledger->batches)) {
        return false;
    }
    result->steady_state =
        window_of(tally, &ledger->steady, ledger->steady_from, end * INTERVAL_NS);
    result->steady_state.batches = &ledger->batches;
    struct findings warnings = {.list = &result->warnings};
    struct buffer growth = {0};
    const char *chooser = tally->was_reset ? "the reset" : "--steady-state";
    if (steady_queue_grew(tally->steady.plan, &ledger->timeline, ledger->steady_from, end,
                          &growth)) {
        findings_add(&warnings, "The window that %s chose was not steady: %s.", chooser,
                     buffer_text(&growth));
    }
    warnings.failed |= growth.failed;
    buffer_free(&growth);
    if (tally->plan->turns > 1 && ledger->steady_from < tally->steady.full_from) {
        findings_add(&warnings,
                     "The window that %s chose begins before conversations reach their "
                     "last turn, at about %" PRId64 " s, so it has too few of the later turns.",
                     chooser, tally->steady.full_from);
    }
    return !warnings.failed;
}

/* Those that had at least one whole second. */
static bool conclude_stages(struct tally *tally, int64_t end, struct result *result)
{
    const struct plan *plan = tally->plan;
    result->stages = calloc(plan->stages.count + 1, sizeof *result->stages);
    for (size_t i = 0; result->stages && i < plan->stages.count; i++) {
        int64_t from = interval_of(plan_stage_start_ns(plan, i));
        int64_t until_ns = min_i64(plan_stage_start_ns(plan, i + 1), end * INTERVAL_NS);
        if (from < end) {
            result->stages[result->stage_count++].window =
                window_of(tally, &tally->ledger.stages[i], from, until_ns);
        }
    }
    return result->stages != NULL;
}

static double per_s(int64_t count, int64_t duration_ns)
{
    return duration_ns > 0 ? (double)count / ns_to_s(duration_ns) : NAN;
}

static bool conclude_schedule(struct tally *tally, int64_t stop_ns, struct result *result)
{
    int64_t sent = window_tasks(&result->whole_run);
    bool counted_out = result->ending == ENDED_BY_COUNT;
    int64_t expected = counted_out ? tally->plan->num_requests : 0;
    if (plan_is_paced(tally->plan)) {
        if (!tally_count_slots(tally, counted_out ? NEVER_NS : stop_ns, INT64_MAX)) {
            return false;
        }
        expected = tally->slots.index;
        bool all_were_due = tally->slots.due_ns == NEVER_NS;
        /* A count ends with an arrival, so its rate is that of the gaps. */
        int64_t gaps = schedule_gap_count(tally->plan, sent);
        double counted_per_s = gaps > 0 ? per_s(gaps, tally->last_send_ns) : NAN;
        result->schedule = (struct schedule_result){
            .is_one_instant = schedule_is_one_instant(tally->plan),
            .due = expected,
            .target_per_s =
                schedule_mean_qps(tally->plan, all_were_due ? tally->last_due_ns : stop_ns),
            .achieved_per_s = counted_out ? counted_per_s : per_s(sent, stop_ns),
        };
        if (tally->begun_paces > 0 || schedule_ramps_over_requests(tally->plan)) {
            result->schedule.target_per_s =
                all_were_due ? per_s(schedule_gap_count(tally->plan, expected), tally->last_due_ns)
                             : per_s(expected, stop_ns);
        }
    }
    result->missed = max_i64(expected - sent, 0);
    return true;
}

static int64_t sending_end_ns(const struct tally *tally, int64_t stop_ns, enum run_ending ending)
{
    if (ending == ENDED_BY_COUNT) {
        return tally->last_send_ns;
    }
    for (size_t i = 0; i < tally->roster->count; i++) {
        const struct member *member = tally->roster->members[i];
        if (member->state == MEMBER_FINISHED && !member->heartbeat.leaving) {
            return stop_ns;
        }
    }
    /* Nobody saw it through: nothing is known beyond the last report, nor sent beyond the last
     * part. */
    return min_i64(min_i64(stop_ns, tally->through_ns), dispatch_staffed_until_ns(tally->roster));
}

static bool describe_whole_run(struct tally *tally, int64_t until_ns, struct result *result)
{
    bool has_history = tally->history.length > 0;
    result->plan = tally->plan;
    result->whole_run = window_of(tally, &tally->ledger.whole, 0, until_ns);
    result->timeline = &tally->ledger.timeline;
    result->history = has_history ? &tally->history : NULL;
    result->history_until_ns = until_ns;
    return (!has_history || history_reach(&tally->history, divide_up(until_ns, INTERVAL_NS))) &&
           worker_figures_list(tally->roster, plan_concurrency(tally->plan), result);
}

bool tally_snapshot(struct tally *tally, int64_t stop_ns, bool has_parts, struct result *result)
{
    const struct ledger *ledger = &tally->ledger;
    int64_t complete = interval_of(tally_reported_by_all_ns(tally));
    int64_t end =
        max_i64(tally_first_unsettled(
                    tally, min_i64(complete, interval_of(tally_known_sending_ns(tally, stop_ns)))),
                ledger->decided_until);
    int64_t from = ledger->has_steady ? ledger->steady_from : tally->steady.start;
    bool ok = describe_whole_run(tally, interval_of(tally->through_ns) * INTERVAL_NS, result);
    if (from >= 0 && from < end) {
        ok = ok && ledger_preview_steady(ledger, from, end, &result->own_steady);
        result->steady_state = window_of(tally, &result->own_steady, from, end * INTERVAL_NS);
        if (tally->previews_batches) {
            ok = ok && ledger_preview_batches(ledger, from, end, &result->own_batches);
            result->steady_state.batches = &result->own_batches;
        }
    } else {
        buffer_append_text(&result->why_not_steady, tally->steady.rule.mode == STEADY_OFF
                                                        ? "--steady-state is off"
                                                        : "the warm-up was not over");
    }
    int64_t sent_for = min_i64(complete, interval_of(stop_ns));
    result->sent_until_ns = sent_for * INTERVAL_NS;
    struct timeline_row mean = timeline_mean(&ledger->timeline, 0, sent_for);
    result->schedule =
        (struct schedule_result){schedule_is_one_instant(tally->plan),
                                 llround(mean.due * (double)sent_for), mean.due, mean.tasks};
    return ok && conclude_stages(tally, min_i64(end, ledger->decided_until), result) &&
           (!has_parts || breakdown_of_run(result)) && verdict_judge(result);
}

bool tally_conclude(struct tally *tally, int64_t stop_ns, struct result *result)
{
    int64_t sent_until_ns = sending_end_ns(tally, stop_ns, result->ending);
    if (result->ending != ENDED_BY_COUNT && sent_until_ns + DISPATCH_LEAD_NS < stop_ns) {
        result->ending = ENDED_WITHOUT_WORKERS; /* The stop came while the last one drained. */
    }
    result->sent_until_ns = sent_until_ns;
    result->vacancy_ns =
        dispatch_longest_vacancy_ns(tally->roster, plan_concurrency(tally->plan), sent_until_ns);
    int64_t end = interval_of(min_i64(sent_until_ns, tally_window_limit_ns(tally)));
    return describe_whole_run(tally, max_i64(sent_until_ns, tally->last_end_ns), result) &&
           conclude_schedule(tally, stop_ns, result) && conclude_steady_state(tally, end, result) &&
           ledger_decide(&tally->ledger, end) && conclude_stages(tally, end, result) &&
           breakdown_of_run(result) && breakdown_of_stages(result) && verdict_judge(result) &&
           warnings_gather(result);
}
