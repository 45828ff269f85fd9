#ifndef RESEND_H
#define RESEND_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/clock.h"

/* A reused connection ended with no reply. If the server closed it as idle just as the request
 * left, that is no failure and the request may go again. If the server took the request and then
 * dropped it, sending it again would double the load and hide a failure. */

enum resend_verdict {
    RESEND_NO,
    RESEND_YES,
    RESEND_IF_RESET, /* wait up to RESEND_WAIT_NS for the sign that the request lay unread */
};

#define RESEND_WAIT_NS (100 * NS_PER_MS)

struct connection_end {
    int64_t after_ns; /* from sending until the end, or else until we noticed it */
    int64_t round_trip_ns;
    int64_t shortest_round_trip_ns;
    int64_t unacknowledged_bytes;
    bool reset;
    bool closed_before_reset;
    bool tls;
};

/* For a TLS connection that was reset, before it is read: how long the server's goodbye has lain
 * there, or 0. A busy worker would otherwise take a prompt reset for a late one. */
int64_t resend_goodbye_age_ns(int fd);

enum resend_verdict resend_judge(const struct connection_end *end);

/* The same by what the kernel knows. Call it just before closing `fd`. */
enum resend_verdict resend_decide(int fd, int64_t after_ns, bool tls);

#endif
