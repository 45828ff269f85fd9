#ifndef LEDGER_H
#define LEDGER_H

#include <stdbool.h>
#include <stdint.h>

#include "common/plan.h"
#include "common/stats/interval.h"
#include "master/analysis/batches.h"
#include "master/analysis/timeline.h"

/* Merges workers' intervals into the whole run, the steady-state window and the stages. An interval
 * is kept apart only while it is unknown whether it lies in a window, so memory does not grow with
 * the length of the run. Functions that can fail do so only if memory runs out. All zero is empty.
 */
struct ledger {
    struct stats whole;     /* here a gauge is its latest level */
    struct stats steady;    /* and here only its change */
    struct batches batches; /* of that; kept only with a catalog */
    const struct catalog *catalog;
    const struct plan *plan; /* for its stages; may be NULL */
    struct stats stages[PLAN_MAX_STAGES];
    struct timeline timeline;
    struct packed_stats *undecided; /* one for each interval from `decided_until` on */
    size_t undecided_count;
    size_t undecided_capacity;
    int64_t decided_until;
    bool has_steady;
    int64_t steady_from;
};

void ledger_free(struct ledger *ledger);

bool ledger_add(struct ledger *ledger, const struct interval *interval);

/* The reset. Intervals that are decided already stay out, so the window may begin later. */
void ledger_begin_steady(struct ledger *ledger, int64_t from);

/* Undoes that, so that the window can begin again. */
void ledger_forget_steady(struct ledger *ledger);

/* Merges into `out` what the window would hold if it were [from, until). */
bool ledger_preview_steady(const struct ledger *ledger, int64_t from, int64_t until,
                           struct stats *out);

/* The same for its batches. */
bool ledger_preview_batches(const struct ledger *ledger, int64_t from, int64_t until,
                            struct batches *out);

/* Promises that the window will neither begin before `until`, if it has not begun, nor end before
 * it. */
bool ledger_decide(struct ledger *ledger, int64_t until);

#endif
