#include "master/analysis/steady.h"

#include <inttypes.h>
#include <math.h>

#include "common/population.h"
#include "common/schedule.h"
#include "master/analysis/settling.h"

#define SHORTEST_HALF 2 /* intervals */
#define LEVEL_TOLERANCE 0.05
#define LEVEL_DEVIATIONS 1.5
#define GROWTH_TOLERANCE 0.25
#define GROWTH_DEVIATIONS 3.0

struct steady_detector steady_start(struct steady_rule rule, const struct plan *plan)
{
    int64_t start = rule.mode == STEADY_AFTER_DURATION ? divide_up(rule.after_ns, INTERVAL_NS) : -1;
    return (struct steady_detector){
        .rule = rule,
        .plan = plan,
        .warm_from = -1,
        .start = start,
        .first_reconsidered = INT64_MAX,
    };
}

struct steady_detector steady_restart(struct steady_rule rule, const struct plan *plan,
                                      int64_t from)
{
    struct steady_detector detector = steady_start(rule, plan);
    detector.not_before = from;
    detector.start += detector.start >= 0 ? from : 0;
    return detector;
}

/* In intervals, by Little's law. */
static double latency_of(struct timeline_row mean)
{
    return mean.completed > 0 ? mean.mean_in_flight / mean.completed : INFINITY;
}

/* By how many requests two equal spans may differ by chance: one at the edge, and the scatter of
 * random arrivals. */
static double chance_requests(const struct plan *plan, struct timeline_row mean, double span,
                              double deviations)
{
    return 1 + deviations * sqrt(2 * schedule_gap_variance(plan) * mean.completed * span);
}

static double chance_in_flight(const struct plan *plan, struct timeline_row mean, double span,
                               double deviations)
{
    return chance_requests(plan, mean, span, deviations) * fmin(latency_of(mean) / span, 1);
}

/* From the start of a conversation to that of its last turn. */
static double conversation_s(const struct plan *plan, double latency_s)
{
    return plan->turns > 1 ? (double)(plan->turns - 1) * (ns_to_s(plan->think_ns) + latency_s) : 0;
}

/* Users that start together go through their turns together. */
static bool moves_in_waves(const struct plan *plan)
{
    return plan->turns > 1 && !plan_is_paced(plan) && plan->burst_ns == 0;
}

static double cycle_s(const struct plan *plan, struct timeline_row mean)
{
    if (plan->burst_ns > 0) {
        return ns_to_s(plan->burst_ns);
    }
    if (moves_in_waves(plan)) {
        return fmax(conversation_s(plan, latency_of(mean)) + latency_of(mean), 1);
    }
    return plan_is_paced(plan) ? 1 / (plan->ramp_to_qps > 0 ? plan->ramp_to_qps : plan->qps) : 1;
}

/* Without a rate, the warm-up itself waits for every user. */
static int64_t cap_full_ns(const struct plan *plan)
{
    return plan_has_rate(plan) ? population_full_ns(plan, (struct pace){0}) : 0;
}

/* The first interval in which any ramp is over, the cap has grown, and every turn of a conversation
 * is under way. */
static int64_t full_load_from(const struct plan *plan, double latency_ms)
{
    double ramp_s = ns_to_s(max_i64(schedule_ramp_end_ns(plan), cap_full_ns(plan)));
    return (int64_t)fmin(ceil(ramp_s + conversation_s(plan, latency_ms / 1000)), INT32_MAX);
}

/* The window grows with the run, so that a steady climb never looks flat beside its own height.
 * Each half holds whole bursts or waves, and in open loop the life of a request. */
static double half_window(const struct plan *plan, struct timeline_row mean, int64_t available)
{
    double latency = latency_of(mean) / (plan_is_paced(plan) ? 1 : 2);
    double half = fmax(SHORTEST_HALF, fmax(latency, (double)available / 4));
    double cycle = cycle_s(plan, mean);
    return isfinite(half) ? round(ceil(half / cycle) * cycle) : half;
}

