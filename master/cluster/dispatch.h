#ifndef DISPATCH_H
#define DISPATCH_H

#include <stdbool.h>
#include <stdint.h>

#include "common/plan.h"
#include "master/cluster/roster.h"

/* Divides the load among workers, and keeps the promise behind leases: a worker's shares are final
 * up to the end of any lease that it was given. So no slot ever has two owners, whichever messages
 * are lost. Instants count from the start of the run. */

/* Time for orders to reach every worker before they take effect. */
#define DISPATCH_LEAD_NS (300 * NS_PER_MS)

/* The same for the start, where a few workers on this machine need less. */
int64_t dispatch_first_lead_ns(const struct plan *plan, int64_t local_workers);

/* True if the workers that have a part are not those that should. */
bool dispatch_is_stale(const struct roster *roster);

/* The first instant from which the load can be divided anew. */
int64_t dispatch_earliest_change_ns(const struct roster *roster, int64_t now_ns);

/* Gives equal parts to the running workers that are available. False if memory runs out. */
bool dispatch_divide(struct roster *roster, int64_t from_ns, struct pace pace);

struct ceiling_review {
    int64_t users;
    int64_t now_ns;
    int64_t heard_since_ns; /* a worker last heard before this is not waited for */
    void (*on_raised)(void *context, struct member *member);
    void *context;
};

/* Keeps the users at work from exceeding their number while they move: a worker's ceiling rises to
 * its part only as the others let theirs go. Call it when a division takes effect, and when a
 * worker claims fewer. */
void dispatch_review_ceilings(struct roster *roster, const struct ceiling_review *review);

/* Adds the shares that the member does not know yet, and a lease if those are all of them. */
void dispatch_write_orders(struct member *member, int64_t lease_until_ns, struct orders *orders);

/* When the last part ends; NEVER_NS while a worker has one without an end. */
int64_t dispatch_staffed_until_ns(const struct roster *roster);

/* The longest time before `until_ns` in which no worker had a part, or one that had finished still
 * had some of `users` (0 if the load is not divided by users). */
int64_t dispatch_longest_vacancy_ns(const struct roster *roster, int64_t users, int64_t until_ns);

#endif
