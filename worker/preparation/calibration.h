#ifndef CALIBRATION_H
#define CALIBRATION_H

#include "worker/counting/token_query.h"
#include "worker/preparation/side_client.h"
#include "worker/request/llm_call.h"

/* Has the server count four short texts, to learn what the parts of a synthetic prompt come to. It
 * asks /tokenize or, if the plan allows, the model itself. Lives in its owner, which zeroes it and
 * sets the first two members. */

enum yardstick {
    YARDSTICK_STEM, /* which the others begin with */
    YARDSTICK_WORDS,
    YARDSTICK_OPENINGS,
    YARDSTICK_CLOSING,
    YARDSTICK_COUNT,
};

struct calibrator {
    struct token_query query; /* with its first four members */
    /* The scale stays nominal if the server's counts are missing or make no sense. */
    void (*on_done)(struct calibrator *calibrator, plan_scale scale);

    const struct request_maker *maker;
    bool asks_model;
    struct side_client side;
    struct llm_call call;
    struct buffer text;
    int64_t counts[YARDSTICK_COUNT];
    size_t counted;
};

/* Whether this plan's prompts would be calibrated with that provider. */
bool calibration_applies(const struct plan *plan, const struct provider *provider);

/* on_done is never called from inside. */
void calibrator_start(struct calibrator *calibrator, const struct request_maker *maker);

/* Harmless at any time but inside on_done. */
void calibrator_free(struct calibrator *calibrator);

#endif
