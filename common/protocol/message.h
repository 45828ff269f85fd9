#ifndef MESSAGE_H
#define MESSAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/span.h"
#include "common/plan.h"
#include "common/share.h"

/* What crosses the link. Heartbeats and orders each state everything anew, so any may be lost or
 * repeated. What must arrive exactly once goes as a parcel, in the chunks of a channel. */

/* Every message begins with it. Raise it with any change to a message or a parcel. */
#define PROTOCOL_VERSION 2

#define HEARTBEAT_PERIOD_NS (250 * NS_PER_MS)
#define WORKER_NAME_CAPACITY 96
#define ORDERS_MAX_SHARES 32
#define NO_CEILING PLAN_MAX_USERS

enum message_type {
    MESSAGE_HEARTBEAT,
    MESSAGE_ORDERS,
    MESSAGE_CHUNK,
    /* The master's answer to a worker of another run or version, or to one too many. */
    MESSAGE_REFUSAL,
};

struct index_range {
    int64_t first;
    int64_t count;
};

/* Repeated unchanged until the grant with its number comes. */
struct index_ask {
    int64_t number;
    int64_t needed; /* by users that wait */
    int64_t spare;  /* welcome on top */
    struct index_range returned;
};

struct index_grant {
    int64_t number;
    struct index_range range;
};

struct heartbeat {
    char name[WORKER_NAME_CAPACITY];
    int64_t processes;     /* of its `throng worker` command */
    int64_t served_run_id; /* a run that it is done with, and must not join again */
    int64_t sent_ns;       /* on the worker's clock */
    int64_t shares_known;
    int64_t claimed_users; /* the most that it may have at work now */
    struct index_ask ask;
    int64_t grants_seen;
    bool out_of_work; /* it has nothing left to send, unless it is given more */
    bool has_backlog; /* slots that wait for its part of the cap */
    bool leaving;
};

/* What comes after a run, on the same link. */
enum sequel {
    SEQUEL_NONE,
    SEQUEL_FOLLOWS,    /* or may; the worker asks again */
    SEQUEL_CALLED_OFF, /* the answer when none does */
};

struct orders {
    int64_t echo_ns;   /* the `sent_ns` of the latest heartbeat */
    int64_t master_ns; /* when these were written, on the master's clock */
    int64_t start_ns;  /* on the master's clock; NEVER_NS until it is set */
    /* These three count from the start. */
    int64_t lease_until_ns;
    int64_t stop_ns;   /* no task starts after it */
    int64_t cutoff_ns; /* what is in flight then is cut off */
    int64_t first_share;
    int64_t share_count;
    struct share shares[ORDERS_MAX_SHARES];
    int64_t user_ceiling; /* below its share while others still finish the rest */
    struct index_grant grant;
    bool indexes_scarce; /* keep none in stock */
    bool dismissed;
    int64_t sequel;
};

struct chunk {
    int64_t acknowledged; /* bytes received in the other direction */
    int64_t offset;
    struct span bytes;
};

struct message {
    int64_t version; /* set by message_read */
    int64_t type;
    int64_t run_id; /* 0 from a worker that has no run yet */
    union {
        struct heartbeat heartbeat;
        struct orders orders;
        struct chunk chunk;
    };
};

enum message_status {
    MESSAGE_VALID,
    MESSAGE_MALFORMED,
    MESSAGE_OTHER_VERSION,
};

/* Replaces what `out` holds. False if memory runs out. */
bool message_write(struct message *message, struct buffer *out);

/* A chunk borrows from `bytes`. */
enum message_status message_read(struct span bytes, struct message *message);

#endif
