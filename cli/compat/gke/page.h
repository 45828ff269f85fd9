#ifndef GKE_PAGE_H
#define GKE_PAGE_H

#include "cli/compat/gke/tally.h"
#include "common/base/buffer.h"

/* The original's Prometheus metrics, over all models. No I/O. */

#define GKE_PAGE_HISTOGRAMS 5
#define GKE_PAGE_MOST_BOUNDS 15

struct gke_histogram {
    int64_t at_most[GKE_PAGE_MOST_BOUNDS];
    int64_t count;
    double sum;
};

/* All zero is empty. */
struct gke_page {
    struct gke_histogram histograms[GKE_PAGE_HISTOGRAMS];
};

void gke_page_add(struct gke_page *page, const struct gke_sample *sample);
void gke_page_write(const struct gke_page *page, double active_requests, struct buffer *out);

#endif
