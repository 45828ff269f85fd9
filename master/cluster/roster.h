#ifndef ROSTER_H
#define ROSTER_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/cpu_quota.h"
#include "common/protocol/channel.h"
#include "common/protocol/message.h"
#include "common/share.h"
#include "common/stats/moments.h"
#include "master/cluster/index_pool.h"

/* Every worker that has joined, in that order. Nobody is removed: one that falls silent may yet
 * come back with its reports. */

enum member_state {
    MEMBER_PREPARING,
    MEMBER_READY,
    MEMBER_RUNNING,
    MEMBER_FINISHED, /* its final report is in */
    MEMBER_GONE,     /* it failed, left before it had a part, or its process ended */
};

enum member_contact {
    CONTACT_GOOD,
    CONTACT_SILENT,    /* long enough to give its share to others */
    CONTACT_TIMED_OUT, /* long enough to stop waiting for it */
};

/* From its reports. Instants count from the start of the run. */
struct member_record {
    int64_t reports;
    int64_t through_ns;
    int64_t warm_ns;
    int64_t sent;
    int64_t ok;
    int64_t failed;
    struct moments ttft_ms;
    struct moments e2e_ms;
    struct moments send_lag_ms;
    struct moments read_lag_ms;
    int64_t peak_in_flight;
    double cpu_percent;
    double cpu_wait_percent;
    int64_t clock_uncertainty_ns; /* the worst */
};

struct member {
    struct buffer peer;
    enum member_state state;
    enum member_contact contact;
    int64_t heard_ns;
    struct heartbeat heartbeat; /* the latest */
    struct channel channel;
    bool is_on_errand;
    bool has_part; /* in its latest share */
    struct share_list shares;
    int64_t lease_until_ns;
    int64_t user_ceiling;
    struct cpu_quota quota;
    struct index_account indexes;
    struct member_record record;
};

/* All zero is empty. */
struct roster {
    struct member **members;
    size_t count;
    size_t capacity;
};

void roster_free(struct roster *roster);

/* NULL if there is none. */
struct member *roster_find(const struct roster *roster, struct span peer);
struct member *roster_find_by_name(const struct roster *roster, const char *name);

/* NULL if the roster is full or memory runs out. */
struct member *roster_add(struct roster *roster, struct span peer);

/* Members in a state that are in good contact and not leaving. */
int64_t roster_count_available(const struct roster *roster, enum member_state state);
bool member_is_available(const struct member *member, enum member_state state);

/* How many `throng worker` commands those add up to. One counts once all its processes do. */
int64_t roster_count_hosts(const struct roster *roster, enum member_state from,
                           enum member_state to);

/* It was given the start, so the result is not whole without its final report. */
bool member_took_part(const struct member *member);

/* Its part of `users` in the latest share in which it had a part. */
int64_t member_users(const struct member *member, int64_t users);

#endif
