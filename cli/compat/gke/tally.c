#include "cli/compat/gke/tally.h"

#include <math.h>

#include "common/base/util.h"
#include "worker/reply/failure.h"

#define S_PER_H 3600
#define COSTED_TOKENS 1000

void gke_tally_free(struct gke_tally *tally)
{
    for (size_t i = 0; i < GKE_SET_COUNT; i++) {
        sample_set_free(&tally->sets[i]);
    }
}

void gke_tally_attempt(struct gke_tally *tally, double sent_s, double end_s)
{
    tally->first_sent_s = tally->attempted > 0 ? fmin(tally->first_sent_s, sent_s) : sent_s;
    tally->last_end_s = tally->attempted > 0 ? fmax(tally->last_end_s, end_s) : end_s;
    tally->attempted++;
}

void gke_tally_succeed(struct gke_tally *tally, const struct gke_sample *sample)
{
    double latency_ms = 1000 * sample->latency_s;
    const double values[GKE_SET_COUNT] = {
        [GKE_PER_TOKEN_S] = sample->latency_s / (sample->input_tokens + sample->output_tokens),
        [GKE_TTFT_S] = sample->ttft_s,
        [GKE_LATENCY_MS] = latency_ms,
        [GKE_PER_OUTPUT_TOKEN_MS] = latency_ms / sample->output_tokens,
        [GKE_INPUT_TOKENS] = sample->input_tokens,
        [GKE_OUTPUT_TOKENS] = sample->output_tokens,
    };
    for (size_t i = 0; i < GKE_SET_COUNT; i++) {
        if (isfinite(values[i])) {
            sample_set_add(&tally->sets[i], values[i]);
        }
    }
}

bool gke_tally_is_whole(const struct gke_tally *tally)
{
    bool is_whole = true;
    for (size_t i = 0; i < GKE_SET_COUNT; i++) {
        is_whole &= !tally->sets[i].failed;
    }
    return is_whole;
}

int64_t gke_tally_succeeded(const struct gke_tally *tally)
{
    return tally->sets[GKE_LATENCY_MS].moments.count;
}

double gke_tally_duration_s(const struct gke_tally *tally)
{
    return tally->last_end_s - tally->first_sent_s;
}

double gke_tally_sum(const struct gke_tally *tally, enum gke_set set)
{
    return tally->sets[set].moments.sum;
}

double gke_tally_per_s(const struct gke_tally *tally, double amount)
{
    return gke_tally_duration_s(tally) > 0 ? amount / gke_tally_duration_s(tally) : 0;
}

double gke_tally_cost(const struct gke_tally *tally, double machine_cost_per_h)
{
    double tokens_per_h = S_PER_H * gke_tally_per_s(tally, gke_tally_sum(tally, GKE_OUTPUT_TOKENS));
    return machine_cost_per_h > 0 && tokens_per_h > 0
               ? machine_cost_per_h * COSTED_TOKENS / tokens_per_h
               : NAN;
}

enum gke_error gke_error_of(struct span kind)
{
    static const struct {
        enum failure_kind failure;
        enum gke_error error;
    } classes[] = {
        {FAILURE_CONNECT, GKE_CONNECTOR_ERROR},
        {FAILURE_DNS, GKE_CONNECTOR_ERROR},
        {FAILURE_TLS, GKE_CONNECTOR_ERROR},
        {FAILURE_TIMEOUT, GKE_TIMEOUT_ERROR},
        {FAILURE_BAD_RESPONSE, GKE_CONTENT_TYPE_ERROR},
        {FAILURE_CLIENT_LIMIT, GKE_OS_ERROR},
        {FAILURE_CONNECTION_LOST, GKE_DISCONNECTED_ERROR},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (span_is(kind, failure_name(classes[i].failure))) {
            return classes[i].error;
        }
    }
    return GKE_UNKNOWN_ERROR;
}

const char *gke_error_name(enum gke_error error)
{
    static const char *const names[GKE_ERROR_COUNT] = {
        "ClientConnectorError",    "TimeoutError",  "ContentTypeError", "ClientOSError",
        "ServerDisconnectedError", "unknown_error",
    };
    return names[error];
}
