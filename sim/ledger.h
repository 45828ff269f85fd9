#ifndef LEDGER_H
#define LEDGER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/stats/histogram.h"
#include "common/stats/moments.h"
#include "sim/api/request_body.h"

enum ledger_outcome {
    LEDGER_COMPLETED,
    LEDGER_REFUSED,
    LEDGER_FAULTED,
    LEDGER_ABANDONED,
    LEDGER_OUTCOME_COUNT,
};

/* The simulator's own record, against which a client's numbers can be checked. All zero is an
 * empty one with no log. Requests are the sum of the outcomes and of those in flight. */
struct ledger {
    int64_t outcomes[LEDGER_OUTCOME_COUNT];
    int64_t in_flight;
    int64_t peak_in_flight;
    int64_t connections;
    int64_t open_connections;
    int64_t prompt_tokens;
    int64_t cached_tokens;
    int64_t output_tokens;
    int64_t token_events;
    int64_t cache_resets;
    struct moments ttft_ms;
    struct histogram *itl_ms; /* NULL until the first gap */
    int64_t profile_starts;
    int64_t profile_stops;
    int64_t profiled_requests;
    bool is_profiling;

    FILE *log;
    bool logs_bodies;
    const char *log_path; /* borrowed */
    int log_errno;        /* of the first write that failed */
    struct buffer log_line;
};

bool ledger_open_log(struct ledger *ledger, const char *path, struct error *error);

/* False if any of the log was lost. */
bool ledger_close(struct ledger *ledger, struct error *error);

struct ledger_entry {
    int64_t arrival_ns;
    struct span path;
    struct span model;      /* as the request named it, or empty */
    struct span request_id; /* or empty */
    struct span bytes;
    bool is_json;
    struct span first_word;
    const struct request_body *body;
};

void ledger_log_request(struct ledger *ledger, const struct ledger_entry *entry);

/* A request enters flight, and leaves it. */
void ledger_begin(struct ledger *ledger, int64_t prompt_tokens, int64_t cached_tokens);
void ledger_end(struct ledger *ledger, enum ledger_outcome outcome);

/* Between two token events of a stream. Left out, also of the count, if memory runs out. */
void ledger_add_gap(struct ledger *ledger, int64_t gap_ns);

/* Appends the totals as JSON, and brings the log on disk up to them. */
void ledger_report(struct ledger *ledger, int64_t now_ns, struct buffer *out);

#endif
