#ifndef LINK_H
#define LINK_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/loop.h"
#include "common/base/span.h"

/* The socket between a master and its workers, on a loop. Messages arrive whole or not at all.
 * It never blocks, reconnects by itself, and may lose messages meanwhile. */
struct link;

#define LINK_IPC_PREFIX "ipc://"
#define LINK_MAX_MESSAGE_BYTES (256 * 1024)
#define LINK_MAX_PEER_BYTES 255

struct link_address {
    const char *host; /* a name, an address, "*" to listen everywhere, or "ipc://PATH" */
    int64_t port;     /* 0 to listen on any free one */
    /* With a secret both ends prove that they know it, and traffic is encrypted. NULL or
     * empty for none. */
    const char *secret;
    bool allows_plaintext; /* beyond loopback */
};

/* `peer` is any bytes, the same for one worker across reconnects, and empty at the worker's end.
 * Both spans are valid only during the call, which may send but not close. */
typedef void link_handler(void *context, struct span peer, struct span message);

/* True if the address leads beyond loopback. */
bool link_is_public(const struct link_address *address);

/* False, with the remedy, for an address beyond loopback without a secret, or a malformed one. */
bool link_check_address(const struct link_address *address, struct error *error);

/* Both check the address too. A worker may connect before its master listens. */
struct link *link_listen(struct loop *loop, const struct link_address *address,
                         link_handler *handler, void *context, struct error *error);
struct link *link_connect(struct loop *loop, const struct link_address *address,
                          link_handler *handler, void *context, struct error *error);

/* Drops the message if the peer is away, 256 are queued for it, or it is over the size limit.
 * Never calls the handler. */
void link_send(struct link *link, struct span peer, struct span message);

/* The TCP port that a listening link has, or 0. */
int64_t link_port(const struct link *link);

/* Messages that had the wrong number of frames or were too long, and so never reached the handler.
 */
int64_t link_refused_messages(const struct link *link);

/* Connections that were made but failed their handshake, as when the secrets differ or only one
 * end has one. */
int64_t link_failed_handshakes(const struct link *link);

/* Gives queued messages up to `linger_ns` to leave. A listening link removes its ipc file. */
void link_close(struct link **link, int64_t linger_ns);

#endif
