#ifndef GKE_ARGUMENTS_H
#define GKE_ARGUMENTS_H

#include "cli/compat/gke/backend.h"
#include "cli/compat/own_options.h"

/* A year, which stands for no limit. */
#define GKE_LONGEST_TIMEOUT_S 31536000

struct gke_arguments {
    struct own_arguments own;
    int64_t backend; /* an enum gke_backend_id */
    char *host;      /* a name, or a URL that may hold secrets */
    int64_t port;
    char *endpoint;
    struct text_list models;
    char *sax_model;
    char *tokenizer;

    char *dataset_path;
    int64_t max_input_tokens;
    int64_t max_output_tokens;
    int64_t num_prompts;
    double request_rate;
    int64_t seed;
    double request_timeout_s;
    int64_t best_of;
    int64_t top_k;

    double machine_cost_per_h;
    char *file_prefix;
    char *extra_dimensions; /* a JSON object, empty, or NULL */
    char *bucket;
    char *bucket_folder;

    int64_t prometheus_port;
    char *prometheus_host;
    char *bucket_endpoint;
    char *monitoring_endpoint;

    bool trusts_remote_code;
    bool uses_dummy_text;
    bool streams;
    bool searches_beams;
    bool saves_json;
    bool aggregates;
    bool scrapes;
};

extern const struct command gke_syntax;

static inline bool gke_streams(const struct gke_arguments *arguments)
{
    return arguments->streams && gke_backends[arguments->backend].streams;
}

static inline bool gke_scrapes(const struct gke_arguments *arguments)
{
    return arguments->scrapes && gke_backends[arguments->backend].metric_count > 0;
}

static inline bool gke_uploads(const struct gke_arguments *arguments)
{
    return arguments->bucket && arguments->saves_json;
}

/* --additional-metadata-metrics-to-save, which may be empty. The caller owns it. NULL if it is not
 * JSON, or memory runs out. */
json_t *gke_extra_dimensions(const struct gke_arguments *arguments);

#endif
