#ifndef GKE_MONITORING_H
#define GKE_MONITORING_H

#include "cli/compat/gke/backend.h"
#include "cli/compat/translation.h"
#include "cli/load/load_options.h"

/* --scrape-server-metrics. The native scraper is aimed at Google's Managed Prometheus, and so waits
 * until that has the end of the run. The original's figures are then queries of their own. */

/* Blocks while it finds the project. */
bool gke_monitoring_translate(struct translation *translation, struct error *error);

struct gke_monitoring {
    const struct gke_backend *backend;
    const struct load_settings *native;
    bool has_warned;
    bool is_out_of_reach;
};

/* Blocks. Gives an object with the figures of each metric that has any, and warns of the others.
 * The caller owns it; NULL if memory runs out. */
json_t *gke_monitoring_ask(struct gke_monitoring *monitoring, double end_unix_s, double duration_s);

/* The original's lines for that object. */
void gke_monitoring_write(json_t *metrics, struct buffer *out);

#endif
