#include "common/population.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/util.h"

/* Without a spawn rate users start this far apart, or closer so that all start within a second.
 * Starting them at one instant would keep them in lockstep for the whole run. */
#define DEFAULT_SPAWN_RATE_PER_S 100.0

/* From one number of users to another, a batch at a time. */
struct slope {
    int64_t start_ns;
    int64_t from;
    int64_t to;
    double rate_per_s;
    int64_t batch;
};

/* Users come at the start of their step and go at its end, so the count is the line rounded up. */
static int64_t step_ns(const struct slope *slope, int64_t step)
{
    int64_t first_of_batch = step - step % slope->batch;
    return slope->start_ns +
           s_to_ns((double)(first_of_batch + (slope->to < slope->from)) / slope->rate_per_s);
}

static struct population on_slope(const struct slope *slope, int64_t run_ns)
{
    int64_t steps = llabs(slope->to - slope->from);
    double guess = ns_to_s(run_ns - slope->start_ns) * slope->rate_per_s - 1;
    int64_t taken = (int64_t)fmin(fmax(guess, 0), (double)steps);
    while (taken < steps && step_ns(slope, taken) <= run_ns) {
        taken = min_i64(taken - taken % slope->batch + slope->batch, steps);
    }
    return (struct population){slope->from + (slope->to < slope->from ? -taken : taken),
                               taken < steps ? step_ns(slope, taken) : NEVER_NS};
}

static double default_rate_per_s(int64_t users)
{
    return fmax(DEFAULT_SPAWN_RATE_PER_S, (double)users);
}

static struct population in_stages(const struct plan *plan, int64_t run_ns)
{
    size_t number = 0;
    struct slope slope = {.batch = 1};
    const struct stage *stage = plan->stages.items;
    for (; number + 1 < plan->stages.count && slope.start_ns + stage->duration_ns <= run_ns;
         number++, stage++) {
        slope.start_ns += stage->duration_ns;
    }
    slope.to = (int64_t)stage->target;
    slope.from = (int64_t)plan_stage_origin(plan, number);
    slope.from = stage->ramps ? slope.from : min_i64(slope.from, slope.to);
    slope.rate_per_s = stage->ramps
                           ? (double)llabs(slope.to - slope.from) / ns_to_s(stage->duration_ns)
                           : default_rate_per_s(slope.to - slope.from);
    struct population population = on_slope(&slope, run_ns);
    if (number + 1 < plan->stages.count) {
        population.until_ns = min_i64(population.until_ns, slope.start_ns + stage->duration_ns);
    }
    return population;
}

static struct slope spawning_of(const struct plan *plan, struct pace pace)
{
    int64_t users = pace_users(pace, plan_concurrency(plan));
    int64_t from = min_i64(pace.spawned_users, users);
    return (struct slope){pace.from_ns, from, users,
                          plan->spawn_rate_per_s > 0 ? plan->spawn_rate_per_s
                                                     : default_rate_per_s(users - from),
                          max_i64(plan->spawn_batch, 1)};
}

static bool is_gradual(const struct plan *plan)
{
    return plan->spawn_rate_per_s > 0 || (plan->burst_ns == 0 && !plan_has_rate(plan));
}

static struct population spawned_at(const struct plan *plan, struct pace pace, int64_t run_ns)
{
    struct slope slope = spawning_of(plan, pace);
    if (!is_gradual(plan)) {
        return (struct population){slope.to, NEVER_NS};
    }
    return pace.is_paused ? (struct population){slope.from, NEVER_NS} : on_slope(&slope, run_ns);
}

struct population population_at(const struct plan *plan, struct pace pace, int64_t run_ns)
{
    if (plan->burst_ns > 0 && pace.is_paused) {
        /* Users that sat out a burst would send late, so new ones take their place. */
        return (struct population){0, NEVER_NS};
    }
    return plan->stages.count > 0 && !plan_has_rate(plan) ? in_stages(plan, run_ns)
                                                          : spawned_at(plan, pace, run_ns);
}

int64_t population_spawned(const struct plan *plan, struct pace pace, int64_t run_ns)
{
    return spawned_at(plan, pace, run_ns).users;
}

int64_t population_spawn_ns(const struct plan *plan, struct pace pace, int64_t number)
{
    struct slope slope = spawning_of(plan, pace);
    return is_gradual(plan) ? step_ns(&slope, max_i64(number - slope.from, 0)) : pace.from_ns;
}

int64_t population_full_ns(const struct plan *plan, struct pace pace)
{
    struct slope slope = spawning_of(plan, pace);
    return slope.to > slope.from
               ? population_spawn_ns(plan, pace, slope.to - 1) + plan->spawn_jitter_ns
               : pace.from_ns;
}
