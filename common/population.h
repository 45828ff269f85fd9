#ifndef POPULATION_H
#define POPULATION_H

#include <stdint.h>

#include "common/pace.h"
#include "common/plan.h"

/* How many users a run has at each instant, over all workers: as they spawn, and as stages or the
 * user add and remove them. With a rate they are the cap on requests in flight. Reads no clock;
 * instants count from the start of the run. */

struct population {
    int64_t users;
    int64_t until_ns; /* when that may change next, or NEVER_NS */
};

struct population population_at(const struct plan *plan, struct pace pace, int64_t run_ns);

/* The rest is for a run without stages. */

/* How many have spawned by an instant, whether or not a pause has sent them away. */
int64_t population_spawned(const struct plan *plan, struct pace pace, int64_t run_ns);

/* When user `number` spawns; for one that is older than the pace, when that begins. */
int64_t population_spawn_ns(const struct plan *plan, struct pace pace, int64_t number);

/* When the last user has spawned, and the longest jitter has passed. */
int64_t population_full_ns(const struct plan *plan, struct pace pace);

#endif
