#include "worker/users/crowd.h"

void crowd_init(struct crowd *crowd)
{
    TAILQ_INIT(&crowd->all_users);
    TAILQ_INIT(&crowd->idle_users);
    for (size_t kind = 0; kind < USER_MAX_KINDS; kind++) {
        TAILQ_INIT(&crowd->kins[kind].idle_users);
    }
}

static struct kin *kin_of(const struct user *user)
{
    return &user->crowd->kins[user->kind];
}

static void count_user(struct user *user, int64_t change)
{
    struct crowd *crowd = user->crowd;
    int64_t interval = recorder_interval(crowd->recorder, loop_now_ns(crowd->loop));
    recorder_add(crowd->recorder, interval, SERIES_USERS, (double)change);
    crowd->count += change;
    crowd->succeeded += user->has_succeeded ? change : 0;
    kin_of(user)->count += change;
}

static void stop_user(struct user *user)
{
    struct crowd *crowd = user->crowd;
    TAILQ_REMOVE(&crowd->all_users, user, among_all);
    loop_cancel(crowd->loop, &user->waiting);
    if (user->is_retiring) {
        crowd->retiring--;
    } else {
        count_user(user, -1);
    }
    crowd->class->stop(user);
}

static void retire_user(struct user *user)
{
    struct crowd *crowd = user->crowd;
    if (crowd->class->retire && crowd->class->retire(user)) {
        loop_cancel(crowd->loop, &user->waiting);
        count_user(user, -1);
        user->is_retiring = true;
        crowd->retiring++;
    } else {
        stop_user(user);
    }
}

static struct user *take_from_line(struct user *user)
{
    TAILQ_REMOVE(&user->crowd->idle_users, user, among_idle);
    TAILQ_REMOVE(&kin_of(user)->idle_users, user, among_idle_kin);
    user->crowd->idle--;
    return user;
}

void crowd_stop(struct crowd *crowd)
{
    while (!TAILQ_EMPTY(&crowd->all_users)) {
        stop_user(TAILQ_FIRST(&crowd->all_users));
    }
    crowd_init(crowd);
    crowd->idle = crowd->busy = 0;
}

void crowd_wake(struct crowd *crowd)
{
    for (struct user *user = TAILQ_FIRST(&crowd->all_users); user && crowd->class->wake;
         user = TAILQ_NEXT(user, among_all)) {
        crowd->class->wake(user);
    }
}

bool user_may_go_on(const struct user *user)
{
    return loop_now_ns(user->crowd->loop) < user->crowd->go_on_until_ns;
}

void crowd_set_limit(struct crowd *crowd, size_t kind, int64_t limit)
{
    struct kin *kin = &crowd->kins[kind];
    limit = crowd->is_disbanded ? 0 : limit;
    crowd->limit += limit - kin->limit;
    kin->limit = limit;
    while (kin->count > limit && !TAILQ_EMPTY(&kin->idle_users)) {
        retire_user(take_from_line(TAILQ_FIRST(&kin->idle_users)));
    }
}

void crowd_disband(struct crowd *crowd)
{
    /* Without farewells, they can stay until the drain is over and closing them delays no read. */
    if (crowd->is_disbanded || !crowd->class->retire) {
        return;
    }
    crowd->is_disbanded = true;
    for (size_t kind = 0; kind < crowd->class->kind_count; kind++) {
        crowd_set_limit(crowd, kind, 0);
    }
    for (struct user *user = TAILQ_FIRST(&crowd->all_users), *next; user; user = next) {
        next = TAILQ_NEXT(user, among_all);
        if (user->waiting.armed) {
            retire_user(user);
        }
    }
}

static bool is_surplus(const struct user *user)
{
    return kin_of(user)->count > kin_of(user)->limit;
}

