#ifndef LOCUST_OUTCOME_H
#define LOCUST_OUTCOME_H

#include "common/plan.h"
#include "common/request_entry.h"

/* A finished request, as the script sees it. */
struct locust_outcome {
    double end_s; /* since the start of the run */
    double head_ms;
    double first_token_ms;
    double total_ms;
    double characters;
    double tokens; /* these two are 0 if nobody counted them */
    double prompt_tokens;
    double body_bytes; /* 0 for a stream, which states no length */
    bool is_streamed;
    bool is_garbled; /* it failed although the server had accepted it */
    char *user;      /* these three are owned; this one is unique in the run */
    char *error;     /* NULL for a success */
    char *lines;     /* what is printed for it; untrusted */
};

/* What a plan says of every request. */
struct locust_terms {
    int64_t choices;
    int64_t special_tokens; /* in a planned prompt length */
    bool has_tokenizer;
    bool is_streamed;
    bool is_paced;
    bool shows_text;
};

struct locust_terms locust_terms_of(const struct plan *plan);

/* For a request that succeeded or failed. False, with nothing to free, if memory runs out. */
bool locust_outcome_of(const struct locust_terms *terms, const char *worker,
                       const struct request_entry *entry, struct locust_outcome *outcome);

void locust_outcome_free(struct locust_outcome *outcome);

/* Outcomes that wait until all that ended before them are known. All zero is empty. */
struct locust_queue {
    struct locust_outcome *items;
    size_t first;
    size_t end;
    size_t capacity;
    bool is_sorted;
};

/* Takes the outcome, also if memory runs out and it gives false. */
bool locust_queue_add(struct locust_queue *queue, struct locust_outcome outcome);

/* Hands over the earliest, if it ended before `until_s`. */
bool locust_queue_take(struct locust_queue *queue, double until_s, struct locust_outcome *outcome);

void locust_queue_free(struct locust_queue *queue);

#endif
