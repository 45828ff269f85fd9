#ifndef REQUEST_RECORD_H
#define REQUEST_RECORD_H

#include <stdbool.h>
#include <stdint.h>

#include "worker/reply/reply.h"
#include "worker/request/token_book.h"

/* Everything known about one request, and the metric events that follow from it. The definitions
 * in docs/metrics.md are implemented here. Reads no clock. */

struct request_intent {
    int64_t index;                         /* of its task; negative without one */
    int64_t turn;                          /* in a conversation, from 1; else 0 */
    int64_t user;                          /* unique in this worker */
    const struct credentials *credentials; /* borrowed; to be kept out of its text */
    const char *model;                     /* borrowed; NULL for a plain request */
    int64_t prompt_tokens;                 /* as planned; 0 if only the server can tell */
    int64_t lacking_inputs;                /* in a batch that is not full */
    /* A count of input tokens above this is one of something else; 0 if all are believed. */
    int64_t most_input_tokens;
    bool input_is_exact; /* as planned */
    bool is_later_turn;  /* or a script's; so it begins no task */
    bool length_is_free; /* the cap is no wish */
    double audio_s;      /* 0 if only the server can tell */
    int64_t due_ns;      /* NEVER_NS in closed loop */
    /* When the cap on requests in flight let it go, if that was after it was due. Only lateness
     * beyond this is the generator's fault. NEVER_NS if none is to be judged. */
    int64_t released_ns;
};

struct request_record {
    struct booking booking;
    struct request_intent intent;
    int64_t sent_ns;
    int64_t sent_interval;
    int64_t connect_ns; /* a duration; negative on a reused connection */
    int64_t head_ns;    /* if there is a status */
    int64_t landed_ns;
    struct listing *listing; /* only while its outcome is booked */
    int status;              /* HTTP's; 0 if none came */
    bool resent;
    struct reply reply;
    struct token_book tokens;
};

void request_record_init(struct request_record *record);
void request_record_free(struct request_record *record);

/* For a task that does not begin with its first request. The instants are those of an intent. */
void request_record_task_start(const struct booking *booking, int64_t due_ns, int64_t released_ns,
                               int64_t now_ns);

/* After reply_begin. */
void request_record_send(struct request_record *record, const struct booking *booking,
                         struct request_intent intent, int64_t sent_ns);
void request_record_read(struct request_record *record, int64_t lag_ns);

int64_t request_record_input_tokens(const struct request_record *record);
bool request_record_input_is_estimated(const struct request_record *record);

/* It is no longer in flight. Exactly one of the next three follows, at once or when its tokens have
 * been counted. */
void request_record_land(struct request_record *record, int64_t now_ns);
void request_record_succeed(struct request_record *record);
void request_record_fail(struct request_record *record, struct span message);
void request_record_cut_off(struct request_record *record, int64_t now_ns);

#endif
