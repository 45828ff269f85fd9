#ifndef REQUEST_ENTRY_H
#define REQUEST_ENTRY_H

#include "common/base/buffer.h"
#include "common/base/span.h"
#include "common/request_details.h"

/* One request's own figures, for --requests and --record-requests. The names are a promise. */

enum entry_text {
    ENTRY_OUTCOME,
    ENTRY_MODEL,
    ENTRY_USER_CLASS,
    ENTRY_NAME,
    ENTRY_ERROR_KIND,
    ENTRY_ERROR,
    ENTRY_TEXT_COUNT,
};

enum entry_number {
    ENTRY_INDEX,
    ENTRY_TURN,
    ENTRY_STATUS,
    ENTRY_DUE_S,
    ENTRY_SENT_S,
    ENTRY_ENDED_S,
    ENTRY_CONNECT_MS,
    ENTRY_TTFT_MS,
    ENTRY_FIRST_ANSWER_MS,
    ENTRY_TPOT_MS,
    ENTRY_MEAN_ITL_MS,
    ENTRY_MAX_ITL_MS,
    ENTRY_E2E_MS,
    ENTRY_INPUT_TOKENS,
    ENTRY_OUTPUT_TOKENS,
    ENTRY_REASONING_TOKENS,
    ENTRY_CACHED_TOKENS,
    ENTRY_RESPONSE_BYTES,
    ENTRY_INPUT_ESTIMATED, /* flags from here on: 0 or 1 */
    ENTRY_OUTPUT_ESTIMATED,
    ENTRY_GOOD,
    ENTRY_NUMBER_COUNT,
};

struct request_entry {
    struct span texts[ENTRY_TEXT_COUNT]; /* borrowed and untrusted; empty if absent */
    double numbers[ENTRY_NUMBER_COUNT];  /* NaN if absent */
    bool has_details;                    /* if the plan lists them */
    struct request_details details;      /* borrowed */
};

struct request_entry request_entry_blank(void);

const char *request_entry_text_name(enum entry_text text);
const char *request_entry_number_name(enum entry_number number);

/* Appends it in the form in which reports carry a run of them. */
void request_entry_pack(const struct request_entry *entry, struct buffer *out);

/* Takes the first off such a run, and borrows from it. False at its end, or if it is malformed. */
bool request_entry_unpack(struct span *packed, struct request_entry *entry);

#endif
