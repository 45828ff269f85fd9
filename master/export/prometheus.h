#ifndef PROMETHEUS_H
#define PROMETHEUS_H

#include "common/base/loop.h"
#include "master/audience.h"

/* Serves the merged figures at /metrics. A slow scraper never holds up the loop. */
struct prometheus;

/* Says on the console where it listens. Borrows the audience. NULL on failure. */
struct prometheus *prometheus_open(struct loop *loop, const struct prometheus_config *config,
                                   struct audience *audience, struct error *error);
void prometheus_close(struct prometheus **prometheus);

/* Once a second. It keeps no pointer into the progress. */
void prometheus_update(struct prometheus *prometheus, const struct progress *progress);

#endif
