#ifndef LOAD_H
#define LOAD_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/loop.h"
#include "common/protocol/message.h"
#include "common/protocol/parcel.h"
#include "worker/request/request_maker.h"
#include "worker/script/script.h"
#include "worker/transport/transport.h"
#include "worker/workload/workload.h"

/* One worker's part of a run, from the start to the last request. It follows the master's orders
 * and knows nothing of how they travel. */
struct load;

/* All borrowed for the life of the load. */
struct load_setup {
    struct loop *loop;
    struct transport *transport;
    const struct plan *plan;
    const struct request_maker *maker;
    struct workload *workload;
    struct script *script; /* NULL for the built-in users */
    struct span server_info;
    struct catalog *catalog;
    int64_t (*read_cpu_ns)(void);
    int64_t (*read_cpu_wait_ns)(void); /* optional */
    /* The master should hear of something now. Must not destroy the load. */
    void (*on_news)(void *context);
    void *context;
};

/* NULL if memory runs out. */
struct load *load_new(const struct load_setup *setup);
void load_destroy(struct load **load);

/* For orders that have a start; `start_ns` is that instant on the loop's clock. Old or repeated
 * orders do no harm. */
void load_follow(struct load *load, const struct orders *orders, int64_t start_ns);

/* Ends once the master has moved this worker's share to others, or its lease runs out. */
void load_leave(struct load *load);

/* Ends now, and cuts off what is in flight. */
void load_abort(struct load *load);

/* Fills the members that tell of the load. */
void load_describe(const struct load *load, struct heartbeat *heartbeat);

/* Everything but the sequence number and the clock. False if memory ran out at any time, so that
 * the figures have holes. The caller frees the report either way. */
bool load_report(struct load *load, struct report *report);

bool load_is_finished(const struct load *load);

#endif
