#ifndef VLLM_TALLY_H
#define VLLM_TALLY_H

#include "cli/compat/sample_set.h"
#include "cli/compat/vllm/values.h"
#include "common/request_entry.h"

/* Every request of a run, timed as vLLM times it. */

struct vllm_request {
    int64_t index;
    bool is_ok;
    int64_t input_tokens;
    int64_t output_tokens;
    double due_s; /* these two since the start of the run */
    double sent_s;
    double ttft_s;
    double latency_s;
    size_t first_event; /* in the tally's `events_s` */
    size_t event_count;
    size_t text_at; /* in its `texts`, where the error follows the text */
    size_t text_size;
    size_t error_size;
};

/* All zero but for the first two is empty. */
struct vllm_tally {
    bool chats;
    bool is_paced; /* if not, all requests arrive at the start */
    struct vllm_request *requests;
    size_t count;
    size_t capacity;
    double *events_s; /* each since its request was sent */
    size_t event_count;
    size_t event_capacity;
    struct buffer texts; /* untrusted */
    double duration_s;
    bool failed; /* memory ran out */
};

void vllm_tally_free(struct vllm_tally *tally);
void vllm_tally_add(struct vllm_tally *tally, const struct request_entry *entry);

/* Into the order of the schedule. */
void vllm_tally_sort(struct vllm_tally *tally);

struct span vllm_tally_text(const struct vllm_tally *tally, const struct vllm_request *request);
struct span vllm_tally_error(const struct vllm_tally *tally, const struct vllm_request *request);

/* Between an event other than its first, and the one before. */
double vllm_tally_gap_s(const struct vllm_tally *tally, const struct vllm_request *request,
                        size_t event);

/* The wait between its arrival and its sending. */
double vllm_queue_time_s(const struct vllm_request *request);

/* These three go by the requests that succeeded. */

void vllm_tally_gather_ms(const struct vllm_tally *tally, enum vllm_metric metric,
                          struct sample_set *samples);

int64_t vllm_tally_count_good(const struct vllm_tally *tally, const struct vllm_goodput *goodput);

struct vllm_peaks {
    double tokens_per_s; /* in whole seconds from the first sending */
    int64_t requests;    /* at one instant */
};

/* False if memory runs out. */
bool vllm_tally_find_peaks(const struct vllm_tally *tally, struct vllm_peaks *peaks);

#endif
