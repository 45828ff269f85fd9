#ifndef VITALS_H
#define VITALS_H

#include <stdint.h>

#include "common/base/loop.h"
#include "worker/recorder.h"

/* Watches the worker itself: its CPU use while it sends, and stalls of its loop. Read lag alone
 * would miss a stall, since bytes that pile up share the stamp of the latest.
 * Lives in its owner, which sets the first four members. */
struct vitals {
    struct loop *loop;
    struct recorder *recorder;
    int64_t (*read_cpu_ns)(void);
    int64_t (*read_cpu_wait_ns)(void); /* optional */

    bool draining; /* set by the owner once sending has stopped */
    struct timer pulse;
    int64_t since_ns;
    int64_t since_cpu_ns;
    int64_t since_cpu_wait_ns;
    double cpu_percent;
    double cpu_wait_percent; /* as of the last vitals_cpu_percent */
    bool cpu_is_final;
};

/* Both are harmless to repeat, but watching does not resume once it has stopped.
 * A start after `due_ns` is a stall. */
void vitals_start(struct vitals *vitals, int64_t due_ns);
void vitals_stop(struct vitals *vitals);

/* Of one core, until the drain began, or over the first second if that is longer. */
double vitals_cpu_percent(struct vitals *vitals);

#endif
