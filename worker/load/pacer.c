#include "worker/load/pacer.h"

#include "common/population.h"

#define STEPS_PER_TURN 4096

/* A slot due just before the stop is still sent if the loop gets to it just after. */
#define OVERTIME_NS (250 * NS_PER_MS)

struct pacer pacer_start(const struct plan *plan)
{
    return (struct pacer){.cursor = schedule_start(plan)};
}

static bool waited_for_cap(const struct pacer *pacer)
{
    return pacer->blocked || pacer->unblocked_ns > pacer->due_ns;
}

bool pacer_is_done(const struct pacer *pacer, const struct terms *terms, int64_t now_ns)
{
    return pacer->due_ns >= terms->stop_ns ||
           now_ns >= terms->stop_ns + (waited_for_cap(pacer) ? 0 : OVERTIME_NS);
}

void pacer_resume(struct pacer *pacer, int64_t now_ns)
{
    /* Behind a full cap there can be no burst, and the backlog keeps its place. */
    if (!pacer->blocked) {
        pacer->skip_until_ns = now_ns;
    }
}

static void time_slot(struct pacer *pacer, const struct terms *terms)
{
    pacer->due_ns = share_list_run_ns(&terms->shares, pacer->cursor.due_ns);
}

static void pass_slot(struct pacer *pacer, const struct terms *terms)
{
    schedule_advance(&pacer->cursor);
    time_slot(pacer, terms);
}

static bool skip_slots(struct pacer *pacer, const struct terms *terms)
{
    int64_t until_ns = share_list_schedule_ns(&terms->shares, pacer->skip_until_ns);
    bool is_there = schedule_seek(&pacer->cursor, until_ns, STEPS_PER_TURN);
    time_slot(pacer, terms);
    return is_there;
}

/* Moves to this worker's next slot, or to where shares are not final yet. False if that needs
 * another turn. */
static bool seek_own_slot(struct pacer *pacer, const struct terms *terms)
{
    struct schedule *cursor = &pacer->cursor;
    for (int steps = 0; steps < STEPS_PER_TURN; steps++) {
        if (pacer->due_ns < pacer->skip_until_ns && !skip_slots(pacer, terms)) {
            return false;
        }
        if (pacer->due_ns >= terms->lease_until_ns) {
            return true;
        }
        struct share share = share_list_at(&terms->shares, pacer->due_ns);
        /* By the cap of its due time, so that no slot falls to a worker that has no user yet. */
        int64_t cap = population_at(cursor->plan, share.pace, pacer->due_ns).users;
        if (share_owns_task(share, cap, cursor->index)) {
            return true;
        }
        if (share.workers == 0) {
            int64_t change_ns = share_list_next_change_ns(&terms->shares, pacer->due_ns);
            pacer->skip_until_ns = min_i64(change_ns, terms->lease_until_ns);
        }
        pass_slot(pacer, terms);
    }
    return false;
}

static bool find_user(struct pacer *pacer, struct crowd *crowd, size_t kind, int64_t now_ns)
{
    bool found = crowd->busy < crowd->kins[kind].limit &&
                 (crowd_next_of_kind(crowd, kind) || crowd_add_user(crowd, kind, 0));
    if (found && pacer->blocked) {
        pacer->unblocked_ns = now_ns;
    } else if (!found && !pacer->blocked) {
        recorder_add(crowd->recorder, interval_of(now_ns), SERIES_CAP_WAITS, 1);
    }
    pacer->blocked = !found;
    return found;
}

/* A worker whose part has shrunk to none keeps one user, for the slots that it still owes. */
static int64_t part_of_cap(const struct plan *plan, const struct terms *terms, struct share share,
                           int64_t cap)
{
    if (plan->users == 0) {
        return PLAN_MAX_USERS;
    }
    int64_t part = share_users(share, cap);
    return part > 0 ? min_i64(part, terms->user_ceiling) : 1;
}

int64_t pacer_run(struct pacer *pacer, const struct terms *terms, struct crowd *crowd,
                  const struct user_mix *mix, int64_t now_ns)
{
    struct schedule *cursor = &pacer->cursor;
    struct share share = share_list_at(&terms->shares, now_ns);
    struct population cap = population_at(cursor->plan, share.pace, now_ns);
    time_slot(pacer, terms);
    /* The cap is on tasks. Each kind may keep that many users, so that none need log in twice. */
    for (size_t kind = 0; kind < mix->kind_count; kind++) {
        crowd_set_limit(crowd, kind, part_of_cap(cursor->plan, terms, share, cap.users));
    }
    for (int started = 0; started < TASKS_PER_TURN && seek_own_slot(pacer, terms); started++) {
        if (pacer_is_done(pacer, terms, now_ns)) {
            return NEVER_NS;
        }
        if (max_i64(pacer->due_ns, now_ns) >= terms->lease_until_ns) {
            return terms->stop_ns + OVERTIME_NS;
        }
        if (pacer->due_ns > now_ns) {
            return pacer->due_ns;
        }
        if (waited_for_cap(pacer) && share.pace.is_paused) {
            pacer->blocked = true; /* A pause holds the backlog too. */
            return share_list_next_change_ns(&terms->shares, now_ns);
        }
        size_t kind = user_mix_pick(mix, cursor->plan->seed, cursor->index);
        if (!find_user(pacer, crowd, kind, now_ns)) {
            return min_i64(share_list_next_change_ns(&terms->shares, now_ns), cap.until_ns);
        }
        struct task task = {
            .index = cursor->index,
            .lane = cursor->lane,
            .due_ns = terms->start_ns + pacer->due_ns,
            .released_ns = terms->start_ns + max_i64(pacer->due_ns, pacer->unblocked_ns),
        };
        pass_slot(pacer, terms);
        crowd_assign(crowd_next_of_kind(crowd, kind), &task);
    }
    return now_ns;
}
