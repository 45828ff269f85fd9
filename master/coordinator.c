#include "master/coordinator.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "master/cluster/dispatch.h"
#include "master/coordinator_inside.h"

#define TICK_NS (100 * NS_PER_MS)
#define SILENT_AFTER_NS (5 * HEARTBEAT_PERIOD_NS)
/* A worker that misses a heartbeat may be gone, so others stop waiting for its users. */
#define HANDOVER_PATIENCE_NS (2 * HEARTBEAT_PERIOD_NS)
/* Workers hear of a stop before it takes effect, so that they all stop at the same slot. */
#define STOP_LEAD_NS (100 * NS_PER_MS)
/* How long a user who pressed Ctrl-C twice waits for the last reports. */
#define HASTY_PATIENCE_NS (2 * NS_PER_S)

int64_t coordinator_run_ns(const struct coordinator *coordinator)
{
    return loop_now_ns(coordinator->setup.loop) - coordinator->start_ns;
}

int64_t coordinator_awake_ns(const struct coordinator *coordinator)
{
    int64_t elapsed_ns = loop_now_ns(coordinator->setup.loop) - coordinator->ticked_ns;
    return coordinator->awake_ns + min_i64(elapsed_ns, 2 * TICK_NS);
}

void coordinator_review_soon(struct coordinator *coordinator)
{
    if (!coordinator->ended) {
        loop_arm(coordinator->setup.loop, &coordinator->tick, 0);
    }
}

void coordinator_note(struct coordinator *coordinator, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    coordinator->setup.note(coordinator->setup.context, text);
}

void coordinator_announce(struct coordinator *coordinator, const struct member *member,
                          enum cluster_change change, const char *how)
{
    bool has_full_stop = how[0] != '\0' && how[strlen(how) - 1] == '.';
    coordinator_note(coordinator, "Worker %s %s%s", member->heartbeat.name, how,
                     has_full_stop ? "" : ".");
    if (coordinator->event_count < MAX_CLUSTER_EVENTS && member->state >= MEMBER_RUNNING) {
        struct cluster_event *event = &coordinator->events[coordinator->event_count++];
        event->run_ns = max_i64(coordinator_run_ns(coordinator), 0);
        event->change = change;
        memcpy(event->worker, member->heartbeat.name, sizeof event->worker);
    }
}

static void end(struct coordinator *coordinator)
{
    if (!coordinator->ended) {
        coordinator->ended = true;
        loop_cancel(coordinator->setup.loop, &coordinator->tick);
        inbox_broadcast_orders(coordinator);
        coordinator->setup.on_end(coordinator->setup.context);
    }
}

void coordinator_fail(struct coordinator *coordinator, enum exit_code code)
{
    coordinator->failure = code;
    end(coordinator);
}

void coordinator_fail_for_memory(struct coordinator *coordinator)
{
    error_set(&coordinator->error, "the master ran out of memory");
    coordinator_fail(coordinator, coordinator->start_ns == NEVER_NS ? EXIT_CODE_COULD_NOT_START
                                                                    : EXIT_CODE_INCOMPLETE);
}

static void review_contacts(struct coordinator *coordinator)
{
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        struct member *member = coordinator->roster.members[i];
        int64_t silence_ns = coordinator->awake_ns - member->heard_ns;
        if (member->state >= MEMBER_FINISHED || silence_ns < SILENT_AFTER_NS) {
            continue;
        }
        if (member->contact == CONTACT_GOOD) {
            coordinator_announce(coordinator, member, CHANGE_SILENT, "has gone silent");
        }
        bool timed_out = silence_ns >= coordinator->setup.config->worker_timeout_ns;
        member->contact = timed_out ? CONTACT_TIMED_OUT : CONTACT_SILENT;
    }
}

static void enlist_ready_workers(struct coordinator *coordinator, bool is_midway)
{
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        struct member *member = coordinator->roster.members[i];
        if (member_is_available(member, MEMBER_READY)) {
            member->state = MEMBER_RUNNING;
            if (is_midway) {
                coordinator_announce(coordinator, member, CHANGE_JOINED, "joined");
            }
        }
    }
}

