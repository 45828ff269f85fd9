#ifndef ENDPOINT_H
#define ENDPOINT_H

#include <stdbool.h>

#include "common/base/error.h"
#include "common/link/link.h"

/* A link address as ZeroMQ spells it. */
struct endpoint {
    char text[300];
    bool ipv6;
    bool is_name; /* so it may have addresses of either family */
};

/* Both check the address. Only listening looks up a name, and may block for that. */
bool endpoint_for_listening(const struct link_address *address, struct endpoint *endpoint,
                            struct error *error);
bool endpoint_for_connecting(const struct link_address *address, struct endpoint *endpoint,
                             struct error *error);

/* Words the errno of a failed bind. Always false. */
bool endpoint_explain_bind(const struct link_address *address, int number, struct error *error);

static inline bool link_address_has_secret(const struct link_address *address)
{
    return address->secret && *address->secret;
}

#endif
