#include "common/schedule.h"

#include <math.h>

#include "common/base/clock.h"
#include "common/base/random.h"

/* A slot on the border of two segments belongs to the later, however their sums round. */
#define BORDER_ARRIVALS 1e-9

static bool is_flat(const struct rate_segment *segment)
{
    return segment->from_qps == segment->to_qps;
}

static double mean_qps(const struct rate_segment *segment)
{
    double rise = segment->to_qps - segment->from_qps;
    if (is_flat(segment) || segment->shape == RAMP_LINEAR) {
        return segment->from_qps + rise / 2;
    }
    return rise / log1p(rise / segment->from_qps);
}

/* The inverse of the rate's integral. */
static double seconds_until(const struct rate_segment *segment, double arrivals)
{
    double from = segment->from_qps;
    double rise = segment->to_qps - from;
    if (arrivals <= 0) {
        return 0;
    }
    if (is_flat(segment)) {
        return arrivals / from;
    }
    if (segment->shape == RAMP_LINEAR) {
        /* This form of the quadratic's root stays exact when the slope is tiny. */
        double slope = rise / segment->duration_s;
        return 2 * arrivals / (from + sqrt(fmax(0, from * from + 2 * slope * arrivals)));
    }
    double growth = log1p(rise / from) / segment->duration_s;
    return log1p(arrivals * growth / from) / growth;
}

static int64_t due_at(const struct schedule *schedule, double position)
{
    const struct rate_segment *segment = schedule->segments;
    double start_s = 0;
    for (; segment < schedule->segments + schedule->segment_count - 1; segment++) {
        double arrivals = mean_qps(segment) * segment->duration_s;
        if (position < arrivals - BORDER_ARRIVALS) {
            break;
        }
        position -= arrivals;
        start_s += segment->duration_s;
    }
    return s_to_ns(start_s + seconds_until(segment, position));
}

static struct rate_segment ramp_of(const struct plan *plan)
{
    struct rate_segment ramp = {0, plan->qps, plan->ramp_to_qps, (enum ramp_shape)plan->ramp_shape};
    int64_t duration_ns = plan->ramp_time_ns > 0 ? plan->ramp_time_ns : plan->run_time_ns;
    ramp.duration_s = duration_ns > 0
                          ? ns_to_s(duration_ns)
                          : (double)plan->num_requests / (double)plan_lanes(plan) / mean_qps(&ramp);
    return ramp;
}

static struct rate_segment segment_of_stage(const struct plan *plan, size_t number)
{
    const struct stage *stage = &plan->stages.items[number];
    return (struct rate_segment){ns_to_s(stage->duration_ns),
                                 stage->ramps ? plan_stage_origin(plan, number) : stage->target,
                                 stage->target, RAMP_LINEAR};
}

/* Returns how many, at most PLAN_MAX_STAGES + 1. */
static size_t list_segments(const struct plan *plan, struct rate_segment *segments)
{
    size_t count = 0;
    double final_qps = plan->qps;
    for (; plan->stages.set_rate && count < plan->stages.count; count++) {
        segments[count] = segment_of_stage(plan, count);
    }
    if (count == 0 && plan->ramp_to_qps > 0) {
        segments[count++] = ramp_of(plan);
        final_qps = plan->ramp_to_qps;
    }
    segments[count++] = (struct rate_segment){INFINITY, final_qps, final_qps, RAMP_LINEAR};
    return count;
}

static double gamma_shape(const struct plan *plan)
{
    return fmax(plan->burstiness, PLAN_MIN_BURSTINESS);
}

/* The gaps before the lanes' first arrivals have negative indexes. */
static double gap_after(const struct plan *plan, int64_t index)
{
    struct random random = random_for(plan->seed, RANDOM_ARRIVALS, index);
    switch (plan->qps_distribution) {
    case ARRIVAL_CONSTANT:
        return 1;
    case ARRIVAL_UNIFORM:
        return 2 * random_uniform(&random);
    case ARRIVAL_EXPONENTIAL:
        return random_exponential(&random);
    default:
        return isfinite(plan->burstiness) ? random_gamma(&random, gamma_shape(plan)) : 1;
    }
}

bool schedule_ramps_over_requests(const struct plan *plan)
{
    return plan->ramp_over == RAMP_OVER_REQUESTS && plan->ramp_to_qps > 0 &&
           plan->ramp_to_qps != plan->qps;
}

double schedule_request_qps(const struct plan *plan, int64_t index)
{
    if (!schedule_ramps_over_requests(plan)) {
        return plan->qps;
    }
    int64_t last = max_i64(plan->num_requests - 1, 1);
    if (index >= last) {
        return plan->ramp_to_qps;
    }
    /* Dividing last keeps a whole rate whole. */
    return plan->ramp_shape == RAMP_LINEAR
               ? plan->qps + (plan->ramp_to_qps - plan->qps) * (double)index / (double)last
               : plan->qps * pow(plan->ramp_to_qps / plan->qps, (double)index / (double)last);
}

