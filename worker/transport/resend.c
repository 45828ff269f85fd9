#include "worker/transport/resend.h"

#include <errno.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "worker/transport/tcp_facts.h"

/* Both on top of two round trips. */
#define RACE_NS NS_PER_S
#define AT_ONCE_NS (50 * NS_PER_MS) /* about a delayed acknowledgement */

/* The longest close_notify, and shorter than any encrypted request. */
#define TLS_GOODBYE_BYTES 85

int64_t resend_goodbye_age_ns(int fd)
{
    struct tcp_facts facts;
    int unread_bytes = 0;
    bool has_goodbye = ioctl(fd, SIOCINQ, &unread_bytes) == 0 && unread_bytes > 0 &&
                       unread_bytes <= TLS_GOODBYE_BYTES && tcp_facts_read(fd, &facts);
    return has_goodbye ? facts.since_last_data_ns : 0;
}

static bool examine(int fd, int64_t after_ns, bool tls, struct connection_end *end)
{
    struct tcp_facts facts;
    int unacknowledged_bytes = 0;
    int pending_error = 0;
    socklen_t size = sizeof pending_error;
    if (!tcp_facts_read(fd, &facts) || ioctl(fd, SIOCOUTQ, &unacknowledged_bytes) != 0 ||
        (facts.closed && getsockopt(fd, SOL_SOCKET, SO_ERROR, &pending_error, &size) != 0)) {
        return false;
    }
    *end = (struct connection_end){
        .after_ns = after_ns,
        .round_trip_ns = facts.round_trip_ns,
        .shortest_round_trip_ns = facts.shortest_round_trip_ns,
        .unacknowledged_bytes = unacknowledged_bytes,
        .reset = facts.closed,
        .closed_before_reset = pending_error == EPIPE, /* a bare reset gives ECONNRESET */
        .tls = tls,
    };
    return true;
}

enum resend_verdict resend_judge(const struct connection_end *end)
{
    int64_t beyond_network_ns = end->after_ns - 2 * end->round_trip_ns;
    if (beyond_network_ns > RACE_NS) {
        return RESEND_NO;
    }
    bool crossed_in_flight = end->after_ns < end->shortest_round_trip_ns;
    if (crossed_in_flight || end->unacknowledged_bytes > (end->tls ? TLS_GOODBYE_BYTES : 0)) {
        return RESEND_YES;
    }
    if (end->unacknowledged_bytes > 0) {
        return RESEND_NO; /* Our own goodbye draws a reset, which so proves nothing. */
    }
    /* Closing a socket with unread bytes sends a reset. So does aborting it on purpose, but not
     * after an orderly close, and seldom at once. */
    if (end->reset) {
        return end->closed_before_reset || beyond_network_ns < AT_ONCE_NS ? RESEND_YES : RESEND_NO;
    }
    /* The server may be between its shutdown() and its close(). */
    return end->tls ? RESEND_NO : RESEND_IF_RESET;
}

enum resend_verdict resend_decide(int fd, int64_t after_ns, bool tls)
{
    struct connection_end end;
    return examine(fd, after_ns, tls, &end) ? resend_judge(&end) : RESEND_NO;
}