static bool halves_agree(const struct plan *plan, const struct timeline *timeline, int64_t until,
                         int64_t half)
{
    struct timeline_row earlier = timeline_mean(timeline, until - 2 * half, until - half);
    struct timeline_row later = timeline_mean(timeline, until - half, until);
    struct timeline_row both = timeline_mean(timeline, until - 2 * half, until);
    double span = (double)half;
    if (both.completed <= 0) {
        return false;
    }
    double in_flight_slack = LEVEL_TOLERANCE * both.mean_in_flight +
                             chance_in_flight(plan, both, span, LEVEL_DEVIATIONS);
    double chance_share =
        chance_requests(plan, both, span, LEVEL_DEVIATIONS) / (both.completed * span);
    return fabs(later.mean_in_flight - earlier.mean_in_flight) <= in_flight_slack &&
           fabs(later.output_events - earlier.output_events) <=
               (LEVEL_TOLERANCE + chance_share) * both.output_events;
}

static int64_t first_candidate(const struct steady_detector *detector)
{
    return max_i64(detector->warm_from, detector->full_from);
}

static void look_for_level(struct steady_detector *detector, const struct timeline *timeline,
                           int64_t complete)
{
    int64_t from = first_candidate(detector);
    detector->examined = max_i64(detector->examined, from);
    while (detector->start < 0 && detector->examined < complete) {
        int64_t until = ++detector->examined;
        double half =
            half_window(detector->plan, timeline_mean(timeline, from, until), until - from);
        if (2 * half <= (double)(until - from) &&
            halves_agree(detector->plan, timeline, until, (int64_t)half)) {
            detector->start = until - 2 * (int64_t)half;
        }
    }
}

void steady_update(struct steady_detector *detector, int64_t warm_ns,
                   const struct timeline *timeline, int64_t complete)
{
    if (detector->warm_from < 0 && warm_ns < NEVER_NS) {
        detector->warm_from = max_i64(interval_of(warm_ns) + 1, detector->not_before);
    }
    if (!detector->is_full && detector->warm_from >= 0) {
        struct moments latency_ms = timeline_mean(timeline, 0, complete).latency_ms;
        detector->full_from =
            detector->not_before +
            full_load_from(detector->plan,
                           latency_ms.count > 0 ? latency_ms.sum / (double)latency_ms.count : 0);
        detector->is_full =
            detector->plan->turns <= 1 || (latency_ms.count > 0 && complete >= detector->full_from);
    }
    if (detector->start >= 0 || detector->warm_from < 0) {
        return;
    }
    if (detector->rule.mode == STEADY_FIRST_RESPONSE) {
        detector->start = detector->warm_from;
    } else if (detector->rule.mode == STEADY_AUTO && detector->is_full &&
               !schedule_ramps_over_requests(detector->plan)) {
        look_for_level(detector, timeline, complete);
    }
}

void steady_reconsider(struct steady_detector *detector, const struct timeline *timeline,
                       int64_t complete)
{
    if (detector->rule.mode == STEADY_AUTO && detector->start < complete) {
        detector->first_reconsidered = min_i64(detector->first_reconsidered, detector->start);
        detector->start = settling_find(timeline, detector->start, complete).from;
    }
}

bool steady_queue_grew(const struct plan *plan, const struct timeline *timeline, int64_t from,
                       int64_t until, struct buffer *description)
{
    int64_t quarter = (until - from) / 4;
    /* By the quickest reply, since a growing queue would put off the full load for ever. */
    struct moments latency_ms = timeline_mean(timeline, 0, until).latency_ms;
    if (!plan_is_paced(plan) || schedule_ramps_over_requests(plan) || quarter < 1 ||
        from < full_load_from(plan, latency_ms.count > 0 ? latency_ms.min : 0)) {
        return false;
    }
    struct timeline_row first = timeline_mean(timeline, from, from + quarter);
    double second = timeline_mean(timeline, from + quarter, from + 2 * quarter).mean_in_flight;
    double third = timeline_mean(timeline, until - 2 * quarter, until - quarter).mean_in_flight;
    double last = timeline_mean(timeline, until - quarter, until).mean_in_flight;
    double rise = last - first.mean_in_flight;
    double slack = GROWTH_TOLERANCE * first.mean_in_flight +
                   chance_in_flight(plan, first, (double)quarter, GROWTH_DEVIATIONS);
    bool grew = rise > slack && last > third && third - first.mean_in_flight > rise / 4 &&
                last - second > rise / 4;
    if (grew) {
        buffer_printf(description,
                      "requests in flight kept growing, from about %.0f to %.0f, so the server "
                      "does not keep up with this rate",
                      first.mean_in_flight, last);
    }
    return grew;
}

