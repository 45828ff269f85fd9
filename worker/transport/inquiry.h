#ifndef INQUIRY_H
#define INQUIRY_H

#include "common/base/buffer.h"
#include "common/base/loop.h"
#include "worker/transport/transport.h"

/* A request that is no part of the load, and whose answer is gathered whole. Lives in its owner.
 * All zero is one that has not begun. */
struct inquiry;

/* All but the URL is borrowed until the end. */
struct inquiry_terms {
    struct loop *loop;
    struct transport *transport;
    char *url;                   /* is taken; NULL fails for lack of memory */
    struct http_request request; /* without its URL */
    int64_t deadline_ns;
    const char *late_cause; /* of TRANSFER_BROKEN, if that passes */

    /* Once, and never from inside start. May start the inquiry again, or free it. */
    void (*on_end)(struct inquiry *inquiry, enum transfer_end end, const char *cause);
};

#define INQUIRY_MAX_ANSWER_BYTES (64 * 1024 * 1024)

struct inquiry {
    /* From on_end until the next start. */
    int status; /* 0 if none came, or the deadline passed */
    struct buffer answer;

    struct inquiry_terms terms;
    struct transfer transfer;
    struct timer deadline;
    bool is_sent;
};

void inquiry_start(struct inquiry *inquiry, const struct inquiry_terms *terms);

/* Also ends it, without a call. Harmless at any time. */
void inquiry_free(struct inquiry *inquiry);

#endif
