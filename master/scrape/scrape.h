#ifndef SCRAPE_H
#define SCRAPE_H

#include "common/base/error.h"
#include "common/plan.h"
#include "master/scrape/readings.h"

/* All that the master asks of the servers around one run: their metrics, and their profiler. A
 * thread of its own does the asking. No failure of it fails the run. Every function but the first
 * two takes NULL, which stands for a run that asks nothing. */
struct scrape;

/* Before anything starts. It runs the token's command, but sends nothing. */
bool scrape_check(const struct plan *plan, const struct scrape_config *config, struct error *error);

/* Borrows the plan and the config. Leaves NULL if the config asks for nothing. */
bool scrape_open(struct scrape **scrape, const struct plan *plan,
                 const struct scrape_config *config, struct error *error);

/* Finishes in haste, if that has not been done. */
void scrape_destroy(struct scrape **scrape);

/* They live as long as the scrape, and change only within the calls below. */
const struct readings *scrape_readings(const struct scrape *scrape);

/* Call it again and again once the load could start. True when the profiler runs and the first
 * reading is in, or both have failed. */
bool scrape_prepare(struct scrape *scrape);

/* The load starts at this instant of the monotonic clock. */
void scrape_begin(struct scrape *scrape, int64_t start_ns);

/* Takes in what has been read since the last call. */
void scrape_collect(struct scrape *scrape);

/* The load is over, or will not start. Blocks until the readings are complete and the profiler has
 * stopped. If `is_hasty`, or once a signal waits to be taken, that takes only seconds. */
void scrape_finish(struct scrape *scrape, bool is_hasty);

#endif
