#include "worker/load/load.h"

#include <stdlib.h>

#include "worker/load/closed_loop.h"
#include "worker/load/pacer.h"
#include "worker/load/vitals.h"
#include "worker/script/script_users.h"
#include "worker/users/llm_user.h"

/* How long users may wait for orders that are on their way, before that counts as a gap. */
#define ORDERS_GRACE_NS (2 * HEARTBEAT_PERIOD_NS)

/* For the counts of the last replies, after the last has come, and after a cut-off. */
#define COUNTING_PATIENCE_NS (3 * NS_PER_S)
#define COUNTING_GRACE_NS NS_PER_S

struct load {
    struct load_setup setup;
    struct terms terms;
    struct recorder recorder;
    struct llm_client client;
    struct llm_user_class built_in_users;
    struct script_users *script_users;
    struct user_mix mix;
    struct crowd crowd;
    struct pacer pacer;       /* if the plan is paced */
    struct index_stock stock; /* if not */
    struct vitals vitals;
    struct timer turn;
    int64_t made_ns; /* on the loop's clock */
    int64_t warm_ns;
    int64_t starved_ns;    /* since when users have waited in vain for orders, or NEVER_NS */
    int64_t ordered_ns;    /* when the latest orders were written, on the master's clock */
    int64_t run_cutoff_ns; /* as ordered; a worker that leaves has an earlier one in its terms */
    int64_t claimed_users;
    bool leaving;
    bool has_woken_users;
    bool out_of_work;
    bool finished;
};

static int64_t run_now_ns(const struct load *load)
{
    return loop_now_ns(load->setup.loop) - load->terms.start_ns;
}

static void take_turn_soon(struct load *load)
{
    loop_arm(load->setup.loop, &load->turn, 0);
}

static int64_t part_of_users(const struct load *load, int64_t now_ns)
{
    return share_of_run_users(share_list_at(&load->terms.shares, now_ns),
                              plan_users(load->setup.plan));
}

static bool is_warm(const struct load *load)
{
    const struct crowd *crowd = &load->crowd;
    if (plan_has_rate(load->setup.plan)) {
        return crowd->succeeded > 0;
    }
    int64_t all = load->setup.plan->stages.count > 0
                      ? crowd->limit
                      : min_i64(part_of_users(load, run_now_ns(load)), load->terms.user_ceiling);
    return all > 0 && crowd->count >= all && crowd->succeeded == crowd->count;
}

static void on_crowd_change(struct crowd *crowd)
{
    struct load *load = CONTAINER_OF(crowd, struct load, crowd);
    if (load->warm_ns == NEVER_NS && is_warm(load)) {
        load->warm_ns = run_now_ns(load);
    }
    take_turn_soon(load);
}

/* From when on this worker cannot send its part, unless it hears from the master. */
static int64_t lapse_start_ns(const struct load *load)
{
    const struct terms *terms = &load->terms;
    int64_t from_ns = min_i64(terms->lease_until_ns, load->starved_ns + ORDERS_GRACE_NS);
    if (terms->lease_until_ns == 0 && terms->shares.count > 0) {
        return terms->shares.items[0].from_ns + ORDERS_GRACE_NS;
    }
    bool has_part = share_list_at(&terms->shares, from_ns - 1).workers > 0;
    return has_part ? from_ns : share_list_next_change_ns(&terms->shares, from_ns - 1);
}

static void record_lapse(struct load *load, int64_t now_ns)
{
    int64_t from_ns = lapse_start_ns(load);
    int64_t lapse_ns = min_i64(now_ns, load->terms.stop_ns) - from_ns;
    if (lapse_ns > 0) {
        recorder_add(&load->recorder, interval_of(from_ns), SERIES_UNLEASED_MS, ns_to_ms(lapse_ns));
    }
}

static void stop_by(struct load *load, int64_t stop_ns, int64_t cutoff_ns)
{
    load->terms.stop_ns = min_i64(load->terms.stop_ns, stop_ns);
    load->terms.cutoff_ns = min_i64(load->terms.cutoff_ns, cutoff_ns);
}

