#ifndef DATASET_DRAWS_H
#define DATASET_DRAWS_H

#include "common/base/random.h"
#include "common/plan.h"

/* Draws with replacement that workers cannot make for themselves. Each gives a list of sample
 * numbers, which the caller frees, or false if memory runs out. */

#define DRAWS_RANK_BITS 60
#define DRAWS_MAX_COUNT 10000000

/* A shuffle gives each row the next rank, and takes the usable rows of lowest rank. */
struct random draws_ranks(int64_t seed);
int64_t draws_next_rank(struct random *ranks);

/* As many draws as there are `ranks`, each uniform over all usable rows of the file, though those
 * were never counted. The ranks are the lowest, and rise. Samples first come in their order. */
bool draws_from_ranks(const plan_integers *ranks, int64_t seed, plan_integers *draws);

/* What glibc's rand() returns after srand(seed), modulo `samples`. */
bool draws_like_rand(int64_t seed, int64_t samples, int64_t count, plan_integers *draws);

#endif
