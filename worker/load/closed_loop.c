#include "worker/load/closed_loop.h"

#include "common/base/random.h"
#include "common/population.h"

static bool may_send(const struct terms *terms, int64_t now_ns)
{
    return now_ns >= 0 && now_ns < min_i64(terms->lease_until_ns, terms->stop_ns) &&
           !share_list_at(&terms->shares, now_ns).pace.is_paused;
}

/* A user that comes between two bursts waits for the next. */
static int64_t spawn_ns_of(struct share share, const struct plan *plan)
{
    bool are_together = plan->burst_ns > 0 && plan->spawn_rate_per_s == 0;
    return are_together ? divide_up(share.from_ns, plan->burst_ns) * plan->burst_ns : share.from_ns;
}

static int64_t next_spawn_ns(struct share share, const struct crowd *crowd)
{
    return crowd->count < crowd->limit ? spawn_ns_of(share, crowd->plan) : NEVER_NS;
}

/* For a crowd that is below its limit. */
static size_t lacking_kind(const struct crowd *crowd)
{
    size_t kind = 0;
    while (crowd->kins[kind].count >= crowd->kins[kind].limit) {
        kind++;
    }
    return kind;
}

/* When this worker's next user first sends. One that it takes over, from another worker or after a
 * pause, is not new: it has had its jitter, and keeps its place in the period of a burst. */
static int64_t first_due_ns(const struct crowd *crowd, struct share share, int64_t users,
                            int64_t now_ns)
{
    const struct plan *plan = crowd->plan;
    int64_t number = share.rank + crowd->count * share.workers;
    bool is_new = number >= population_spawned(plan, share.pace, share.from_ns - 1);
    if (plan->spawn_jitter_ns > 0 && is_new) {
        struct random random = random_for(plan->seed, RANDOM_SPAWN_JITTER, number);
        return now_ns + (int64_t)random_below(&random, (uint64_t)plan->spawn_jitter_ns);
    }
    if (plan->burst_ns == 0 || plan->spawn_rate_per_s == 0) {
        return spawn_ns_of(share, plan);
    }
    if (is_new) {
        return max_i64(population_spawn_ns(plan, share.pace, users - 1), share.from_ns);
    }
    int64_t place_ns = population_spawn_ns(plan, (struct pace){0}, number) % plan->burst_ns;
    return place_ns +
           divide_up(max_i64(share.from_ns - place_ns, 0), plan->burst_ns) * plan->burst_ns;
}

static bool spawn(const struct terms *terms, struct crowd *crowd, struct share share, int64_t users,
                  int64_t now_ns)
{
    int64_t due_ns = first_due_ns(crowd, share, users, now_ns);
    if (!crowd_add_user(crowd, lacking_kind(crowd), terms->start_ns + due_ns)) {
        return false;
    }
    if (due_ns > now_ns) {
        crowd_rest(crowd_next_user(crowd), terms->start_ns + due_ns);
    }
    return true;
}

static void set_limits(struct crowd *crowd, const struct user_mix *mix, struct share share,
                       int64_t ceiling)
{
    for (size_t kind = 0; kind < mix->kind_count; kind++) {
        int64_t limit = min_i64(user_mix_part(mix, kind, share), ceiling);
        crowd_set_limit(crowd, kind, limit);
        ceiling -= limit;
    }
}

static struct task next_task(const struct terms *terms, const struct crowd *crowd, int64_t index)
{
    if (crowd->plan->burst_ns > 0) {
        int64_t due_ns = crowd_next_user(crowd)->due_ns;
        return (struct task){.index = index, .due_ns = due_ns, .released_ns = due_ns};
    }
    /* At an infinite rate everything is due at once, and nobody can keep up with that. */
    return (struct task){.index = index,
                         .due_ns = plan_has_rate(crowd->plan) ? terms->start_ns : NEVER_NS,
                         .released_ns = NEVER_NS};
}

int64_t closed_loop_run(const struct terms *terms, struct crowd *crowd, struct user_mix *mix,
                        struct index_stock *stock, int64_t now_ns)
{
    struct share share = share_list_at(&terms->shares, now_ns);
    struct population population = population_at(crowd->plan, share.pace, now_ns);
    int64_t change_ns =
        min_i64(share_list_next_change_ns(&terms->shares, now_ns), population.until_ns);
    user_mix_aim(mix, pace_users(share.pace, plan_concurrency(crowd->plan)));
    user_mix_count(mix, population.users);
    set_limits(crowd, mix, share, terms->user_ceiling);
    for (int started = 0; started < TASKS_PER_TURN; started++) {
        int64_t spawn_ns = next_spawn_ns(share, crowd);
        if (!may_send(terms, now_ns) || index_stock_count(stock) == 0) {
            return spawn_ns > now_ns ? min_i64(spawn_ns, change_ns) : change_ns;
        }
        if (spawn_ns <= now_ns && !spawn(terms, crowd, share, population.users, now_ns)) {
            return NEVER_NS;
        }
        if (crowd->idle == 0) {
            return min_i64(spawn_ns, change_ns);
        }
        struct task task = next_task(terms, crowd, index_stock_take(stock));
        crowd_assign(crowd_next_user(crowd), &task);
    }
    return now_ns;
}

struct index_demand closed_loop_demand(const struct terms *terms, const struct crowd *crowd,
                                       int64_t now_ns)
{
    const struct plan *plan = crowd->plan;
    struct index_demand demand = {.cover_ns = plan->lease_ns};
    if (now_ns >= terms->stop_ns || terms->shares.count == 0) {
        return demand;
    }
    /* By the latest share, so that the stock is there before that share begins. */
    struct share coming = terms->shares.items[terms->shares.count - 1];
    demand.users = max_i64(crowd->limit, share_of_run_users(coming, plan_concurrency(plan)));
    if (may_send(terms, now_ns)) {
        struct share share = share_list_at(&terms->shares, now_ns);
        bool are_due = next_spawn_ns(share, crowd) <= now_ns;
        demand.waiting_users = crowd->idle + (are_due ? crowd->limit - crowd->count : 0);
    }
    return demand;
}