/* Returns when to look again. */
static int64_t pursue_leave(struct load *load, int64_t now_ns)
{
    const struct terms *terms = &load->terms;
    struct share last = share_list_at(&terms->shares, NEVER_NS);
    /* After the stop nothing is handed over any more. */
    int64_t bound_until_ns = min_i64(terms->lease_until_ns, terms->stop_ns);
    if (last.workers > 0 && now_ns < bound_until_ns) {
        return bound_until_ns;
    }
    int64_t stop_ns = last.workers == 0 ? last.from_ns : min_i64(now_ns, terms->lease_until_ns);
    stop_by(load, stop_ns, stop_ns + load->setup.plan->stop_timeout_ns);
    return NEVER_NS;
}

/* A counted run lets its conversations finish, and so does a worker that leaves. The run's end by
 * the clock or a signal ends them with the turn that is in flight, and so does a lapse of the
 * lease. Returns when to look again. */
static int64_t review_conversations(struct load *load, int64_t now_ns)
{
    const struct terms *terms = &load->terms;
    int64_t end_ns = load->run_cutoff_ns < NEVER_NS
                         ? load->run_cutoff_ns - load->setup.plan->stop_timeout_ns
                         : NEVER_NS;
    load->crowd.go_on_until_ns = terms->start_ns + min_i64(end_ns, terms->lease_until_ns);
    if (now_ns >= end_ns && !load->has_woken_users) {
        load->has_woken_users = true;
        crowd_wake(&load->crowd);
    }
    return load->has_woken_users ? NEVER_NS : end_ns;
}

static void on_counts_done(struct llm_client *client)
{
    take_turn_soon(CONTAINER_OF(client, struct load, client));
}

static void finish(struct load *load, int64_t now_ns)
{
    record_lapse(load, now_ns);
    vitals_stop(&load->vitals);
    if (load->leaving && load->crowd.busy > 0 && now_ns < load->run_cutoff_ns) {
        recorder_add(&load->recorder, interval_of(now_ns), SERIES_ABANDONED_TASKS,
                     (double)load->crowd.busy);
    }
    /* Closing thousands of connections takes a while, which is no part of the run. */
    int64_t last_end_ns =
        load->crowd.busy + load->crowd.retiring > 0 ? now_ns : load->recorder.last_end_ns;
    crowd_stop(&load->crowd);
    llm_client_end_counting(&load->client);
    load->recorder.last_end_ns = last_end_ns;
    load->finished = load->out_of_work = true;
}

static int64_t count_claimed_users(const struct load *load, int64_t now_ns)
{
    int64_t at_work = plan_users(load->setup.plan) > 0 ? load->crowd.count - load->crowd.idle : 0;
    return max_i64(at_work, min_i64(part_of_users(load, now_ns), load->terms.user_ceiling));
}

/* Whether users stand idle until the master hands them indexes, or lifts the ceiling. */
static void review_starving(struct load *load, bool lacks_indexes, int64_t now_ns)
{
    bool is_held = load->terms.user_ceiling < part_of_users(load, now_ns);
    if ((lacks_indexes || is_held) && load->starved_ns == NEVER_NS) {
        load->starved_ns = now_ns;
    }
}

