#include "worker/transport/receive_stamp.h"

#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "worker/transport/tcp_facts.h"

#define CLOCK_JITTER_NS (5 * NS_PER_US)
#define PEEK_BYTES (1 << 20)
#define SUSPICIOUS_LAG_NS (2 * NS_PER_MS)

void wall_offset_observe(struct wall_offset *offset, int64_t before_ns, int64_t wall_ns,
                         int64_t after_ns)
{
    int64_t least_ns = before_ns - wall_ns;
    int64_t most_ns = after_ns - wall_ns;
    if (offset->since_ns == 0 || least_ns > offset->most_ns + CLOCK_JITTER_NS ||
        most_ns < offset->least_ns - CLOCK_JITTER_NS) {
        *offset = (struct wall_offset){least_ns, most_ns, after_ns};
    } else if (most_ns - least_ns < offset->most_ns - offset->least_ns) {
        *offset = (struct wall_offset){least_ns, most_ns, offset->since_ns};
    }
}

int64_t wall_offset_convert(const struct wall_offset *offset, int64_t wall_ns)
{
    return max_i64(wall_ns + offset->most_ns, offset->since_ns);
}

int64_t wall_offset_refresh(struct wall_offset *offset)
{
    int64_t before_ns = clock_monotonic_ns();
    int64_t wall_ns = clock_wall_ns();
    int64_t after_ns = clock_monotonic_ns();
    wall_offset_observe(offset, before_ns, wall_ns, after_ns);
    return after_ns;
}

void receive_stamp_enable(int fd)
{
    int on = 1;
    (void)setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
}

/* Sets *wall_ns only if there were bytes, and a stamp. */
static ssize_t receive(int fd, struct iovec room, int flags, int64_t *wall_ns)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct msghdr message = {
        .msg_iov = &room,
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    ssize_t size = recvmsg(fd, &message, MSG_DONTWAIT | flags);
    const struct cmsghdr *header = size > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_TIMESTAMPNS) {
        struct timespec at;
        memcpy(&at, CMSG_DATA(header), sizeof at);
        *wall_ns = at.tv_sec * NS_PER_S + at.tv_nsec;
    }
    return size;
}

static void peek(struct receive_stamp *stamp)
{
    /* With MSG_TRUNC, TCP walks the queue and copies nothing, so these pages are never touched. */
    static char unused[PEEK_BYTES];
    int64_t wall_ns = 0;
    stamp->covered_bytes =
        receive(stamp->fd, (struct iovec){unused, sizeof unused}, MSG_PEEK | MSG_TRUNC, &wall_ns);
    stamp->wall_ns = stamp->covered_bytes == PEEK_BYTES ? 0 : wall_ns;
    stamp->backlogged = stamp->covered_bytes > RECEIVE_BUFFER_BYTES;
}

static void start_over(struct receive_stamp *stamp, int fd, bool countable)
{
    stamp->fd = fd;
    stamp->countable = countable;
    stamp->order_checked = false;
    stamp->received_bytes = 0;
}

ssize_t receive_stamp_read(struct receive_stamp *stamp, int fd, void *room, size_t size)
{
    int64_t wall_ns = 0;
    ssize_t count = receive(fd, (struct iovec){room, size}, 0, &wall_ns);
    if (count > 0) {
        start_over(stamp, fd, true);
        stamp->wall_ns = wall_ns;
        stamp->covered_bytes = 0;
    }
    return count;
}

void receive_stamp_peek(struct receive_stamp *stamp, int fd, bool countable)
{
    start_over(stamp, fd, countable);
    /* Reads that fill the buffer cut chunks in two, and then the count of framing runs over. */
    if (countable && !stamp->backlogged) {
        peek(stamp);
        if (!stamp->backlogged) {
            return;
        }
    }
    struct tcp_facts facts;
    if (tcp_facts_read(fd, &facts)) {
        stamp->received_bytes = facts.received_bytes;
    }
    peek(stamp);
}

static bool still_holds(struct receive_stamp *stamp, int64_t lag_ns)
{
    bool counted = stamp->countable && stamp->covered_bytes >= 0;
    if (counted && (stamp->order_checked || lag_ns < SUSPICIOUS_LAG_NS)) {
        return true;
    }
    if (!counted && stamp->received_bytes == 0) {
        return false;
    }
    struct tcp_facts facts;
    if (!tcp_facts_read(stamp->fd, &facts)) {
        return counted; /* closed after the last byte */
    }
    /* A packet that overtook a lost one keeps its stamp, though it could not be read then. */
    bool reordered = facts.reordered_packets != stamp->reordered_packets;
    stamp->reordered_packets = facts.reordered_packets;
    stamp->order_checked = true;
    return !reordered && (counted || facts.received_bytes == stamp->received_bytes);
}

struct arrival receive_stamp_claim(struct receive_stamp *stamp, struct wall_offset *offset,
                                   size_t wire_bytes)
{
    int64_t read_ns = wall_offset_refresh(offset);
    receive_stamp_skip(stamp, wire_bytes);
    if (stamp->wall_ns != 0) {
        int64_t arrived_ns = min_i64(wall_offset_convert(offset, stamp->wall_ns), read_ns);
        if (still_holds(stamp, read_ns - arrived_ns)) {
            return (struct arrival){arrived_ns, read_ns};
        }
        receive_stamp_expire(stamp);
    }
    return (struct arrival){read_ns, read_ns};
}