static void send_orders(void *coordinator, struct member *member)
{
    inbox_send_orders(coordinator, member);
}

bool coordinator_has_ceilings(const struct coordinator *coordinator)
{
    /* Users that send in bursts must stay together. */
    return plan_users(&coordinator->plan) > 0 && coordinator->plan.burst_ns == 0;
}

static void review_ceilings(struct coordinator *coordinator)
{
    if (!coordinator_has_ceilings(coordinator) || coordinator->ended) {
        return;
    }
    int64_t now_ns = max_i64(coordinator_run_ns(coordinator), 0);
    struct ceiling_review review = {
        .users =
            pace_users(tally_pace_at(&coordinator->tally, now_ns), plan_users(&coordinator->plan)),
        .now_ns = now_ns,
        .heard_since_ns = coordinator->awake_ns - HANDOVER_PATIENCE_NS,
        .on_raised = send_orders,
        .context = coordinator,
    };
    dispatch_review_ceilings(&coordinator->roster, &review);
    for (size_t i = coordinator->division_count;
         i > 0 && coordinator->divisions[i - 1].run_ns > review.now_ns; i--) {
        int64_t due_ns = coordinator->start_ns + coordinator->divisions[i - 1].run_ns;
        loop_arm(coordinator->setup.loop, &coordinator->tick,
                 min_i64(coordinator->tick.due_ns, due_ns));
    }
}

static void divide_load(struct coordinator *coordinator, int64_t from_ns)
{
    if (dispatch_divide(&coordinator->roster, from_ns,
                        tally_pace_at(&coordinator->tally, from_ns))) {
        review_ceilings(coordinator);
        inbox_broadcast_orders(coordinator);
    } else {
        coordinator_fail_for_memory(coordinator);
    }
}

static void announce_division(struct coordinator *coordinator, int64_t from_ns)
{
    int64_t workers = roster_count_available(&coordinator->roster, MEMBER_RUNNING);
    coordinator_note(coordinator, "From %.1f s, %" PRId64 " worker%s the load.", ns_to_s(from_ns),
                     workers, workers == 1 ? " has" : "s share");
    size_t *count = &coordinator->division_count;
    *count -= *count > 0 && coordinator->divisions[*count - 1].run_ns == from_ns;
    if (*count < MAX_CLUSTER_EVENTS) {
        coordinator->divisions[(*count)++] = (struct load_division){from_ns, workers};
    }
}

void coordinator_divide(struct coordinator *coordinator, int64_t from_ns)
{
    if (dispatch_is_stale(&coordinator->roster)) {
        announce_division(coordinator, from_ns);
    }
    divide_load(coordinator, from_ns);
}

static void review_gathering(struct coordinator *coordinator)
{
    int64_t ready = roster_count_available(&coordinator->roster, MEMBER_READY);
    if (gathering_is_complete(coordinator) && prelude_advance(coordinator, ready) &&
        (!coordinator->setup.may_start ||
         coordinator->setup.may_start(coordinator->setup.context))) {
        const struct coordinator_setup *setup = &coordinator->setup;
        int64_t lead_ns = dispatch_first_lead_ns(&coordinator->plan, setup->config->local_workers);
        setup->on_start(setup->context, &coordinator->plan, ready, lead_ns);
        coordinator->start_ns = loop_now_ns(setup->loop) + lead_ns;
        coordinator->started_unix_s = ns_to_s(clock_wall_ns() + lead_ns);
        enlist_ready_workers(coordinator, false);
        divide_load(coordinator, 0);
    }
}

static bool is_awaited(const struct member *member)
{
    return member->state == MEMBER_RUNNING && member->contact != CONTACT_TIMED_OUT;
}