static void on_turn(struct timer *timer)
{
    struct load *load = CONTAINER_OF(timer, struct load, turn);
    const struct terms *terms = &load->terms;
    int64_t now_ns = run_now_ns(load);
    int64_t next_ns = load->leaving ? pursue_leave(load, now_ns) : NEVER_NS;
    next_ns = min_i64(next_ns, review_conversations(load, now_ns));
    bool was_out_of_work = load->out_of_work;
    bool asked = false;
    bool stopped = now_ns >= terms->stop_ns;
    if (now_ns >= 0) {
        vitals_start(&load->vitals, max_i64(terms->start_ns, load->made_ns));
    }
    if (plan_is_paced(load->setup.plan)) {
        next_ns =
            min_i64(next_ns, pacer_run(&load->pacer, terms, &load->crowd, &load->mix, now_ns));
        load->out_of_work = pacer_is_done(&load->pacer, terms, now_ns);
        stopped &= load->out_of_work;
        review_starving(load, false, now_ns);
    } else {
        next_ns = min_i64(next_ns,
                          closed_loop_run(terms, &load->crowd, &load->mix, &load->stock, now_ns));
        struct index_demand demand = closed_loop_demand(terms, &load->crowd, now_ns);
        asked = index_stock_review(&load->stock, demand, now_ns);
        load->out_of_work = index_stock_count(&load->stock) == 0;
        bool none_may_be_left = load->stock.scarce && load->setup.plan->num_requests > 0;
        review_starving(load, load->out_of_work && demand.waiting_users > 0 && !none_may_be_left,
                        now_ns);
    }
    int64_t claimed_before = load->claimed_users;
    load->claimed_users = count_claimed_users(load, now_ns);
    /* Another worker waits for the users that this one lets go. */
    bool has_news = asked || load->claimed_users < claimed_before;

    load->vitals.draining |= stopped;
    if (stopped) {
        load->crowd.run_is_over = !load->leaving;
        crowd_disband(&load->crowd);
    }
    int64_t last_chance_ns = terms->cutoff_ns;
    int64_t at_work = load->crowd.busy + load->crowd.retiring;
    if (at_work == 0) {
        last_chance_ns =
            min_i64(last_chance_ns + COUNTING_GRACE_NS,
                    max_i64(load->recorder.last_end_ns, terms->stop_ns) + COUNTING_PATIENCE_NS);
    }
    if ((stopped && (at_work + load->client.awaited_counts == 0 || now_ns >= last_chance_ns)) ||
        load->recorder.failed) {
        finish(load, now_ns);
    } else {
        int64_t milestone_ns = now_ns < 0 ? 0 : now_ns < terms->stop_ns ? terms->stop_ns : NEVER_NS;
        next_ns = min_i64(next_ns, share_list_next_change_ns(&terms->shares, now_ns));
        next_ns = min_i64(next_ns, stopped ? last_chance_ns : milestone_ns);
        loop_arm(load->setup.loop, timer, terms->start_ns + next_ns);
    }
    if (has_news || load->finished || load->out_of_work != was_out_of_work) {
        load->setup.on_news(load->setup.context);
    }
}

static bool choose_users(struct load *load)
{
    const struct load_setup *setup = &load->setup;
    if (setup->script) {
        load->script_users =
            script_users_new(setup->script, &load->client, setup->workload, setup->server_info);
        load->crowd.class = load->script_users ? script_users_class(load->script_users) : NULL;
    } else {
        llm_user_class_init(&load->built_in_users, &load->client, setup->workload);
        load->crowd.class = &load->built_in_users.base;
    }
    const struct user_class *class = load->crowd.class;
    return class && user_mix_init(&load->mix, class->kinds, class->kind_count,
                                  plan_concurrency(setup->plan));
}

struct load *load_new(const struct load_setup *setup)
{
    struct load *load = malloc(sizeof *load);
    if (!load) {
        return NULL;
    }
    *load = (struct load){
        .setup = *setup,
        .terms = {.stop_ns = NEVER_NS, .cutoff_ns = NEVER_NS, .user_ceiling = NO_CEILING},
        .recorder = {.catalog = setup->catalog, .plan = setup->plan},
        .client = {.loop = setup->loop,
                   .transport = setup->transport,
                   .recorder = &load->recorder,
                   .maker = setup->maker},
        .crowd = {.loop = setup->loop,
                  .recorder = &load->recorder,
                  .plan = setup->plan,
                  .on_change = on_crowd_change},
        .pacer = pacer_start(setup->plan),
        .vitals = {.loop = setup->loop,
                   .recorder = &load->recorder,
                   .read_cpu_ns = setup->read_cpu_ns,
                   .read_cpu_wait_ns = setup->read_cpu_wait_ns},
        .turn = {.on_due = on_turn},
        .made_ns = loop_now_ns(setup->loop),
        .warm_ns = NEVER_NS,
        .starved_ns = NEVER_NS,
        .run_cutoff_ns = NEVER_NS,
    };
    crowd_init(&load->crowd);
    if (!llm_client_init(&load->client) ||
        !llm_client_begin_counting(&load->client, on_counts_done) || !choose_users(load)) {
        load_destroy(&load);
    }
    return load;
}

