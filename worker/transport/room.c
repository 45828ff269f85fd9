#include <inttypes.h>
#include <stdlib.h>

#include "common/base/descriptors.h"
#include "common/base/small_file.h"
#include "common/base/util.h"
#include "worker/transport/http_transport.h"
#include "worker/transport/shard.h"

/* A multi handle keeps a socket pair or, in libcurl 8, up to two eventfds for waking itself. */
#define DESCRIPTORS_PER_SHARD 2

/* The standard streams, the loop, the link, name lookups and certificate files. */
#define OTHER_DESCRIPTORS 48

/* More than Linux has ephemeral ports by default. */
#define DESCRIPTORS_WITHOUT_A_CAP 32768

/* 0 if the kernel does not say. The range applies to IPv6 too. */
static int64_t count_ephemeral_ports(void)
{
    struct buffer text = {0};
    struct error unused;
    bool is_read = small_file_read("/proc/sys/net/ipv4/ip_local_port_range", 64, &text, &unused);
    char *rest;
    long first = strtol(is_read ? buffer_text(&text) : "", &rest, 10);
    long last = strtol(rest, NULL, 10);
    buffer_free(&text);
    return first > 0 && last >= first ? last - first + 1 : 0;
}

bool http_transport_make_room(int64_t connections, int64_t machine_connections, struct error *error)
{
    int64_t limit = descriptors_raise_limit();
    int64_t ports = count_ephemeral_ports();
    if (ports > 0 && machine_connections > ports) {
        return error_set(error,
                         "%" PRId64 " connections at once need as many ephemeral ports, and this "
                         "machine has %" PRId64 "; widen the sysctl net.ipv4.ip_local_port_range, "
                         "or add workers on more machines",
                         machine_connections, ports);
    }
    int64_t wanted = min_i64(connections, INT32_MAX);
    int64_t needed =
        wanted + divide_up(wanted, SLOTS_PER_SHARD) * DESCRIPTORS_PER_SHARD + OTHER_DESCRIPTORS;
    if (needed > limit) {
        return error_set(error,
                         "%" PRId64 " connections at once need %" PRId64 " file descriptors, and "
                         "the limit is %" PRId64 "; raise it (ulimit -n %" PRId64 "), or use more "
                         "workers",
                         connections, needed, limit, needed);
    }
    descriptors_reserve(connections > 0 ? needed : min_i64(limit, DESCRIPTORS_WITHOUT_A_CAP));
    return true;
}
