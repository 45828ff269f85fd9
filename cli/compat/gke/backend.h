#ifndef GKE_BACKEND_H
#define GKE_BACKEND_H

#include <stdbool.h>
#include <stddef.h>

enum gke_backend_id {
    GKE_VLLM,
    GKE_TGI,
    GKE_NAIVE_TRANSFORMERS,
    GKE_TRITON,
    GKE_SAX,
    GKE_JETSTREAM,
    GKE_BACKEND_COUNT,
};

#define GKE_MOST_SERVER_METRICS 11

struct gke_server_metric {
    const char *name;
    bool is_histogram; /* or else a gauge */
};

struct gke_backend {
    const char *name;
    const char *provider;
    bool streams;
    const struct gke_server_metric *metrics; /* for --scrape-server-metrics */
    size_t metric_count;
};

extern const struct gke_backend gke_backends[GKE_BACKEND_COUNT];

/* NULL past the last. */
const char *gke_backend_name(size_t id);

#endif
