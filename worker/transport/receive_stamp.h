#ifndef RECEIVE_STAMP_H
#define RECEIVE_STAMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "worker/transport/transport.h"

/* When bytes reached this machine, however late they are read. A peek before libcurl reads gives
 * the kernel's stamp of the newest queued bytes. More may arrive before libcurl is done; those, and
 * any in doubt, get the time of the read. So a stamp may be late, but not early. */

/* The most that libcurl is allowed to read at once. */
#define RECEIVE_BUFFER_BYTES 4096

/* The monotonic clock minus the wall clock, which is constant until someone sets the wall clock.
 * All zero is "not measured yet". */
struct wall_offset {
    int64_t least_ns, most_ns;
    int64_t since_ns; /* monotonic; an older stamp may be from before the clock was set */
};

/* Takes a reading of the wall clock that was made between two of the monotonic clock. */
void wall_offset_observe(struct wall_offset *offset, int64_t before_ns, int64_t wall_ns,
                         int64_t after_ns);
int64_t wall_offset_convert(const struct wall_offset *offset, int64_t wall_ns);

/* Reads the clocks, and returns the monotonic time. */
int64_t wall_offset_refresh(struct wall_offset *offset);

/* All zero is "no stamp". */
struct receive_stamp {
    int fd;
    int64_t wall_ns;
    int64_t covered_bytes;   /* queued at the peek, and not claimed yet */
    uint64_t received_bytes; /* the connection's total at the peek, where counting will not do */
    uint32_t reordered_packets;
    bool countable;
    bool backlogged;
    bool order_checked;
};

/* Failure only means that there will be no stamps. */
void receive_stamp_enable(int fd);

/* Call just before reading. `countable`: the bytes that come out are those on the wire. */
void receive_stamp_peek(struct receive_stamp *stamp, int fd, bool countable);

/* For a socket that libcurl does not read: recv(), which also stamps the bytes that it returns.
 * They are accounted for, so claim 0. */
ssize_t receive_stamp_read(struct receive_stamp *stamp, int fd, void *room, size_t size);

/* Call when the reading is over. */
static inline void receive_stamp_expire(struct receive_stamp *stamp)
{
    stamp->wall_ns = 0;
}

/* Accounts for bytes that were read and need no time. */
static inline void receive_stamp_skip(struct receive_stamp *stamp, size_t wire_bytes)
{
    stamp->covered_bytes -= (int64_t)wire_bytes;
}

/* The arrival of the next `wire_bytes`, which have just been read. */
struct arrival receive_stamp_claim(struct receive_stamp *stamp, struct wall_offset *offset,
                                   size_t wire_bytes);

#endif