/* As a distance between positions. At a rate of 0 the gap would never end, so there is none. */
static double gap_before(const struct plan *plan, int64_t number, double gap)
{
    if (!schedule_ramps_over_requests(plan)) {
        return gap;
    }
    double qps = schedule_request_qps(plan, number);
    return qps > 0 ? gap / qps : 0;
}

int64_t schedule_gap_count(const struct plan *plan, int64_t tasks)
{
    bool first_waits = plan->first_gap && gap_before(plan, 0, 1) > 0;
    return max_i64(tasks - !first_waits, 0);
}

/* Whether a position follows from its index alone. */
static bool is_even(const struct plan *plan)
{
    return plan->qps_distribution == ARRIVAL_CONSTANT && !schedule_ramps_over_requests(plan);
}

/* Lanes start staggered, or constant ones would send in volleys. */
static double even_position(const struct plan *plan, int64_t number)
{
    return (double)(number + plan->first_gap) / (double)plan_lanes(plan);
}

/* The last task is put in its place, so that rounding cannot move it. */
static double fitted(const struct schedule *schedule, double position)
{
    const struct plan *plan = schedule->plan;
    double end = even_position(plan, plan->num_requests - 1);
    return schedule->index == plan->num_requests - 1 ? end : fmin(position * plan->gap_scale, end);
}

/* Lane l's nth arrival has the number n * lanes + l, which decides its gap and whether a count
 * reaches it. With one lane that is its index. */
static int64_t next_number(const struct schedule *schedule, int64_t lane)
{
    return schedule->lanes[lane].arrivals * plan_lanes(schedule->plan) + lane;
}

static void place(struct schedule *schedule, int64_t lane, int64_t arrivals, double position)
{
    int64_t count = schedule->plan->num_requests;
    schedule->lanes[lane].arrivals = arrivals;
    bool ended = count > 0 && next_number(schedule, lane) >= count;
    schedule->lanes[lane].position = ended ? INFINITY : position;
}

static void move_to_earliest(struct schedule *schedule)
{
    const struct schedule_lane *lanes = schedule->lanes;
    int64_t earliest = 0;
    for (int64_t lane = plan_lanes(schedule->plan) - 1; lane > 0; lane--) {
        earliest = lanes[lane].position < lanes[earliest].position ? lane : earliest;
    }
    double position = lanes[earliest].position;
    schedule->lane = earliest;
    if (isinf(position)) {
        schedule->due_ns = NEVER_NS;
    } else if (schedule_ramps_over_requests(schedule->plan)) {
        schedule->due_ns = s_to_ns(position);
    } else {
        bool is_fitted = schedule->plan->gap_scale > 0;
        schedule->due_ns = due_at(schedule, is_fitted ? fitted(schedule, position) : position);
    }
}

/* For the start, or any index of an even schedule. */
static void jump_to(struct schedule *schedule, int64_t index)
{
    const struct plan *plan = schedule->plan;
    int64_t lanes = plan_lanes(plan);
    for (int64_t number = index; number < index + lanes; number++) {
        double stretch =
            plan->first_gap ? gap_before(plan, number, gap_after(plan, -1 - number)) : 1;
        place(schedule, number % lanes, number / lanes, even_position(plan, number) * stretch);
    }
    schedule->index = index;
    move_to_earliest(schedule);
}

static bool replays(const struct plan *plan)
{
    return plan->arrivals_ns.count > 0;
}

static void move_in_trace(struct schedule *schedule, int64_t index)
{
    const plan_integers *arrivals = &schedule->plan->arrivals_ns;
    schedule->index = index;
    schedule->due_ns = (size_t)index < arrivals->count ? arrivals->items[index] : NEVER_NS;
}

struct schedule schedule_start(const struct plan *plan)
{
    struct schedule schedule = {.plan = plan};
    if (replays(plan)) {
        move_in_trace(&schedule, 0);
        return schedule;
    }
    schedule.segment_count = list_segments(plan, schedule.segments);
    jump_to(&schedule, 0);
    return schedule;
}

void schedule_advance(struct schedule *schedule)
{
    if (schedule->due_ns == NEVER_NS) {
        return;
    }
    const struct plan *plan = schedule->plan;
    if (replays(plan)) {
        move_in_trace(schedule, schedule->index + 1);
        return;
    }
    struct schedule_lane lane = schedule->lanes[schedule->lane];
    int64_t number = next_number(schedule, schedule->lane);
    /* Not a sum for constant gaps, so that walking and leaping round alike. */
    int64_t next = number + plan_lanes(plan);
    double position = is_even(plan)
                          ? even_position(plan, next)
                          : lane.position + gap_before(plan, next, gap_after(plan, number));
    place(schedule, schedule->lane, lane.arrivals + 1, position);
    schedule->index++;
    move_to_earliest(schedule);
}

