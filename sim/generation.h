#ifndef GENERATION_H
#define GENERATION_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/api/api.h"
#include "sim/engine.h"
#include "sim/http/peer.h"
#include "sim/ledger.h"
#include "sim/padding.h"
#include "sim/sim_config.h"

/* What all generations of a server share. */
struct generation_context {
    const struct sim_config *config;
    struct loop *loop;
    struct engine *engine;
    struct ledger *ledger;
    struct buffer scratch;
    int64_t started;
};

/* Answers a connection's requests to the model, one at a time: writes what the engine has produced
 * as fast as the client reads it. Zeroed but for the first two fields. */
struct generation {
    struct generation_context *context;
    struct peer *peer;

    const struct api *api;
    bool in_flight;
    bool has_head;
    bool has_greeted;
    bool has_first_token;
    bool awaits_padding;
    enum fault fault;
    int64_t tokens; /* of each choice */
    int64_t tokens_written;
    int64_t last_write_age_ns;
    struct engine_job job;
    struct padding padding;
    struct reply reply;
};

/* A valid request. Only `api` and `model` outlive generation_start. */
struct generation_request {
    const struct api *api;
    const struct request_body *body;
    const char *model;
    struct span prompt;
    const struct tool_calls *tool_calls;
    struct span request_id;
    int64_t arrival_ns;
};

void generation_start(struct generation *generation, const struct generation_request *request);

/* The peer has room again. */
void generation_resume(struct generation *generation);

/* The peer has gone. Harmless with nothing in flight. */
void generation_abandon(struct generation *generation);

#endif
