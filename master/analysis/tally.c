#include "master/analysis/tally.h"

#include "master/analysis/tally_inside.h"
#include "master/analysis/worker_figures.h"
#include "master/cluster/dispatch.h"

/* How far back steady state can be found to have begun, and how late levels can be added up. */
#define LOOKBACK_INTERVALS 120
#define UNSETTLED_SHARE 0.002
#define SLOTS_PER_ADVANCE 500000

struct tally tally_start(const struct plan *plan, struct steady_rule rule,
                         const struct roster *roster, const struct catalog *catalog)
{
    return (struct tally){
        .plan = plan,
        .roster = roster,
        .catalog = catalog,
        .ledger = {.plan = plan, .catalog = catalog},
        .rule = rule,
        .steady = steady_start(rule, plan),
        .slots = schedule_start(plan),
    };
}

void tally_free(struct tally *tally)
{
    ledger_free(&tally->ledger);
    gauges_free(&tally->gauges);
    history_free(&tally->history);
    stats_free(&tally->recent);
    share_list_free(&tally->paces);
}

bool tally_add_report(struct tally *tally, struct member *member, const struct report *report)
{
    struct member_record *record = &member->record;
    record->reports++;
    record->through_ns = report->through_ns;
    record->warm_ns = report->warm_ns;
    record->cpu_percent = report->cpu_percent;
    record->cpu_wait_percent = report->cpu_wait_percent;
    record->clock_uncertainty_ns =
        max_i64(record->clock_uncertainty_ns, report->clock_uncertainty_ns);
    tally->last_send_ns = max_i64(tally->last_send_ns, report->last_send_ns);
    tally->last_end_ns = max_i64(tally->last_end_ns, report->last_end_ns);
    tally->through_ns = max_i64(tally->through_ns, report->through_ns);
    for (size_t i = 0; i < report->intervals.count; i++) {
        const struct interval *interval = &report->intervals.items[i];
        worker_figures_add(record, interval);
        if ((tally->history.length > 0 &&
             !history_add(&tally->history, tally->catalog, interval)) ||
            !ledger_add(&tally->ledger, interval) ||
            !gauges_add(&tally->gauges, tally->catalog, interval) ||
            !stats_merge_series(&tally->recent, &interval->stats, SERIES_TTFT_MS) ||
            !stats_merge_series(&tally->recent, &interval->stats, SERIES_E2E_MS)) {
            return false;
        }
    }
    return true;
}

/* With a rate the first success anywhere will do; otherwise every worker with users must be warm.
 */
static int64_t cluster_warm_ns(const struct tally *tally)
{
    int64_t first_ns = NEVER_NS;
    int64_t last_ns = -1;
    for (size_t i = 0; i < tally->roster->count; i++) {
        const struct member *member = tally->roster->members[i];
        first_ns = min_i64(first_ns, member->record.warm_ns);
        if (member->has_part && member_users(member, plan_concurrency(tally->plan)) > 0) {
            last_ns = max_i64(last_ns, member->record.warm_ns);
        }
    }
    if (plan_has_rate(tally->plan)) {
        return first_ns;
    }
    return last_ns < 0 ? NEVER_NS : last_ns;
}

int64_t tally_reported_by_all_ns(const struct tally *tally)
{
    int64_t through_ns = tally->through_ns;
    for (size_t i = 0; i < tally->roster->count; i++) {
        const struct member *member = tally->roster->members[i];
        if (member->state == MEMBER_RUNNING && member->contact != CONTACT_TIMED_OUT) {
            through_ns = min_i64(through_ns, member->record.through_ns);
        }
    }
    return through_ns;
}

static void fix_steady_start(struct tally *tally)
{
    if (!tally->steady.fixed) {
        tally->steady.fixed = true;
        ledger_begin_steady(&tally->ledger, tally->steady.start);
    }
}

void tally_look_for_steady_state(struct tally *tally, int64_t complete, int64_t oldest_kept)
{
    struct steady_detector *steady = &tally->steady;
    steady_update(steady, cluster_warm_ns(tally), &tally->ledger.timeline, complete);
    if (steady->start < 0 || steady->fixed) {
        return;
    }
    if (steady->start < oldest_kept) {
        steady_reconsider(steady, &tally->ledger.timeline, complete);
    }
    if (steady->start < oldest_kept || steady->rule.mode != STEADY_AUTO) {
        fix_steady_start(tally);
    }
}