double schedule_gap_scale(const struct plan *plan)
{
    if (!plan->fits_gaps || !plan_is_paced(plan) || is_even(plan)) {
        return 0;
    }
    struct schedule schedule = schedule_start(plan);
    while (schedule.index < plan->num_requests - 1 && schedule.due_ns < NEVER_NS) {
        schedule_advance(&schedule);
    }
    double scale = even_position(plan, schedule.index) / schedule.lanes[schedule.lane].position;
    /* Very bursty gaps may all be 0, and then the last takes the whole time. */
    return isfinite(scale) && scale > 0 ? scale : 1;
}

/* For an even schedule. */
static void leap_towards(struct schedule *schedule, int64_t run_ns)
{
    int64_t count = schedule->plan->num_requests;
    int64_t index = schedule->index;
    for (int64_t stride = 2; stride > 1;) {
        int64_t ahead = index + stride;
        if ((count == 0 || ahead < count) &&
            due_at(schedule, even_position(schedule->plan, ahead)) < run_ns) {
            index = ahead;
            stride *= 2;
        } else {
            stride /= 2;
        }
    }
    jump_to(schedule, index);
}

bool schedule_seek(struct schedule *schedule, int64_t run_ns, int64_t max_steps)
{
    if (is_even(schedule->plan) && !replays(schedule->plan)) {
        leap_towards(schedule, run_ns);
    }
    for (int64_t step = 0; step < max_steps && schedule->due_ns < run_ns; step++) {
        schedule_advance(schedule);
    }
    return schedule->due_ns >= run_ns;
}

static struct rate_segment first_part(struct rate_segment segment, double duration_s)
{
    double part = duration_s / segment.duration_s;
    segment.to_qps = segment.shape == RAMP_LINEAR
                         ? segment.from_qps + part * (segment.to_qps - segment.from_qps)
                         : segment.from_qps * pow(segment.to_qps / segment.from_qps, part);
    segment.duration_s = duration_s;
    return segment;
}

static double mean_lane_qps(const struct plan *plan, int64_t until_ns)
{
    struct rate_segment segments[PLAN_MAX_STAGES + 1];
    size_t count = list_segments(plan, segments);
    if (count == 1 || until_ns <= 0) {
        return segments[0].from_qps;
    }
    double arrivals = 0;
    double left_s = ns_to_s(until_ns);
    for (size_t i = 0; i < count && left_s > 0; i++) {
        struct rate_segment part = first_part(segments[i], fmin(left_s, segments[i].duration_s));
        arrivals += mean_qps(&part) * part.duration_s;
        left_s -= part.duration_s;
    }
    return arrivals / ns_to_s(until_ns);
}

bool schedule_is_one_instant(const struct plan *plan)
{
    return replays(plan) && plan->arrivals_ns.items[plan->arrivals_ns.count - 1] == 0;
}

double schedule_mean_qps(const struct plan *plan, int64_t until_ns)
{
    if (schedule_is_one_instant(plan)) {
        return NAN;
    }
    size_t earlier = 0;
    while (earlier < plan->arrivals_ns.count && plan->arrivals_ns.items[earlier] < until_ns) {
        earlier++;
    }
    if (earlier > 0 && until_ns < plan->arrivals_ns.items[plan->arrivals_ns.count - 1]) {
        return (double)earlier / ns_to_s(until_ns);
    }
    return mean_lane_qps(plan, until_ns) * (double)plan_lanes(plan);
}

double schedule_qps_at(const struct plan *plan, int64_t schedule_ns)
{
    struct rate_segment segments[PLAN_MAX_STAGES + 1];
    size_t count = list_segments(plan, segments);
    double left_s = ns_to_s(schedule_ns);
    size_t at = 0;
    for (; at + 1 < count && left_s >= segments[at].duration_s; at++) {
        left_s -= segments[at].duration_s;
    }
    double qps =
        is_flat(&segments[at]) ? segments[at].from_qps : first_part(segments[at], left_s).to_qps;
    return schedule_is_one_instant(plan) ? NAN : qps * (double)plan_lanes(plan);
}

int64_t schedule_ramp_end_ns(const struct plan *plan)
{
    bool ramps = plan->ramp_to_qps > 0 && plan->ramp_to_qps != plan->qps;
    return ramps && plan->ramp_over == RAMP_OVER_TIME ? s_to_ns(ramp_of(plan).duration_s) : 0;
}

double schedule_gap_variance(const struct plan *plan)
{
    /* A script's tasks differ, and its users wait at random. */
    if (replays(plan) || plan->script) {
        return 1;
    }
    switch (plan_is_paced(plan) ? plan->qps_distribution : ARRIVAL_CONSTANT) {
    case ARRIVAL_CONSTANT:
        return 0;
    case ARRIVAL_UNIFORM:
        return 1.0 / 3;
    case ARRIVAL_EXPONENTIAL:
        return 1;
    default:
        return 1 / gamma_shape(plan);
    }
}
