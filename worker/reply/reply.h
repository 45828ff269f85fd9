#ifndef REPLY_H
#define REPLY_H

#include <stdbool.h>
#include <stdint.h>

#include "worker/framing/json_stream.h"
#include "worker/framing/sse.h"
#include "worker/framing/vector_filter.h"
#include "worker/reply/failure.h"
#include "worker/reply/output.h"

/* Reads the body of one response into its output and an outcome. Takes bytes and instants as
 * arguments and does no I/O. Zero it and set `output.on_tokens`; it is then reused for many
 * responses. */

enum reply_form {
    REPLY_UNKNOWN,
    REPLY_EVENTS,
    REPLY_OBJECTS,  /* a stream of JSON objects */
    REPLY_DOCUMENT, /* one JSON text, or the body of an error status */
};

#define REPLY_MAX_ACCEPTED_STATUSES 8

struct reply_terms {
    const struct api *api;
    enum work_kind work;
    bool asks_for_stream;
    bool asks_for_best; /* results of a rerank, not for all */
    bool keeps_body;    /* of a plain reply, or one with vectors */
    bool keeps_marks;
    int16_t accepted_statuses[REPLY_MAX_ACCEPTED_STATUSES]; /* in a plain one, beyond 399 */
    int64_t inputs;
    struct output_terms output;
};

struct reply {
    struct reply_terms terms;
    struct output output;

    /* Instants are NEVER_NS until they happen. */
    int64_t first_event_ns;
    int64_t finished_ns; /* when it was known to be whole */
    int64_t arrived_ns;  /* of the latest bytes; in the end, of the end of the body */

    enum failure_kind failure;
    struct buffer message; /* untrusted */

    enum reply_form form;
    bool stream_ended;
    int64_t events_left; /* before it counts as endless */
    int64_t bytes_left;
    struct sse sse;
    struct json_stream objects;
    struct vector_filter filter;
    struct buffer document;
    struct buffer body; /* as it came, if it is kept */
    int64_t body_bytes;
    struct buffer marks; /* if they are kept, as in request_details.h */
    int64_t last_mark_ns;
};

/* The terms that follow from a plan, but for the cap, its forcing and the prompt. */
struct reply_terms reply_terms_of(const struct provider *provider, const struct plan *plan);

void reply_begin(struct reply *reply, const struct reply_terms *terms);
void reply_release(struct reply *reply);

void reply_take_header(struct reply *reply, struct span name, struct span value);

/* False if the rest is not worth reading. */
bool reply_feed(struct reply *reply, int status, struct span bytes, int64_t arrived_ns);

/* The body arrived whole. */
void reply_end(struct reply *reply, int status, int64_t arrived_ns);

/* The body will not arrive whole. That is a failure unless the outcome was settled before. */
void reply_break(struct reply *reply, int status, enum failure_kind kind, const char *cause);

/* Fails one that has ended, unless it has failed already. */
void reply_reject(struct reply *reply, const char *reason);

/* True once no further bytes can change the outcome. */
bool reply_is_settled(const struct reply *reply);

#endif