static bool all_requests_are_sent(const struct coordinator *coordinator)
{
    /* A paced worker is also out of work when its next slot lies beyond the stop. */
    bool all_sent = plan_is_paced(&coordinator->plan) ? coordinator->tally.slots.due_ns == NEVER_NS
                                                      : coordinator->pool.count == 0;
    bool anyone_says_so = false;
    for (size_t i = 0; all_sent && i < coordinator->roster.count; i++) {
        const struct member *member = coordinator->roster.members[i];
        if (is_awaited(member)) {
            all_sent = member->heartbeat.out_of_work &&
                       member->heartbeat.grants_seen == member->indexes.grant.number;
            anyone_says_so |= !member->heartbeat.leaving;
        }
    }
    return coordinator->plan.num_requests > 0 && all_sent && anyone_says_so;
}

static void stop_sending(struct coordinator *coordinator, int64_t stop_ns, enum run_ending ending)
{
    if (stop_ns < coordinator->stop_ns) {
        coordinator->stop_ns = max_i64(stop_ns, 0);
        coordinator->ending = ending;
    }
}

/* A backlog stays with its worker. In a counted run a newcomer would take a part of the cap from
 * that worker, and soon have no slots left to use it on. */
static bool newcomers_must_wait(const struct coordinator *coordinator)
{
    for (size_t i = 0; coordinator->plan.num_requests > 0 && i < coordinator->roster.count; i++) {
        const struct member *member = coordinator->roster.members[i];
        if (member_is_available(member, MEMBER_RUNNING) && member->heartbeat.has_backlog) {
            return true;
        }
    }
    return false;
}

static void review_sending(struct coordinator *coordinator, int64_t run_ns)
{
    if (all_requests_are_sent(coordinator)) {
        stop_sending(coordinator, run_ns, ENDED_BY_COUNT);
        inbox_broadcast_orders(coordinator);
        return;
    }
    int64_t from_ns = dispatch_earliest_change_ns(&coordinator->roster, run_ns);
    if (from_ns < coordinator->stop_ns) {
        if (!newcomers_must_wait(coordinator)) {
            enlist_ready_workers(coordinator, true);
        }
        if (dispatch_is_stale(&coordinator->roster)) {
            coordinator_divide(coordinator, from_ns);
        }
    }
    review_ceilings(coordinator);
}

static void review_end(struct coordinator *coordinator, int64_t run_ns)
{
    /* A counted run has no cut-off, but no request outlasts its timeout. Think times have no bound,
     * so a longer task is waited for as long as its worker answers. */
    int64_t timeout_ns =
        plan_has_long_tasks(&coordinator->plan) ? 0 : coordinator->plan.request_timeout_ns;
    if (run_ns >= coordinator->cutoff_ns ||
        (timeout_ns > 0 && run_ns - timeout_ns >= coordinator->stop_ns)) {
        coordinator->give_up_awake_ns =
            min_i64(coordinator->give_up_awake_ns,
                    coordinator->awake_ns + coordinator->setup.config->worker_timeout_ns);
    }
    bool awaits_anyone = false;
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        awaits_anyone |= is_awaited(coordinator->roster.members[i]);
    }
    if (!awaits_anyone || coordinator->awake_ns >= coordinator->give_up_awake_ns) {
        if (run_ns + DISPATCH_LEAD_NS < coordinator->stop_ns) {
            stop_sending(coordinator, run_ns, ENDED_WITHOUT_WORKERS);
        }
        end(coordinator);
    }
}

static void review_run(struct coordinator *coordinator)
{
    int64_t run_ns = coordinator_run_ns(coordinator);
    if (!tally_advance(&coordinator->tally, run_ns, coordinator->stop_ns)) {
        coordinator_fail_for_memory(coordinator);
    } else if (run_ns < coordinator->stop_ns) {
        review_sending(coordinator, run_ns);
    }
    review_end(coordinator, run_ns);
    if (!coordinator->ended) {
        conclusion_show_progress(coordinator, run_ns);
    }
}

static void on_tick(struct timer *timer)
{
    struct coordinator *coordinator = CONTAINER_OF(timer, struct coordinator, tick);
    coordinator->awake_ns = coordinator_awake_ns(coordinator);
    coordinator->ticked_ns = loop_now_ns(coordinator->setup.loop);
    loop_arm(coordinator->setup.loop, timer, coordinator->ticked_ns + TICK_NS);
    review_contacts(coordinator);
    if (coordinator->start_ns == NEVER_NS) {
        review_gathering(coordinator);
    } else {
        review_run(coordinator);
    }
}

