#include "master/dataset/draws.h"

#include <math.h>
#include <stdlib.h>

#define RAND_STATE_BYTES 128 /* which chooses the generator of rand() */

struct random draws_ranks(int64_t seed)
{
    /* No request has this index, so the stream is the shuffle's own. */
    return random_for(seed, RANDOM_PROMPT_OPENING, -1);
}

int64_t draws_next_rank(struct random *ranks)
{
    return (int64_t)(random_next(ranks) >> (64 - DRAWS_RANK_BITS));
}

static bool make_room(int64_t count, plan_integers *draws)
{
    draws->items = calloc((size_t)count, sizeof *draws->items);
    draws->count = draws->items ? (size_t)count : 0;
    return draws->items != NULL;
}

/* Let every row come up again and again, at exponential gaps of mean 1. In the order of time, those
 * events are independent, uniform draws. A row's rank stands for its first time, and the k rows
 * that have come so far come again at a rate of k; so only the lowest ranks are needed. */
bool draws_from_ranks(const plan_integers *ranks, int64_t seed, plan_integers *draws)
{
    if (!make_room((int64_t)ranks->count, draws)) {
        return false;
    }
    struct random random = random_for(seed, RANDOM_DRAWS, -1);
    double now = 0;
    int64_t seen = 0;
    for (size_t i = 0; i < draws->count; i++) {
        double first = -log1p(-ldexp((double)ranks->items[seen], -DRAWS_RANK_BITS));
        double again = seen > 0 ? now + random_exponential(&random) / (double)seen : INFINITY;
        draws->items[i] = again < first ? (int64_t)random_below(&random, (uint64_t)seen) : seen++;
        now = fmin(first, again);
    }
    return true;
}

bool draws_like_rand(int64_t seed, int64_t samples, int64_t count, plan_integers *draws)
{
    int32_t state[RAND_STATE_BYTES / sizeof(int32_t)];
    struct random_data generator = {0};
    bool ok = make_room(count, draws) &&
              initstate_r((unsigned)seed, (char *)state, sizeof state, &generator) == 0;
    for (size_t i = 0; ok && i < draws->count; i++) {
        int32_t value = 0;
        ok = random_r(&generator, &value) == 0;
        draws->items[i] = value % samples;
    }
    return ok;
}
