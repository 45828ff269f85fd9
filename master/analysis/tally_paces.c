/* What steering does to the steady state. */
#include "common/population.h"
#include "master/analysis/tally_inside.h"

bool tally_add_pace(struct tally *tally, struct pace pace)
{
    return (tally->paces.count > 0 || share_list_add(&tally->paces, (struct share){0})) &&
           share_list_add(&tally->paces, (struct share){.from_ns = pace.from_ns, .pace = pace});
}

struct pace tally_pace_at(const struct tally *tally, int64_t run_ns)
{
    return share_list_at(&tally->paces, run_ns).pace;
}

void tally_reset(struct tally *tally, int64_t from)
{
    ledger_forget_steady(&tally->ledger);
    struct steady_rule rule = {STEADY_AFTER_DURATION, from * INTERVAL_NS};
    tally->steady = steady_start(rule, tally->steady.plan);
    tally->was_reset = true;
}

static void look_anew(struct tally *tally, struct pace pace)
{
    const struct plan *plan = tally->plan;
    int64_t full_ns = population_full_ns(plan, pace);
    tally->steered_plan = *plan;
    tally->steered_plan.spawn_rate_per_s = 0; /* `full_ns` has allowed for it */
    if (plan_is_paced(plan) && !schedule_ramps_over_requests(plan)) {
        int64_t ramp_end_ns = schedule_ramp_end_ns(plan);
        full_ns = max_i64(full_ns, pace_run_ns(pace, ramp_end_ns));
        tally->steered_plan.qps =
            pace_speed(pace) * (ramp_end_ns > 0 ? plan->ramp_to_qps : plan->qps);
        tally->steered_plan.ramp_to_qps = 0;
    }
    ledger_forget_steady(&tally->ledger);
    tally->steady = steady_restart(tally->rule, &tally->steered_plan, interval_of(full_ns) + 1);
    tally->was_reset = false;
}

void tally_begin_paces(struct tally *tally, int64_t until_ns)
{
    const struct share_list *paces = &tally->paces;
    while (tally->begun_paces + 1 < paces->count &&
           paces->items[tally->begun_paces + 1].from_ns < until_ns) {
        struct pace pace = paces->items[++tally->begun_paces].pace;
        if (!pace.is_paused) {
            look_anew(tally, pace);
        }
    }
}

int64_t tally_window_limit_ns(const struct tally *tally)
{
    const struct share_list *paces = &tally->paces;
    size_t at = tally->begun_paces;
    while (at > 0 && paces->items[at].pace.is_paused) {
        at--;
    }
    return at + 1 < paces->count ? paces->items[at + 1].from_ns : NEVER_NS;
}
