#ifndef PROBE_H
#define PROBE_H

#include "common/base/error.h"
#include "common/base/exit_code.h"
#include "common/plan.h"
#include "worker/request/credentials.h"
#include "worker/transport/inquiry.h"

/* Asks each server about itself before any load, to see that it can be reached, and fills in the
 * plan's model and provider where they are missing. It keeps asking for as long as the plan allows.
 * Lives in its owner, which sets the first six members. */
struct probe {
    struct loop *loop;
    struct transport *transport;
    struct plan *plan;
    const struct credentials *credentials;
    /* The error is set unless the code is EXIT_CODE_DONE. */
    void (*on_done)(struct probe *probe, enum exit_code code, const struct error *error);
    void (*on_waiting)(struct probe *probe, const char *cause);

    int64_t give_up_ns;
    struct buffer server_info; /* the first server's answer, if it had one */

    bool detects_provider;
    size_t target;
    size_t path;               /* among the provider's info_paths */
    struct error first_answer; /* which says more than that of a fallback */
    struct inquiry inquiry;
    struct timer next_try;
};

#define PROBE_PATIENCE_S 5
#define PROBE_RETRY_NS (500 * NS_PER_MS)

/* on_done is never called from inside. */
void probe_start(struct probe *probe);

/* Both are harmless at any time. */
void probe_stop(struct probe *probe);
void probe_free(struct probe *probe);

/* The model that the plan implies without asking any server; false if memory runs out. */
bool probe_assume_model(struct plan *plan);

#endif
