#ifndef SIDE_CLIENT_H
#define SIDE_CLIENT_H

#include "worker/request/llm_client.h"

/* A client for requests before the start, whose metric events go nowhere. It must not move. All
 * zero is empty. */
struct side_client {
    struct recorder recorder;
    struct llm_client client;
};

/* Borrows its arguments. False if memory runs out; free it either way. */
bool side_client_init(struct side_client *side, struct loop *loop, struct transport *transport,
                      const struct request_maker *maker);
void side_client_free(struct side_client *side);

#endif
