#ifndef GKE_TALLY_H
#define GKE_TALLY_H

#include "cli/compat/sample_set.h"
#include "common/base/span.h"

/* The original's figures of one model, or of all. No I/O. */

/* A request that succeeded. */
struct gke_sample {
    double input_tokens;
    double output_tokens;
    double latency_s;
    double ttft_s; /* NaN without streaming */
};

/* In the order of the JSON file. */
enum gke_set {
    GKE_PER_TOKEN_S,
    GKE_TTFT_S,
    GKE_LATENCY_MS,
    GKE_PER_OUTPUT_TOKEN_MS,
    GKE_INPUT_TOKENS,
    GKE_OUTPUT_TOKENS,
    GKE_SET_COUNT,
};

enum gke_error {
    GKE_CONNECTOR_ERROR,
    GKE_TIMEOUT_ERROR,
    GKE_CONTENT_TYPE_ERROR,
    GKE_OS_ERROR,
    GKE_DISCONNECTED_ERROR,
    GKE_UNKNOWN_ERROR,
    GKE_ERROR_COUNT,
};

/* All zero is empty. */
struct gke_tally {
    int64_t attempted;
    double first_sent_s; /* these two since the start of the run */
    double last_end_s;
    int64_t errors[GKE_ERROR_COUNT];
    struct sample_set sets[GKE_SET_COUNT];
};

void gke_tally_free(struct gke_tally *tally);

/* Every request, whatever became of it. */
void gke_tally_attempt(struct gke_tally *tally, double sent_s, double end_s);
void gke_tally_succeed(struct gke_tally *tally, const struct gke_sample *sample);

/* False if memory ran out. */
bool gke_tally_is_whole(const struct gke_tally *tally);

int64_t gke_tally_succeeded(const struct gke_tally *tally);
double gke_tally_duration_s(const struct gke_tally *tally);
double gke_tally_sum(const struct gke_tally *tally, enum gke_set set);

/* 0 if no time has passed. */
double gke_tally_per_s(const struct gke_tally *tally, double amount);

/* Of 1,000 output tokens. NaN if there is no price, or no output. */
double gke_tally_cost(const struct gke_tally *tally, double machine_cost_per_h);

/* The class of Python's aiohttp that is nearest to one of our kinds of failure. */
enum gke_error gke_error_of(struct span kind);
const char *gke_error_name(enum gke_error error);

#endif
