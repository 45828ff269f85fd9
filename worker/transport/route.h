#ifndef ROUTE_H
#define ROUTE_H

#include <stdbool.h>
#include <stddef.h>

/* What a URL, --proxy and the environment say about a request's way to the server. */
struct route {
    char *url;
    size_t origin; /* counts from 0; equal for equal scheme, host and port */
    bool tls;
    bool is_plain;     /* a sound http:// URL, and no proxy */
    bool proxied;      /* possibly, as no_proxy is left to libcurl */
    const char *proxy; /* "" for none */
    long port;
    /* For where we speak HTTP ourselves. All are empty if the URL is malformed. */
    char *dial_url;
    char *host; /* without brackets */
    char *authority;
    char *path;          /* with the query */
    char *authorization; /* from the URL's credentials, or empty */
};

/* A run has few URLs, so each is parsed once and kept. All zero is empty. */
struct routes {
    char *proxy; /* owned; NULL for the environment's */
    struct route **all;
    size_t count, capacity;
    size_t latest;
    size_t origin_count;
};

/* Valid until routes_free. NULL if memory runs out. */
const struct route *routes_find(struct routes *routes, const char *url);

void routes_free(struct routes *routes);

#endif
