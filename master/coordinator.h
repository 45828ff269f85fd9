#ifndef COORDINATOR_H
#define COORDINATOR_H

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/loop.h"
#include "common/protocol/parcel.h"
#include "master/interlude.h"
#include "master/master_config.h"
#include "master/progress.h"
#include "master/result.h"

/* The master's side of one run: gathers workers, starts and stops them, and collects their reports.
 * It does no I/O of its own, so a whole cluster can run in a test on a manual clock. */
struct coordinator;

/* All borrowed for the life of the coordinator. */
struct coordinator_setup {
    struct loop *loop;
    const struct plan *plan;
    const struct master_config *config;
    int64_t run_id;              /* positive, and unlike that of any earlier run */
    struct interlude *interlude; /* only for one of several runs, whose workers then stay */
    bool keeps_history;
    bool shows_result;                      /* with each progress */
    bool shows_parts;                       /* in that */
    const struct readings *server_readings; /* optional; for the result, with their warnings */
    void (*send)(void *context, struct span peer, struct span message);
    void (*note)(void *context, const char *text);
    /* Optional: asked again and again once all else is ready, until it says yes. */
    bool (*may_start)(void *context);
    /* The load starts `lead_ns` after it returns. */
    void (*on_start)(void *context, const struct plan *plan, int64_t workers, int64_t lead_ns);
    void (*on_progress)(void *context, const struct progress *progress);
    /* Optional: replies to show, and what a script prints. They are untrusted. */
    void (*on_responses)(void *context, const struct text_list *responses, int64_t omitted);
    /* Optional: each report, once it has been merged. */
    void (*on_report)(void *context, const char *worker, const struct report *report);
    /* Called once. Must not destroy the coordinator. */
    void (*on_end)(void *context);
    void *context;
};

/* NULL if memory runs out. */
struct coordinator *coordinator_new(const struct coordinator_setup *setup);
void coordinator_destroy(struct coordinator **coordinator);

void coordinator_receive(struct coordinator *coordinator, struct span peer, struct span bytes);

/* The first call stops sending and drains. A second cuts off what is in flight. */
void coordinator_interrupt(struct coordinator *coordinator);

/* `value` is for a rate or a number of users. False, with the reason, if this run cannot do that.
 */
bool coordinator_steer(struct coordinator *coordinator, enum steering_kind kind, double value,
                       struct error *error);

struct load_target coordinator_target(const struct coordinator *coordinator);

/* Those that have joined, and have neither failed nor left. 0 for NULL. */
int64_t coordinator_worker_count(const struct coordinator *coordinator);

/* For a worker whose process is known to have ended; `how` completes "worker NAME ...". */
void coordinator_worker_ended(struct coordinator *coordinator, const char *name, const char *how);

/* For the end of what started some workers. Before the start that ends the run; later they fall
 * silent like any others. */
void coordinator_host_failed(struct coordinator *coordinator, const struct error *cause);

/* After on_end, once: the result, which the coordinator owns. NULL, with the cause and its exit
 * code, if the run did not take place. `refused_below` is what the link itself turned away. */
const struct result *coordinator_conclude(struct coordinator *coordinator, int64_t refused_below,
                                          enum exit_code *code, struct error *error);

#endif
