#ifndef AUDIENCE_H
#define AUDIENCE_H

#include "common/request_entry.h"
#include "master/progress.h"

/* Follows a run, and reports it in a form of its own in place of the summary. Every hook is
 * optional, runs on the master's loop, and may neither block nor keep a pointer that it is given,
 * but for `on_result`, which may block. It lives in its owner. */
struct audience {
    /* The plan is complete, with its provider and models. `start_ns` is on the monotonic clock, and
     * a moment ahead. */
    void (*on_start)(struct audience *audience, const struct plan *plan, int64_t start_ns);

    /* If the plan lists requests: each, as its worker reports it. A lost one never comes. */
    void (*on_request)(struct audience *audience, const char *worker,
                       const struct request_entry *entry);

    /* Once a second. */
    void (*on_progress)(struct audience *audience, const struct progress *progress);

    /* Adds to the page of /metrics, after each progress; before the first, that is NULL. */
    void (*write_metrics)(struct audience *audience, const struct progress *progress,
                          struct buffer *page);

    /* Last, if the run took place. Takes the exit code so far, and returns the final one. */
    enum exit_code (*on_result)(struct audience *audience, const struct result *result,
                                enum exit_code code);
};

#endif
