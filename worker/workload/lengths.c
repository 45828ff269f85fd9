#include "worker/workload/lengths.h"

#include <math.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/util.h"

#define MAX_DRAWS 1000
#define LEAST_CHANCE_TO_FIT 0.01 /* so that MAX_DRAWS all but never miss */
#define THINK_TIME_RANGE 0.3

struct spread {
    int64_t distribution;
    int64_t mean;
    double range;
    int64_t cap;
    int64_t rounding;
};

struct bounds {
    double least, most;
};

static struct bounds uniform_bounds(const struct spread *spread)
{
    double mean = (double)spread->mean;
    /* 0.29 * 100 falls just short of 29. */
    double reach = floor(spread->range * mean + (spread->rounding == ROUNDING_DOWN ? 0 : 1e-6));
    struct bounds bounds = {mean - reach, mean + reach};
    if (spread->rounding == ROUNDING_OUTWARD) {
        bounds =
            (struct bounds){floor(mean * (1 - spread->range)), ceil(mean * (1 + spread->range))};
    }
    /* So low a cap may leave too few lengths to be found by drawing again. */
    if (spread->cap > 0 && spread->cap < spread->mean) {
        bounds = (struct bounds){fmax(bounds.least, 1), (double)spread->cap};
    }
    return bounds;
}

/* Rounded to the nearest, each has the mean, before the limits cut its tails. */
static double draw(const struct spread *spread, struct random *random)
{
    double mean = (double)spread->mean;
    bool cuts = spread->rounding == ROUNDING_DOWN;
    switch (spread->distribution) {
    case LENGTH_UNIFORM: {
        struct bounds bounds = uniform_bounds(spread);
        return bounds.least + floor(random_uniform(random) * (bounds.most - bounds.least + 1));
    }
    case LENGTH_NORMAL: {
        double length = mean + spread->range * mean * random_normal(random);
        return cuts ? floor(length) : round(length);
    }
    case LENGTH_EXPONENTIAL:
        /* The second is geometric, which is the exponential on whole numbers from 1. */
        return cuts ? floor(mean * random_exponential(random))
                    : 1 + floor(random_exponential(random) / -log1p(-1 / mean));
    default:
        return mean;
    }
}

static int64_t draw_within(struct spread spread, struct random random)
{
    int64_t cap = spread.cap > 0 ? spread.cap : PLAN_MAX_TOKENS;
    /* Drawing again, not clamping, keeps a pile of equal lengths from forming at the cap. */
    for (int draws = 0; draws < MAX_DRAWS; draws++) {
        double length = draw(&spread, &random);
        if (length >= 1 && length <= (double)cap) {
            return (int64_t)length;
        }
    }
    return max_i64(1, min_i64(spread.mean, cap));
}

/* Draws the text alone, which is `others` tokens short of -p, and adds what the server will. */
static int64_t text_length_for(const struct plan *plan, int64_t others, int64_t index)
{
    int64_t cap = plan->prompt_tokens_cap > 0 ? max_i64(plan->prompt_tokens_cap - others, 1) : 0;
    struct spread spread = {plan->prompt_tokens_distribution,
                            max_i64(plan->prompt_tokens - others, 1), plan->prompt_tokens_range,
                            cap, plan->length_rounding};
    return draw_within(spread, random_for(plan->seed, RANDOM_INPUT_LENGTH, index)) +
           plan->scale.special_tokens;
}

int64_t input_length_for(const struct plan *plan, int64_t index)
{
    if (plan->adds_special_tokens) {
        return text_length_for(plan, 0, index);
    }
    if (plan->length_rounding == ROUNDING_OUTWARD) {
        return text_length_for(
            plan, max_i64(plan->tokenizer_special_tokens, plan->scale.special_tokens), index);
    }
    struct spread spread = {plan->prompt_tokens_distribution, plan->prompt_tokens,
                            plan->prompt_tokens_range, plan->prompt_tokens_cap,
                            plan->length_rounding};
    return draw_within(spread, random_for(plan->seed, RANDOM_INPUT_LENGTH, index));
}

int64_t document_length_for(const struct plan *plan, int64_t index)
{
    return text_length_for(plan, plan->query_tokens + LENGTHS_SEPARATOR_TOKENS, index);
}

static struct spread output_spread(const struct plan *plan)
{
    return (struct spread){plan->max_tokens_distribution, plan->max_tokens, plan->max_tokens_range,
                           plan->max_tokens_cap, plan->length_rounding};
}

int64_t output_length_for(const struct plan *plan, int64_t index)
{
    return draw_within(output_spread(plan), random_for(plan->seed, RANDOM_OUTPUT_LENGTH, index));
}

/* Of a normal or exponential length, before it is made whole. */
static double chance_below(const struct spread *spread, double length)
{
    double mean = (double)spread->mean;
    return spread->distribution == LENGTH_EXPONENTIAL
               ? -expm1(-length / mean)
               : erfc((mean - length) / (spread->range * mean * M_SQRT2)) / 2;
}

bool output_cap_is_reachable(const struct plan *plan)
{
    struct spread spread = output_spread(plan);
    if (spread.distribution == LENGTH_UNIFORM) {
        return uniform_bounds(&spread).least <= (double)spread.cap;
    }
    bool varies = spread.distribution == LENGTH_EXPONENTIAL ||
                  (spread.distribution == LENGTH_NORMAL && spread.range > 0);
    double first =
        spread.rounding == ROUNDING_DOWN ? 1 : 0.5; /* the least that makes a length of 1 */
    return varies &&
           chance_below(&spread, first + (double)spread.cap) - chance_below(&spread, first) >=
               LEAST_CHANCE_TO_FIT;
}

int64_t think_time_for(const struct plan *plan, int64_t index)
{
    double range = plan->think_distribution == LENGTH_UNIFORM ? 1 : THINK_TIME_RANGE;
    struct spread spread = {plan->think_distribution, plan->think_ns, range, NEVER_NS / 2,
                            ROUNDING_NEAREST};
    return plan->think_ns > 0
               ? draw_within(spread, random_for(plan->seed, RANDOM_THINK_TIME, index))
               : 0;
}
