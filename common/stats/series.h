#ifndef SERIES_H
#define SERIES_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/span.h"
#include "common/base/text.h"

/* What a metric event belongs to: a name, its labels and a kind. Built-in and custom series differ
 * only in that the built-in ones have fixed numbers. */

enum series_kind {
    SERIES_HISTOGRAM,
    SERIES_COUNTER,
    /* Recorded as changes, so that the sum over workers and time is the level. */
    SERIES_GAUGE,
    /* A counter of failures, named for their kind and labelled with their message. */
    SERIES_ERROR,
};

enum series_label {
    LABEL_MODEL,
    LABEL_TURN,
    LABEL_USER, /* these two in a script: its class of user, and what it calls the request */
    LABEL_NAME,
    LABEL_MESSAGE,
    LABEL_COUNT,
};

/* As records and thresholds spell it; NULL past the last. */
const char *series_label_name(size_t label);

/* Unless noted, an event is keyed by the interval in which its request was sent. */
#define BUILT_IN_SERIES(SERIES)                                                                    \
    SERIES(TTFT_MS, HISTOGRAM, "ttft_ms")                                                          \
    SERIES(ITL_MS, HISTOGRAM, "itl_ms")                                                            \
    SERIES(TPOT_MS, HISTOGRAM, "tpot_ms")                                                          \
    SERIES(E2E_MS, HISTOGRAM, "e2e_ms")                                                            \
    SERIES(TTFT_FROM_DUE_MS, HISTOGRAM, "ttft_from_due_ms")                                        \
    SERIES(E2E_FROM_DUE_MS, HISTOGRAM, "e2e_from_due_ms")                                          \
    SERIES(FIRST_ANSWER_MS, HISTOGRAM, "first_answer_token_ms")                                    \
    SERIES(LATENCY_PER_TOKEN_MS, HISTOGRAM, "latency_per_token_ms")                                \
    SERIES(LATENCY_PER_CHAR_MS, HISTOGRAM, "latency_per_char_ms")                                  \
    SERIES(USER_TOKENS_PER_S, HISTOGRAM, "tokens_per_s_per_user")                                  \
    SERIES(INPUT_TOKENS, HISTOGRAM, "input_tokens")                                                \
    SERIES(OUTPUT_TOKENS, HISTOGRAM, "output_tokens")                                              \
    SERIES(REASONING_TOKENS, HISTOGRAM, "reasoning_tokens")                                        \
    SERIES(CACHED_TOKENS, HISTOGRAM, "cached_tokens")                                              \
    SERIES(CONNECT_MS, HISTOGRAM, "connect_ms")                                                    \
    SERIES(SEND_LAG_MS, HISTOGRAM, "send_lag_ms")                                                  \
    SERIES(READ_LAG_MS, HISTOGRAM, "read_lag_ms")                                                  \
    SERIES(CUT_OFF_AGE_MS, HISTOGRAM, "cut_off_age_ms")                                            \
    SERIES(RESPONSE_BYTES, HISTOGRAM, "response_bytes") /* of plain requests */                    \
    SERIES(TASK_MS, HISTOGRAM, "task_ms") /* scripted, by their start; as the next four */         \
    SERIES(SCRIPT_TASKS, COUNTER, "script_tasks")                                                  \
    SERIES(FAILED_TASKS, COUNTER, "failed_tasks")                                                  \
    SERIES(SCRIPT_ERRORS, COUNTER, "script_errors")                                                \
    SERIES(SCRIPT_PROMPTS, COUNTER, "script_prompts") /* taken from the dataset */                 \
    SERIES(SENT, COUNTER, "sent")                                                                  \
    SERIES(OK, COUNTER, "ok")                                                                      \
    SERIES(FAILED, COUNTER, "failed")                                                              \
    SERIES(CUT_OFF, COUNTER, "cut_off")                                                            \
    SERIES(CUT_OFF_SILENT, COUNTER, "cut_off_silent") /* before any output */                      \
    SERIES(GOOD, COUNTER, "good_requests")            /* ok, and within --goodput */               \
    SERIES(RESENT, COUNTER, "resent")                                                              \
    SERIES(LATER_TURNS, COUNTER, "later_turns") /* sent, and no task of their own */               \
    SERIES(SKIPPED_TURNS, COUNTER, "skipped_turns")                                                \
    SERIES(INPUT_PLANNED, COUNTER, "input_tokens_planned") /* of ok requests */                    \
    SERIES(HELD_BY_CAP, COUNTER, "held_by_cap")                                                    \
    SERIES(LATE_SENDS, COUNTER, "late_sends")                                                      \
    SERIES(LATE_READS, COUNTER, "late_reads")                                                      \
    SERIES(CLIENT_ERRORS, COUNTER, "client_errors")                                                \
    SERIES(JUDGED_REPLIES, COUNTER, "judged_replies") /* known to be short or not */               \
    SERIES(SHORT_REPLIES, COUNTER, "short_replies")                                                \
    SERIES(LONG_REPLIES, COUNTER, "long_replies")                                                  \
    SERIES(UNTIMED_REPLIES, COUNTER, "untimed_replies")   /* streams without a first token */      \
    SERIES(INPUT_ESTIMATED, COUNTER, "input_estimated")   /* ok replies without a count */         \
    SERIES(OUTPUT_ESTIMATED, COUNTER, "output_estimated") /* the same */                           \
    SERIES(REASONING_ESTIMATED, COUNTER, "reasoning_estimated") /* the same */                     \
    SERIES(COMPLETED, COUNTER, "completed")                     /* by arrival, as all below */     \
    SERIES(INPUT_TOTAL, COUNTER, "input_tokens_total")                                             \
    SERIES(OUTPUT_TOTAL, COUNTER, "output_tokens_total")                                           \
    SERIES(AUDIO_TOTAL_S, COUNTER, "audio_s_total")                                                \
    SERIES(REQUESTS_SERVED, COUNTER, "requests_served")  /* in parts, as their output came */      \
    SERIES(INPUT_SERVED, COUNTER, "input_tokens_served") /* the same */                            \
    SERIES(AUDIO_SERVED_S, COUNTER, "audio_s_served")    /* the same */                            \
    SERIES(INPUTS_LACKING, COUNTER, "inputs_lacking")    /* from a batch that was not full */      \
    SERIES(GOOD_SERVED, COUNTER, "good_requests_served") /* the same */                            \
    SERIES(OUTPUT_EVENTS, COUNTER, "output_events")                                                \
    SERIES(STALLED_MS, COUNTER, "stalled_ms")                                                      \
    SERIES(UNLEASED_MS, COUNTER, "unleased_ms")                                                    \
    SERIES(ABANDONED_TASKS, COUNTER, "abandoned_tasks") /* by a worker that left */                \
    SERIES(CAP_WAITS, COUNTER, "cap_waits")             /* times that a slot found the cap full */ \
    SERIES(USERS, GAUGE, "users")

