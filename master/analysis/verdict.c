#include "master/analysis/verdict.h"

#include <inttypes.h>
#include <stdio.h>

#include "master/analysis/findings.h"

#define MAX_LATE_SHARE 0.01
#define MAX_LATE_BY_CHANCE 2 /* so that one hiccup does not condemn a small run */
#define MAX_STALLED_SHARE 0.02
#define MAX_STALLED_BY_CHANCE_MS 100
#define MAX_CPU_PERCENT 90
#define MAX_CLOCK_UNCERTAINTY_MS 50
#define MAX_VACANCY_NS (100 * NS_PER_MS) /* clocks may differ by this much */
#define MAX_WORKERS_NAMED 8

#define ADD_WORKERS "Add workers, on cores that the server does not use."

static void judge_lost_workers(const struct result *result, struct findings *reasons)
{
    size_t lost = 0;
    for (size_t i = 0; i < result->worker_count; i++) {
        if (result->workers[i].lost && ++lost <= MAX_WORKERS_NAMED) {
            findings_add(reasons,
                         "Incomplete: worker %s was lost before its final report. What it sent "
                         "after its last one is missing. Check its log and its network.",
                         result->workers[i].name);
        }
    }
    if (lost > MAX_WORKERS_NAMED) {
        findings_add(reasons, "Incomplete: %zu more workers were lost.", lost - MAX_WORKERS_NAMED);
    }
    if (lost == 0 && result->ending == ENDED_WITHOUT_WORKERS) {
        findings_add(reasons, "Incomplete: every worker left before the end of the run.");
    }
}

/* The share of the time in which it had work to do. */
static double demand_percent(const struct worker_result *worker)
{
    return worker->cpu_percent + worker->cpu_wait_percent;
}

static void name_busy_worker(const struct worker_result *worker, struct findings *reasons)
{
    if (worker->cpu_percent >= MAX_CPU_PERCENT) {
        findings_add(
            reasons,
            "Worker %s used %.0f%% of its core, so it may have limited the load. " ADD_WORKERS,
            worker->name, worker->cpu_percent);
    } else {
        findings_add(
            reasons,
            "Worker %s was short of CPU: it ran for %.0f%% of the time and waited for a "
            "core for %.0f%%, so it may have limited the load. Give it a core that nothing "
            "else uses, or add workers.",
            worker->name, worker->cpu_percent, worker->cpu_wait_percent);
    }
}

static void judge_worker_health(const struct result *result, struct findings *reasons)
{
    const struct worker_result *busiest = NULL;
    const struct worker_result *least_sure = NULL;
    for (size_t i = 0; i < result->worker_count; i++) {
        const struct worker_result *worker = &result->workers[i];
        if (demand_percent(worker) >= (busiest ? demand_percent(busiest) : MAX_CPU_PERCENT)) {
            busiest = worker;
        }
        if (worker->clock_uncertainty_ms >
            (least_sure ? least_sure->clock_uncertainty_ms : MAX_CLOCK_UNCERTAINTY_MS)) {
            least_sure = worker;
        }
    }
    /* A shorter run is all start-up, which says nothing of a worker's capacity. */
    if (busiest && result->whole_run.duration_ns >= NS_PER_S) {
        name_busy_worker(busiest, reasons);
    }
    if (least_sure) {
        findings_add(
            reasons,
            "Worker %s knew the master's clock only to within %.0f ms, so its arrivals may "
            "be shifted against the others'. Run the master nearer to the workers.",
            least_sure->name, least_sure->clock_uncertainty_ms);
    }
}

/* One that left or was lost did not run beside the others all the time, so it is judged alone. */
static double pool_cpu_percent(const struct result *result, const struct worker_result *worker)
{
    double percent = 0;
    for (size_t i = 0; i < result->worker_count; i++) {
        const struct worker_result *other = &result->workers[i];
        bool ran_together = !other->left && !other->lost && !worker->left && !worker->lost;
        if (other == worker || (ran_together && other->quota.pool == worker->quota.pool)) {
            percent += other->cpu_percent;
        }
    }
    return percent;
}

static void judge_quotas(const struct result *result, struct findings *reasons)
{
    for (size_t i = 0; i < result->worker_count && result->whole_run.duration_ns >= NS_PER_S; i++) {
        const struct worker_result *worker = &result->workers[i];
        double cores = (double)worker->quota.millicores / 1000;
        double percent = cores > 0 ? pool_cpu_percent(result, worker) / cores : 0;
        if (percent >= MAX_CPU_PERCENT) {
            findings_add(
                reasons,
                "Workers used %.0f%% of the CPU quota of %g cores that %s runs under, so it may "
                "have limited the load. Raise that limit, or add workers outside it.",
                percent, cores, worker->name);
            return;
        }
    }
}

static bool judge_lateness(const struct window *window, const char *when, size_t late_series,
                           size_t lag_series, struct findings *reasons)
{
    double late = stats_total(window->stats, late_series);
    double all = (double)stats_samples(window->stats, lag_series);
    if (late <= MAX_LATE_BY_CHANCE || late <= MAX_LATE_SHARE * all) {
        return false;
    }
    findings_add(
        reasons,
        "The generator fell behind: %.1f%% of %s %s were over %d ms late (%s). " ADD_WORKERS,
        100 * late / all, late_series == SERIES_LATE_SENDS ? "sends" : "reads", when,
        SERIES_LATE_MS, late_series == SERIES_LATE_SENDS ? "send lag" : "read lag");
    return true;
}

