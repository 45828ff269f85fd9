/* Changes to the load while the run lasts. */
#include <inttypes.h>
#include <math.h>

#include "common/population.h"
#include "master/cluster/dispatch.h"
#include "master/coordinator_inside.h"

static int64_t sending_now_ns(const struct coordinator *coordinator)
{
    return coordinator->start_ns == NEVER_NS ? 0 : max_i64(coordinator_run_ns(coordinator), 0);
}

struct load_target coordinator_target(const struct coordinator *coordinator)
{
    const struct plan *plan = &coordinator->plan;
    struct pace pace = tally_pace_at(&coordinator->tally, NEVER_NS);
    int64_t now_ns = sending_now_ns(coordinator);
    struct load_target target = {
        .qps = NAN,
        .users = pace_users(pace, plan_users(plan)),
        .is_paused = pace.is_paused,
        .pending_until_ns = pace.from_ns > now_ns ? pace.from_ns : 0,
    };
    if (schedule_ramps_over_requests(plan)) {
        target.qps = schedule_request_qps(plan, coordinator->tally.slots.index);
    } else if (plan_is_paced(plan)) {
        target.qps = pace_speed(pace) * schedule_qps_at(plan, pace_schedule_ns(pace, now_ns));
    } else if (plan->stages.count > 0) {
        target.users = population_at(plan, pace, now_ns).users;
    }
    return target;
}

/* The latest pace, taken up again at a later instant. */
static struct pace carry_on(const struct coordinator *coordinator, int64_t from_ns)
{
    const struct plan *plan = &coordinator->plan;
    struct pace before = tally_pace_at(&coordinator->tally, NEVER_NS);
    struct pace pace = before;
    pace.from_ns = from_ns;
    pace.schedule_ns = pace_schedule_ns(before, from_ns);
    pace.spawned_users = population_spawned(plan, before, from_ns);
    return pace;
}

static bool change_rate(const struct plan *plan, double qps, struct pace *pace, struct error *error)
{
    if (!plan_is_paced(plan) || schedule_is_one_instant(plan)) {
        return error_set(error, "this run has no rate to change");
    }
    if (schedule_ramps_over_requests(plan)) {
        return error_set(error, "this run's rate ramps until its last request");
    }
    if (pace->schedule_ns < schedule_ramp_end_ns(plan)) {
        return error_set(error, "the rate can be changed once its ramp is over");
    }
    pace->speed = qps / schedule_qps_at(plan, pace->schedule_ns);
    if (!(qps > 0 && qps <= PLAN_MAX_QPS)) {
        return error_set(error, "the rate must be above 0 and at most %g", (double)PLAN_MAX_QPS);
    }
    return (pace->speed >= 1 / PACE_MAX_SPEED && pace->speed <= PACE_MAX_SPEED) ||
           error_set(error, "the rate must be within a factor of a million of the planned one");
}

static bool change_users(const struct coordinator *coordinator, double users, struct pace *pace,
                         struct error *error)
{
    const struct plan *plan = &coordinator->plan;
    const struct master_config *config = coordinator->setup.config;
    if (plan_is_paced(plan) || plan_users(plan) == 0) {
        return error_set(error, "this run follows a rate, and has as many users as that takes");
    }
    if (!(users >= 1 && users <= PLAN_MAX_USERS) || users != floor(users)) {
        return error_set(error, "users must be a whole number from 1 to %" PRId64,
                         (int64_t)PLAN_MAX_USERS);
    }
    pace->users = (int64_t)users;
    if (pace->users < config->fixed_users ||
        (pace->users > config->fixed_users && config->has_only_fixed_users)) {
        return error_set(error, "the script's fixed counts need %s %" PRId64 " users",
                         config->has_only_fixed_users ? "exactly" : "at least",
                         config->fixed_users);
    }
    return true;
}

static bool change_pace(const struct coordinator *coordinator, struct steering steering,
                        struct pace *pace, struct error *error)
{
    const struct plan *plan = &coordinator->plan;
    if (plan->stages.count > 0) {
        return error_set(error, "the stages set this run's load, and each is reported as planned");
    }
    if (steering.kind == STEERING_RATE) {
        return change_rate(plan, steering.value, pace, error);
    }
    if (steering.kind == STEERING_USERS) {
        return change_users(coordinator, steering.value, pace, error);
    }
    bool was_paused = pace->is_paused;
    pace->is_paused = steering.kind == STEERING_PAUSE;
    return pace->is_paused != was_paused ||
           error_set(error, "the run is %s", was_paused ? "paused already" : "not paused");
}

/* In order of time: a reset takes effect sooner than a change that was asked for before it. */
static void list_steering(struct coordinator *coordinator, struct steering steering)
{
    size_t at = coordinator->steering_count++;
    for (; at > 0 && coordinator->steerings[at - 1].run_ns > steering.run_ns; at--) {
        coordinator->steerings[at] = coordinator->steerings[at - 1];
    }
    coordinator->steerings[at] = steering;
}

bool coordinator_steer(struct coordinator *coordinator, enum steering_kind kind, double value,
                       struct error *error)
{
    if (coordinator->start_ns == NEVER_NS) {
        return error_set(error, "the run has not started");
    }
    int64_t now_ns = sending_now_ns(coordinator);
    struct steering steering = {
        .run_ns = kind == STEERING_RESET
                      ? (interval_of(now_ns) + 1) * INTERVAL_NS
                      : dispatch_earliest_change_ns(&coordinator->roster, now_ns),
        .kind = kind,
        .value = kind == STEERING_RATE || kind == STEERING_USERS ? value : NAN,
    };
    if (coordinator->ended || steering.run_ns >= coordinator->stop_ns) {
        return error_set(error, "sending ends before that could take effect");
    }
    if (coordinator->steering_count == MAX_CLUSTER_EVENTS) {
        return error_set(error, "a run takes at most %d changes", MAX_CLUSTER_EVENTS);
    }
    if (kind == STEERING_RESET) {
        tally_reset(&coordinator->tally, interval_of(steering.run_ns));
    } else {
        struct pace pace = carry_on(coordinator, steering.run_ns);
        if (!change_pace(coordinator, steering, &pace, error)) {
            return false;
        }
        if (!tally_add_pace(&coordinator->tally, pace)) {
            return error_out_of_memory(error);
        }
        coordinator_divide(coordinator, steering.run_ns);
    }
    list_steering(coordinator, steering);
    return true;
}