void load_destroy(struct load **load)
{
    struct load *self = *load;
    if (self) {
        loop_cancel(self->setup.loop, &self->turn);
        vitals_stop(&self->vitals);
        crowd_stop(&self->crowd);
        llm_client_end_counting(&self->client); /* Its requests borrow labels from the users. */
        script_users_destroy(&self->script_users);
        user_mix_free(&self->mix);
        llm_client_free(&self->client);
        recorder_free(&self->recorder);
        share_list_free(&self->terms.shares);
        free(self);
        *load = NULL;
    }
}

/* False if some that came before these are missing. */
static bool learn_shares(struct load *load, const struct orders *orders)
{
    struct share_list *shares = &load->terms.shares;
    int64_t known = (int64_t)shares->count - orders->first_share;
    for (int64_t i = known; i >= 0 && i < orders->share_count; i++) {
        load->recorder.failed |= !share_list_add(shares, orders->shares[i]);
    }
    return known >= 0;
}

void load_follow(struct load *load, const struct orders *orders, int64_t start_ns)
{
    if (load->finished) {
        return;
    }
    load->terms.start_ns = load->recorder.start_ns = start_ns;
    int64_t now_ns = run_now_ns(load);
    stop_by(load, orders->stop_ns, orders->cutoff_ns);
    load->run_cutoff_ns = min_i64(load->run_cutoff_ns, orders->cutoff_ns);
    index_stock_receive(&load->stock, orders->grant, orders->indexes_scarce);
    if (orders->master_ns >= load->ordered_ns) {
        load->ordered_ns = orders->master_ns;
        load->terms.user_ceiling = orders->user_ceiling;
    }
    if (learn_shares(load, orders) &&
        orders->lease_until_ns > max_i64(load->terms.lease_until_ns, now_ns)) {
        if (now_ns > lapse_start_ns(load)) {
            record_lapse(load, now_ns);
            pacer_resume(&load->pacer, now_ns);
        }
        load->starved_ns = NEVER_NS;
        load->terms.lease_until_ns = orders->lease_until_ns;
    }
    take_turn_soon(load);
}

void load_leave(struct load *load)
{
    load->leaving = true;
    load->stock.scarce = true; /* What it held at its end would never be sent. */
    if (!load->finished) {
        take_turn_soon(load);
    }
}

void load_abort(struct load *load)
{
    if (!load->finished) {
        int64_t now_ns = run_now_ns(load);
        stop_by(load, now_ns, now_ns);
        loop_cancel(load->setup.loop, &load->turn);
        finish(load, now_ns);
        load->setup.on_news(load->setup.context);
    }
}

void load_describe(const struct load *load, struct heartbeat *heartbeat)
{
    heartbeat->shares_known = (int64_t)load->terms.shares.count;
    heartbeat->claimed_users = count_claimed_users(load, run_now_ns(load));
    heartbeat->ask = load->stock.ask;
    heartbeat->grants_seen = load->stock.grants_seen;
    heartbeat->has_backlog = load->pacer.blocked && !load->out_of_work;
    /* Not the flag alone: a grant may have come since the last turn. */
    heartbeat->out_of_work = load->out_of_work && index_stock_count(&load->stock) == 0;
}

bool load_report(struct load *load, struct report *report)
{
    struct recorder *recorder = &load->recorder;
    int64_t now_ns = loop_now_ns(load->setup.loop);
    report->final = load->finished;
    report->through_ns = now_ns - load->terms.start_ns;
    report->warm_ns = load->warm_ns;
    report->last_send_ns = recorder->last_send_ns;
    report->last_end_ns = recorder->last_end_ns;
    report->cpu_percent = vitals_cpu_percent(&load->vitals);
    report->cpu_wait_percent = load->vitals.cpu_wait_percent;
    recorder_take(recorder, now_ns, report);
    return !recorder->failed;
}

bool load_is_finished(const struct load *load)
{
    return load->finished;
}
