#ifndef CACHE_RESET_H
#define CACHE_RESET_H

#include "worker/preparation/preparation.h"

/* Has each server forget the prompts that it has seen. Lives in its owner, which zeroes it and sets
 * the first two members. */
struct cache_reset {
    const struct preparation *preparation; /* which is ready */
    /* Once, and never from inside start. `failure` is NULL on success. */
    void (*on_done)(struct cache_reset *reset, const struct error *failure);

    const struct cache_endpoint *endpoint;
    size_t target;
    int64_t slot; /* these two for llama.cpp; no slots until it has told */
    int64_t slots;
    int retries;
    int64_t deadline_ns;
    struct inquiry inquiry;
    struct timer next;
};

void cache_reset_start(struct cache_reset *reset);

/* Harmless at any time but inside on_done. */
void cache_reset_free(struct cache_reset *reset);

#endif