bool coordinator_stop_early(struct coordinator *coordinator, enum run_ending ending)
{
    int64_t soon_ns = coordinator_run_ns(coordinator) + STOP_LEAD_NS;
    if (soon_ns >= coordinator->stop_ns) {
        return false;
    }
    stop_sending(coordinator, soon_ns, ending);
    coordinator->cutoff_ns =
        min_i64(coordinator->cutoff_ns, soon_ns + coordinator->plan.stop_timeout_ns);
    inbox_broadcast_orders(coordinator);
    return true;
}

void coordinator_interrupt(struct coordinator *coordinator)
{
    if (coordinator->ended) {
        return;
    }
    if (coordinator->start_ns == NEVER_NS) {
        error_set(&coordinator->error, "interrupted before the start");
        coordinator_fail(coordinator, EXIT_CODE_COULD_NOT_START);
        return;
    }
    int64_t soon_ns = max_i64(coordinator_run_ns(coordinator) + STOP_LEAD_NS, 0);
    stop_sending(coordinator, soon_ns, ENDED_BY_SIGNAL);
    if (coordinator->interrupts++ == 0) {
        coordinator->cutoff_ns =
            min_i64(coordinator->cutoff_ns, soon_ns + coordinator->plan.stop_timeout_ns);
        coordinator_note(
            coordinator,
            "Stopping: requests in flight get up to %.3g s. Ctrl-C again cuts them off.",
            ns_to_s(max_i64(coordinator->cutoff_ns - soon_ns, 0)));
    } else {
        coordinator->cutoff_ns = min_i64(coordinator->cutoff_ns, soon_ns - STOP_LEAD_NS);
        coordinator->give_up_awake_ns = min_i64(
            coordinator->give_up_awake_ns, coordinator_awake_ns(coordinator) + HASTY_PATIENCE_NS);
    }
    inbox_broadcast_orders(coordinator);
}

struct coordinator *coordinator_new(const struct coordinator_setup *setup)
{
    struct coordinator *coordinator = malloc(sizeof *coordinator);
    if (!coordinator) {
        return NULL;
    }
    const struct plan *plan = setup->plan;
    bool is_timed = plan->run_time_ns > 0;
    *coordinator = (struct coordinator){
        .setup = *setup,
        .plan = *plan,
        .catalog = catalog_new(),
        .start_ns = NEVER_NS,
        .stop_ns = is_timed ? plan->run_time_ns : NEVER_NS,
        .cutoff_ns = is_timed ? plan->run_time_ns + plan->stop_timeout_ns : NEVER_NS,
        .ending = ENDED_BY_TIME,
        .tick = {.on_due = on_tick},
        .ticked_ns = loop_now_ns(setup->loop),
        .give_up_awake_ns = NEVER_NS,
        .events = calloc(MAX_CLUSTER_EVENTS, sizeof *coordinator->events),
    };
    coordinator->tally = tally_start(&coordinator->plan, setup->config->steady,
                                     &coordinator->roster, coordinator->catalog);
    coordinator->tally.previews_batches = goals_may_stop(&setup->config->goals);
    coordinator->tally.history.length = setup->keeps_history;
    coordinator_review_soon(coordinator);
    if (!coordinator->catalog || !coordinator->events ||
        !index_pool_init(&coordinator->pool, plan->num_requests)) {
        coordinator_destroy(&coordinator);
    }
    return coordinator;
}

void coordinator_destroy(struct coordinator **coordinator)
{
    struct coordinator *self = *coordinator;
    if (self) {
        loop_cancel(self->setup.loop, &self->tick);
        result_free(&self->result);
        tally_free(&self->tally);
        index_pool_free(&self->pool);
        roster_free(&self->roster);
        catalog_destroy(&self->catalog);
        buffer_free(&self->scratch);
        free(self->events);
        free(self->found_model);
        free(self->found_provider);
        free(self);
        *coordinator = NULL;
    }
}
