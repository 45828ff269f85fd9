#ifndef SCHEDULE_H
#define SCHEDULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/plan.h"

/* A cursor over the open-loop schedule. Reads no clock; times count from the start of the run.
 *
 * Arrivals are drawn at a rate of one, from the seed and their index alone, and then stretched by
 * the rate curve. So every holder of a plan sees the same times, and a ramp is followed exactly
 * whatever the distribution. A ramp over requests has no curve in time, so there each gap is
 * stretched by the rate of the task that waits for it.
 *
 * When each model gets the full rate it has a lane, with arrivals of its own, and the cursor visits
 * those of all lanes in order of time. Dealing out one faster schedule in turn would make each
 * model's arrivals more even than asked. */

struct rate_segment {
    double duration_s; /* infinite in the last one */
    double from_qps;
    double to_qps;
    enum ramp_shape shape;
};

struct schedule_lane {
    int64_t arrivals; /* before its next one */
    /* How many were expected by then, or seconds in a ramp over requests; infinite once it has had
     * its share. */
    double position;
};

struct schedule {
    int64_t index;  /* the task under the cursor */
    int64_t due_ns; /* its time; NEVER_NS past the end of a counted run */
    int64_t lane;

    const struct plan *plan;
    struct rate_segment segments[PLAN_MAX_STAGES + 1];
    size_t segment_count;
    struct schedule_lane lanes[PLAN_MAX_MODELS];
};

/* For a paced plan, which must outlive the cursor. Task 0 is due at 0, or one gap later. */
struct schedule schedule_start(const struct plan *plan);

void schedule_advance(struct schedule *schedule);

/* Moves to the first task due at or after `run_ns`, which must be finite. False if that takes more
 * than `max_steps`; call again to go on. */
bool schedule_seek(struct schedule *schedule, int64_t run_ns, int64_t max_steps);

/* Fitting walks the whole schedule, which takes about a second for this many tasks. */
#define SCHEDULE_MAX_FITTED_TASKS 10000000

/* The plan's `gap_scale`, which depends on its seed and its count; 0 if there is nothing to fit. */
double schedule_gap_scale(const struct plan *plan);

/* How many gaps lie between the start and the last of that many tasks. */
int64_t schedule_gap_count(const struct plan *plan, int64_t tasks);

/* Whether the rate changes with each task, up to the last. The functions below that take or give a
 * time know nothing of such a ramp. */
bool schedule_ramps_over_requests(const struct plan *plan);

/* The rate of task `index` in such a ramp, and otherwise the plan's `qps`. */
double schedule_request_qps(const struct plan *plan, int64_t index);

/* Whether it is a trace whose arrivals all have the same time. */
bool schedule_is_one_instant(const struct plan *plan);

/* The rate that was asked for over all lanes, on average from the start until an instant. NAN for
 * such a trace. */
double schedule_mean_qps(const struct plan *plan, int64_t until_ns);

/* The rate over all lanes at one of its times; for a trace, the mean. */
double schedule_qps_at(const struct plan *plan, int64_t schedule_ns);

/* When the rate stops changing; 0 without a ramp over time. */
int64_t schedule_ramp_end_ns(const struct plan *plan);

/* The variance of a gap over its squared mean: 0 for constant arrivals, 1 for Poisson. */
double schedule_gap_variance(const struct plan *plan);

#endif