#define SERIES_DECLARE_ID(id, kind, name) SERIES_##id,
enum built_in_series {
    BUILT_IN_SERIES(SERIES_DECLARE_ID) SERIES_BUILT_IN_COUNT,
};

/* A send or read that the generator delayed by more than this counts against its verdict. */
#define SERIES_LATE_MS 20

/* Enough for every built-in series and kind of error under every label. */
#define SERIES_MAX_COUNT 60000
/* Later turns of a conversation count under this one. */
#define SERIES_LAST_TURN 32
#define SERIES_MAX_TEXT_BYTES 240
/* For each kind of error; further messages are counted together. */
#define SERIES_MAX_MESSAGES 16
#define SERIES_MAX_MESSAGES_PER_LABEL 4
/* Further request names, and further custom metrics, are counted together under these. */
#define SERIES_MAX_NAMES 100
#define SERIES_OTHER_NAMES "(other names)"
#define SERIES_MAX_CUSTOM 200
#define SERIES_OTHER_CUSTOM "(other metrics)"
/* The kind of error that is a script's own, and no failure of a request. */
#define SERIES_SCRIPT_ERROR "script"

struct series_key {
    enum series_kind kind;
    struct span name;
    struct span labels[LABEL_COUNT]; /* empty if absent */
};

/* Gives each series a number, which holds only within one process. */
struct catalog;

/* Has the built-in series. NULL if memory runs out. */
struct catalog *catalog_new(void);
void catalog_destroy(struct catalog **catalog);

/* Finds or adds a series. Its texts are sanitized and cut to SERIES_MAX_TEXT_BYTES.
 * False if the catalog is full or memory runs out. */
bool catalog_intern(struct catalog *catalog, const struct series_key *key, size_t *series);

/* Only finds, and only by texts that are clean already. */
bool catalog_find(const struct catalog *catalog, const struct series_key *key, size_t *series);

/* Whether it is one that a script made up. */
bool catalog_is_custom(const struct catalog *catalog, size_t series);

/* The values of a label, in the order in which they first came. */
const struct text_list *catalog_labels(const struct catalog *catalog, enum series_label label);

size_t catalog_count(const struct catalog *catalog);

/* Its texts also end in a NUL, and live as long as the catalog. */
const struct series_key *catalog_key(const struct catalog *catalog, size_t series);

#endif