static bool judge_stalls(const struct window *window, const char *when, size_t workers,
                         struct findings *reasons)
{
    double stalled_ms = stats_total(window->stats, SERIES_STALLED_MS);
    double worked_ms = ns_to_ms(window->duration_ns) * (double)workers;
    if (stalled_ms <= MAX_STALLED_BY_CHANCE_MS * (double)workers ||
        stalled_ms <= MAX_STALLED_SHARE * worked_ms) {
        return false;
    }
    findings_add(reasons,
                 "Workers stood still for %.1f s in all %s, which delays sends and inflates "
                 "latencies. Give each a core of its own, without a CPU limit below that.",
                 stalled_ms / 1000, when);
    return true;
}

static bool judge_timeliness(const struct result *result, const struct window *window,
                             const char *when, struct findings *reasons)
{
    bool sends = judge_lateness(window, when, SERIES_LATE_SENDS, SERIES_SEND_LAG_MS, reasons);
    bool reads = judge_lateness(window, when, SERIES_LATE_READS, SERIES_READ_LAG_MS, reasons);
    bool stalls = judge_stalls(window, when, result->worker_count, reasons);
    return sends || reads || stalls;
}

static bool lost_contact(const struct result *result)
{
    for (size_t i = 0; i < result->event_count; i++) {
        if (result->events[i].change == CHANGE_SILENT ||
            result->events[i].change == CHANGE_FAILED) {
            return true;
        }
    }
    return stats_total(result->whole_run.stats, SERIES_UNLEASED_MS) > 0 ||
           result->vacancy_ns > MAX_VACANCY_NS;
}

/* Slots behind a full cap at the stop were not sent either, but by the user's own choice. A counted
 * run has no such stop. */
static bool cap_explains_missed(const struct result *result)
{
    const struct plan *plan = result->plan;
    return plan_is_paced(plan) && plan->users > 0 && result->ending != ENDED_BY_COUNT &&
           !lost_contact(result) && stats_total(result->whole_run.stats, SERIES_CAP_WAITS) > 0;
}

static void judge_gaps(const struct result *result, struct findings *reasons)
{
    const struct stats *whole = result->whole_run.stats;
    if (stats_total(whole, SERIES_UNLEASED_MS) > 0) {
        findings_add(reasons,
                     "Workers were out of touch with the master and sent nothing for %.1f s in "
                     "all. Check the network, and whether either was paused, or raise --lease.",
                     stats_total(whole, SERIES_UNLEASED_MS) / 1000);
    }
    if (result->missed > 0 && !cap_explains_missed(result)) {
        findings_add(reasons,
                     "The generator missed %" PRId64 " of the requests that it should have sent, "
                     "because a worker was away or behind.%s",
                     result->missed,
                     result_lost_a_worker(result)
                         ? " That includes any that a lost worker sent but never reported."
                         : "");
    }
    /* With a schedule, the missed requests tell of it. */
    if (result->vacancy_ns > MAX_VACANCY_NS && !plan_is_paced(result->plan)) {
        findings_add(reasons,
                     "Some users had no worker for %.1f s, so the load was lighter than planned. "
                     "Let a worker hand its part over to another before it stops.",
                     ns_to_s(result->vacancy_ns));
    }
    if (stats_count(whole, SERIES_ABANDONED_TASKS) > 0) {
        findings_add(reasons,
                     "Workers that left broke off %" PRId64
                     " %ss, so the longest are missing. Raise "
                     "--stop-timeout, and signal a worker only once.",
                     stats_count(whole, SERIES_ABANDONED_TASKS), plan_task_name(result->plan));
    }
    if (stats_count(whole, SERIES_CLIENT_ERRORS) > 0) {
        findings_add(reasons,
                     "The client, not the server, failed %" PRId64
                     " of the requests: it ran out of "
                     "descriptors, ports or memory. Raise `ulimit -n`, widen "
                     "net.ipv4.ip_local_port_range, or add machines.",
                     stats_count(whole, SERIES_CLIENT_ERRORS));
    }
}

static void name_the_cap(const struct result *result, struct findings *reasons)
{
    const struct stats *whole = result->whole_run.stats;
    int64_t unsent = cap_explains_missed(result) ? result->missed : 0;
    int64_t held = stats_count(whole, SERIES_HELD_BY_CAP) + unsent;
    if (held == 0) {
        return;
    }
    char rates[128] = "";
    if (result->schedule.achieved_per_s < 0.99 * result->schedule.target_per_s) {
        snprintf(rates, sizeof rates, ", so the rate was %.4g/s instead of %.4g/s",
                 result->schedule.achieved_per_s, result->schedule.target_per_s);
    }
    char growth[64] = "";
    if (result->plan->spawn_rate_per_s > 0) {
        snprintf(growth, sizeof growth, ", growing to that by %g a second (-r),",
                 result->plan->spawn_rate_per_s);
    }
    findings_add(reasons,
                 "Your cap of %" PRId64 " in flight (-u)%s held back %" PRId64 " of %" PRId64
                 " requests%s. Latency from due includes that wait.",
                 result->plan->users, growth, held, result->schedule.due, rates);
}

bool verdict_judge_chosen_window(struct result *result)
{
    struct findings reasons = {.list = &result->reasons};
    if (result->valid) {
        result->valid =
            !judge_timeliness(result, &result->steady_state, "in the chosen window", &reasons);
    }
    return !reasons.failed;
}

bool verdict_judge(struct result *result)
{
    struct findings reasons = {.list = &result->reasons};
    judge_lost_workers(result, &reasons);
    judge_gaps(result, &reasons);
    /* Both windows are published, so both must hold; one complaint is enough. */
    if (!result->steady_state.stats ||
        !judge_timeliness(result, &result->steady_state, "in steady state", &reasons)) {
        judge_timeliness(result, &result->whole_run, "in the run", &reasons);
    }
    judge_worker_health(result, &reasons);
    judge_quotas(result, &reasons);
    result->valid = result->reasons.count == 0;
    name_the_cap(result, &reasons);
    return !reasons.failed;
}