static void become_idle(struct user *user)
{
    struct crowd *crowd = user->crowd;
    if (is_surplus(user)) {
        retire_user(user);
    } else {
        TAILQ_INSERT_TAIL(&crowd->idle_users, user, among_idle);
        TAILQ_INSERT_TAIL(&kin_of(user)->idle_users, user, among_idle_kin);
        crowd->idle++;
    }
    crowd->on_change(crowd);
}

static void on_waited(struct timer *timer)
{
    become_idle(CONTAINER_OF(timer, struct user, waiting));
}

bool crowd_add_user(struct crowd *crowd, size_t kind, int64_t due_ns)
{
    struct user *user = crowd->class->start(crowd->class, kind);
    if (!user) {
        crowd->recorder->failed = true;
        return false;
    }
    user->crowd = crowd;
    user->kind = kind;
    user->waiting.on_due = on_waited;
    user->due_ns = due_ns;
    TAILQ_INSERT_TAIL(&crowd->all_users, user, among_all);
    TAILQ_INSERT_HEAD(&crowd->idle_users, user, among_idle);
    TAILQ_INSERT_HEAD(&kin_of(user)->idle_users, user, among_idle_kin);
    crowd->idle++;
    count_user(user, 1);
    return true;
}

struct user *crowd_next_user(const struct crowd *crowd)
{
    return TAILQ_FIRST(&crowd->idle_users);
}

struct user *crowd_next_of_kind(const struct crowd *crowd, size_t kind)
{
    return TAILQ_FIRST(&crowd->kins[kind].idle_users);
}

void crowd_rest(struct user *user, int64_t until_ns)
{
    loop_arm(take_from_line(user)->crowd->loop, &user->waiting, until_ns);
}

/* Users that spawn at a rate each keep a period of their own; others share one. */
static void plan_next_burst(struct user *user)
{
    const struct crowd *crowd = user->crowd;
    int64_t now_ns = loop_now_ns(crowd->loop);
    if (crowd->plan->spawn_rate_per_s > 0) {
        /* From the due time if that was kept, so that a timer's lag does not add up. */
        bool is_late = now_ns - user->due_ns > SERIES_LATE_MS * NS_PER_MS;
        user->due_ns = (is_late ? now_ns : user->due_ns) + crowd->plan->burst_ns;
    } else {
        int64_t run_ns = now_ns - crowd->recorder->start_ns;
        /* Counted, because a corrected clock may put this instant just before its own burst. */
        user->burst = max_i64(user->burst, run_ns / crowd->plan->burst_ns) + 1;
    }
}

void crowd_assign(struct user *user, const struct task *task)
{
    struct crowd *crowd = take_from_line(user)->crowd;
    if (crowd->plan->burst_ns > 0) {
        plan_next_burst(user);
    }
    crowd->busy++;
    crowd->class->task(user, task);
}

void user_succeed(struct user *user)
{
    if (!user->has_succeeded && !user->is_retiring) {
        user->has_succeeded = true;
        user->crowd->succeeded++;
        user->crowd->on_change(user->crowd);
    }
}

void user_finish_task(struct user *user)
{
    struct crowd *crowd = user->crowd;
    if (user->is_retiring) {
        stop_user(user);
        crowd->on_change(crowd);
        return;
    }
    crowd->busy--;
    int64_t now_ns = loop_now_ns(crowd->loop);
    int64_t resume_ns = now_ns + (plan_is_paced(crowd->plan) ? 0 : crowd->class->wait_ns(user));
    if (crowd->plan->burst_ns > 0) {
        int64_t burst_ns = crowd->plan->spawn_rate_per_s > 0
                               ? user->due_ns
                               : crowd->recorder->start_ns + user->burst * crowd->plan->burst_ns;
        resume_ns = user->due_ns = max_i64(burst_ns, resume_ns);
    }
    if (resume_ns > now_ns && !is_surplus(user)) {
        loop_arm(crowd->loop, &user->waiting, resume_ns);
        crowd->on_change(crowd);
    } else {
        become_idle(user);
    }
}
