#ifndef RANDOM_H
#define RANDOM_H

#include <stdbool.h>
#include <stdint.h>

/* A seeded generator (SplitMix64). Not for secrets. */
struct random {
    uint64_t state;
};

/* Each use draws from its own stream, so that changing one never shifts another.
 * The numbers decide what a seed means: add at the end. */
enum random_stream {
    RANDOM_ARRIVALS,
    RANDOM_PROMPT_OPENING,
    RANDOM_PROMPT_WORDS,
    RANDOM_OUTPUT_LENGTH,
    RANDOM_SIMULATOR,
    RANDOM_MODEL_ORDER,
    RANDOM_SOUND,
    RANDOM_INPUT_LENGTH,
    RANDOM_PREFIX_WORDS,
    RANDOM_PREFIX_ORDER,
    RANDOM_BLOCK_WORDS,
    RANDOM_REPEATS,
    RANDOM_PICTURE,
    RANDOM_THINK_TIME,
    RANDOM_USER_ORDER,
    RANDOM_SCRIPT_LOADING,
    RANDOM_SCRIPT_USER,
    RANDOM_SCRIPT_TASK,
    RANDOM_SCRIPT_FAREWELL,
    RANDOM_POINT,
    RANDOM_DRAWS,
    RANDOM_PICTURE_COUNT,
    RANDOM_SPAWN_JITTER,
};

/* The generator for item `index` of a stream. It depends on nothing but these three. */
struct random random_for(int64_t seed, enum random_stream stream, int64_t index);

uint64_t random_next(struct random *random);

/* In [0, bound). */
uint64_t random_below(struct random *random, uint64_t bound);

/* In (0, 1). */
double random_uniform(struct random *random);

/* Mean 0, standard deviation 1. */
double random_normal(struct random *random);

/* Both have mean 1. */
double random_exponential(struct random *random);
double random_gamma(struct random *random, double shape);

/* A positive number below 2^53 from the kernel's entropy. False, with errno, on failure. */
bool random_fresh(int64_t *number);

#endif