void tally_keep_window(struct tally *tally)
{
    if (tally->steady.start >= 0) {
        fix_steady_start(tally);
    }
}

bool tally_count_slots(struct tally *tally, int64_t until_ns, int64_t max_steps)
{
    struct schedule *slots = &tally->slots;
    for (int64_t step = 0; step < max_steps; step++) {
        int64_t due_ns = share_list_run_ns(&tally->paces, slots->due_ns);
        if (due_ns >= until_ns) {
            break;
        }
        struct timeline_row *row = timeline_open(&tally->ledger.timeline, interval_of(due_ns));
        if (!row) {
            return false;
        }
        row->due++;
        tally->last_due_ns = due_ns;
        schedule_advance(slots);
    }
    return true;
}

int64_t tally_known_sending_ns(const struct tally *tally, int64_t stop_ns)
{
    int64_t sending_ns =
        min_i64(stop_ns, tally->plan->num_requests > 0 ? tally->last_send_ns : tally->through_ns);
    return min_i64(min_i64(sending_ns, tally_window_limit_ns(tally)),
                   dispatch_staffed_until_ns(tally->roster));
}

int64_t tally_first_unsettled(const struct tally *tally, int64_t until)
{
    const struct timeline *timeline = &tally->ledger.timeline;
    double allowed = UNSETTLED_SHARE * stats_total(&tally->ledger.whole, SERIES_SENT);
    int64_t number = tally->ledger.decided_until;
    for (; number < until && (size_t)number < timeline->capacity; number++) {
        const struct timeline_row *row = &timeline->rows[number];
        allowed -= row->sent - row->ok - row->failed;
        if (allowed < 0) {
            return number;
        }
    }
    return until;
}

bool tally_advance(struct tally *tally, int64_t now_ns, int64_t stop_ns)
{
    tally_begin_paces(tally, min_i64(now_ns, stop_ns));
    int64_t sending_ns = tally_known_sending_ns(tally, stop_ns);
    if (plan_is_paced(tally->plan) &&
        !tally_count_slots(tally, min_i64(now_ns, stop_ns), SLOTS_PER_ADVANCE)) {
        return false;
    }
    int64_t oldest_kept = interval_of(sending_ns) - LOOKBACK_INTERVALS;
    int64_t reported = interval_of(min_i64(sending_ns, tally_reported_by_all_ns(tally)));
    tally_look_for_steady_state(tally, reported, oldest_kept);
    timeline_settle(&tally->ledger.timeline, interval_of(now_ns) - LOOKBACK_INTERVALS);
    bool is_looking = !tally->ledger.has_steady && tally->steady.rule.mode != STEADY_OFF;
    return ledger_decide(&tally->ledger,
                         is_looking ? oldest_kept
                                    : max_i64(tally_first_unsettled(tally, reported), oldest_kept));
}

struct progress tally_progress(const struct tally *tally, int64_t elapsed_s, int64_t stop_ns)
{
    const struct ledger *ledger = &tally->ledger;
    enum run_phase phase = PHASE_WARMING_UP;
    if (elapsed_s * NS_PER_S > stop_ns) {
        phase = PHASE_DRAINING;
    } else if (tally_pace_at(tally, elapsed_s * NS_PER_S).is_paused) {
        phase = PHASE_PAUSED;
    } else if (tally->steady.rule.mode == STEADY_OFF) {
        phase = PHASE_SENDING;
    } else if (tally->steady.start >= 0 && elapsed_s > tally->steady.start) {
        phase = PHASE_STEADY;
    }
    return (struct progress){
        .plan = tally->plan,
        .phase = phase,
        .elapsed_s = elapsed_s,
        .reported_s = interval_of(tally_reported_by_all_ns(tally)),
        .whole = &ledger->whole,
        .recent = &tally->recent,
        .last_interval = timeline_mean(&ledger->timeline, elapsed_s - 1, elapsed_s),
    };
}

void tally_forget_recent(struct tally *tally)
{
    stats_free(&tally->recent);
}
