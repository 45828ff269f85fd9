#ifndef REQUEST_DETAILS_H
#define REQUEST_DETAILS_H

#include "common/protocol/wire.h"

/* What a report needs of a request to apply formulas of its own. It reaches the master's audience,
 * and no file. Times count from sending, and are NEVER_NS for what did not happen. */
struct request_details {
    int64_t user;    /* unique within its worker */
    int64_t head_ns; /* until the response's headers were in */
    int64_t first_event_ns;
    int64_t end_ns;               /* of the body, or of the attempt */
    int64_t planned_input_tokens; /* 0 if only the server can tell */
    int64_t asked_output_tokens;  /* of each choice */
    int64_t listed_tokens;        /* in logprobs or ids; 0 unless every token came so */
    int64_t characters;           /* of all output */
    struct span events;           /* if the plan lists them; read them with reply_marks_next */
    struct span text;             /* likewise: the answers of all choices. Untrusted */
};

void request_details_wire(struct wire *wire, struct request_details *details);

/* One event of a reply; the end mark of a stream is none. */
struct reply_mark {
    int64_t after_ns; /* since sending */
    bool has_choices;
    bool has_output;  /* it is a token event */
    bool has_content; /* of a chat, and no role: so does a token that has no text */
};

/* Here `after_ns` counts from the event before, and is 0 for the first. */
void reply_marks_add(struct buffer *events, struct reply_mark mark);

struct reply_marks {
    struct span rest;
    int64_t after_ns;
};

struct reply_marks reply_marks_of(const struct request_details *details);
bool reply_marks_next(struct reply_marks *marks, struct reply_mark *mark);

#endif
