#ifndef SESSION_H
#define SESSION_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/cpu_quota.h"
#include "common/base/error.h"
#include "common/base/exit_code.h"
#include "common/base/loop.h"
#include "common/base/span.h"
#include "worker/preparation/preparation.h"
#include "worker/transport/transport.h"

/* A worker's side of one run: joins a master, gets ready, follows orders and delivers reports.
 * It does no I/O of its own, so a whole cluster can run in a test on a manual clock. */
struct session;

enum session_end {
    SESSION_DONE,
    SESSION_FAILED,
    SESSION_MASTER_SILENT,
    SESSION_MASTER_REPLACED, /* before any load, so a new session can take over */
};

struct session_outcome {
    enum session_end end;
    enum exit_code exit_code;
    struct error error; /* for SESSION_FAILED */
    int64_t run_id;     /* 0 if it joined none */
    bool has_sequel;    /* its master may have another run */
};

/* All borrowed for the life of the session. */
struct session_setup {
    struct loop *loop;
    struct transport *transport;
    const char *name;
    int64_t processes;
    struct cpu_quota quota;
    struct own_credentials credentials;
    int64_t served_run_id;  /* which it keeps out of */
    int64_t delay_ns;       /* before it calls the master */
    int64_t master_wait_ns; /* for the first answer; 0 is for ever */
    int64_t master_timeout_ns;
    int64_t (*read_cpu_ns)(void);
    int64_t (*read_cpu_wait_ns)(void); /* optional */
    /* Whether this process, and its machine, can hold that many connections. */
    bool (*make_room)(int64_t connections, int64_t machine_connections, struct error *error);
    void (*send)(void *context, struct span message);
    void (*note)(void *context, const char *text);
    /* Called once. Must not destroy the session. */
    void (*on_end)(void *context, const struct session_outcome *outcome);
    void *context;
};

/* NULL if memory runs out. */
struct session *session_new(const struct session_setup *setup);
void session_destroy(struct session **session);

void session_receive(struct session *session, struct span bytes);

/* The first call hands the load over and drains. A second cuts off what is in flight. */
void session_leave(struct session *session);

#endif
