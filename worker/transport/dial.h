#ifndef DIAL_H
#define DIAL_H

#include "worker/transport/route.h"
#include "worker/transport/transport.h"

/* Where we speak HTTP ourselves, libcurl only looks up the name and connects, through a proxy if
 * need be. Such a transfer has no body, and when it ends as TRANSFER_COMPLETE its owner takes over
 * `fd`. */
struct dial {
    struct transfer transfer;
    int fd;
};

/* As a transport's start and cancel. */
struct dialer {
    bool (*start)(void *context, struct dial *dial, const struct route *route);
    void (*cancel)(void *context, struct dial *dial);
    void *context;
};

#endif
