#ifndef CROWD_H
#define CROWD_H

#include "common/plan.h"
#include "worker/recorder.h"
#include "worker/users/user.h"

TAILQ_HEAD(user_line, user);

/* The users of one kind. */
struct kin {
    int64_t limit;
    int64_t count;
    struct user_line idle_users;
};

/* A worker's users, each idle, busy or waiting. Lives in its owner, which sets the first five
 * members and then calls crowd_init. */
struct crowd {
    struct loop *loop;
    struct recorder *recorder;
    const struct plan *plan;
    struct user_class *class;
    /* A task finished, or a user became idle or had its first success. Must not call back into the
     * crowd. */
    void (*on_change)(struct crowd *crowd);

    int64_t go_on_until_ns; /* on the loop's clock; the owner keeps it up to date */
    bool run_is_over;       /* likewise; until then, a user that stops may live on elsewhere */
    bool is_disbanded;
    int64_t limit; /* of all kinds together */
    int64_t count;
    int64_t idle;
    int64_t busy;
    int64_t retiring;  /* these are in none of the counts above */
    int64_t succeeded; /* users that have had a success */
    struct user_line all_users;
    struct user_line idle_users;
    struct kin kins[USER_MAX_KINDS];
};

void crowd_init(struct crowd *crowd);

/* Stops every user, and so cuts off their tasks. */
void crowd_stop(struct crowd *crowd);

/* Ends the pauses within tasks, once they may not go on. */
void crowd_wake(struct crowd *crowd);

/* Users beyond the limit retire as soon as they are idle. */
void crowd_set_limit(struct crowd *crowd, size_t kind, int64_t limit);

/* No task will come any more, so every user retires, without waiting out its rest. */
void crowd_disband(struct crowd *crowd);

/* Adds an idle user, first in line. If memory runs out the recorder fails, and this is false. */
bool crowd_add_user(struct crowd *crowd, size_t kind, int64_t due_ns);

/* The idle user that is first in line, of any kind or of one. NULL if there is none. */
struct user *crowd_next_user(const struct crowd *crowd);
struct user *crowd_next_of_kind(const struct crowd *crowd, size_t kind);

/* Takes an idle user out of the line until an instant on the loop's clock. */
void crowd_rest(struct user *user, int64_t until_ns);

/* To an idle user. */
void crowd_assign(struct user *user, const struct task *task);

#endif