static void explain_auto(const struct steady_detector *detector, const struct timeline *timeline,
                         int64_t end, struct buffer *why_not)
{
    int64_t from = first_candidate(detector);
    bool came_late = from > detector->warm_from && from + 2 * SHORTEST_HALF > end;
    if (schedule_ramps_over_requests(detector->plan)) {
        buffer_append_text(why_not, "the rate was ramping until the last request");
    } else if (came_late && cap_full_ns(detector->plan) > schedule_ramp_end_ns(detector->plan)) {
        buffer_append_text(
            why_not,
            "the cap was growing for too much of the run; raise --spawn-rate, or run for longer");
    } else if (came_late && detector->plan->turns > 1) {
        buffer_printf(why_not,
                      "conversations need about %" PRId64
                      " s to reach their last turn; run for longer",
                      from);
    } else if (came_late) {
        buffer_append_text(why_not, "the rate was ramping until the end; a shorter --ramp-time "
                                    "leaves time at the final rate");
    } else if (steady_queue_grew(detector->plan, timeline, from, end, why_not)) {
        return;
    } else if (from >= end ||
               2 * half_window(detector->plan, timeline_mean(timeline, from, end), 0) >
                   (double)(end - from)) {
        buffer_append_text(why_not, "the run was too short to tell; run for longer");
    } else {
        buffer_append_text(why_not, "requests in flight and throughput did not level off; run for "
                                    "longer, or set --steady-state");
    }
}

static bool confirm_auto(struct steady_detector *detector, const struct timeline *timeline,
                         int64_t end, struct buffer *why_not)
{
    struct settling settling = {.from = detector->start, .settled = true};
    if (!detector->fixed) {
        settling = settling_find(timeline, detector->start, end);
    }
    settling.settled &= !(settling.climbs && plan_is_paced(detector->plan));
    if (settling.settled) {
        detector->start = settling.from;
    }
    if (settling.settled && !detector->fixed && moves_in_waves(detector->plan)) {
        double cycle = cycle_s(detector->plan, timeline_mean(timeline, detector->start, end));
        double waves = floor((double)(end - detector->start) / cycle);
        detector->start = waves > 0 ? end - llround(waves * cycle) : detector->start;
    }
    /* A choice that kept moving may have followed a queue until its growth looked small. */
    int64_t from = min_i64(detector->start, detector->first_reconsidered);
    if (steady_queue_grew(detector->plan, timeline, from, end, why_not)) {
        return false;
    }
    if (!settling.settled) {
        bool rose = settling.level_ms > settling.first_ms;
        buffer_printf(
            why_not,
            "latency was still %s near the end, from about %.0f to %.0f ms; %srun for longer",
            rose ? "rising" : "falling", settling.first_ms, settling.level_ms,
            rose ? "the server may be overloaded, so lower the load or " : "");
    }
    return settling.settled;
}

bool steady_conclude(struct steady_detector *detector, const struct timeline *timeline, int64_t end,
                     struct buffer *why_not)
{
    bool is_auto = detector->rule.mode == STEADY_AUTO;
    if (detector->start >= 0 && detector->start < end) {
        return !is_auto || confirm_auto(detector, timeline, end, why_not);
    }
    if (detector->rule.mode == STEADY_OFF) {
        buffer_append_text(why_not, "--steady-state is off");
    } else if (detector->start >= 0) {
        buffer_printf(why_not, "no whole second of sending followed the warm-up of %" PRId64 " s",
                      detector->start);
    } else if (detector->warm_from < 0) {
        buffer_append_text(why_not, plan_has_rate(detector->plan)
                                        ? "no request succeeded"
                                        : "not every user had a successful request");
    } else {
        explain_auto(detector, timeline, end, why_not);
    }
    return false;
}
