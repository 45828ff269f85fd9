#ifndef CALLER_H
#define CALLER_H

#include <stdatomic.h>

#include "common/base/error.h"
#include "common/plan.h"
#include "master/master_config.h"

/* Makes HTTP requests beside the load, and blocks. Only a URL with the scheme, host and port of one
 * of the plan's servers gets the plan's key, headers, certificates and proxy. Any other gets the
 * token for server metrics, if there is one. Redirects are not followed. */
struct caller;

struct call {
    size_t number; /* of its URL */
    long status;   /* 0 if none came */
    bool is_ok;
    struct span body;
    struct error failure; /* in our own words, so it holds no secret */
    int64_t middle_ns;    /* between asking and the answer */
};

struct calls {
    const struct text_list *urls;
    bool are_posts;
    int64_t timeout_ns;
    size_t longest_body;
    /* Another thread may bring it forward. Calls end then, but get `grace_ns` in any case. */
    const _Atomic int64_t *give_up_ns;
    int64_t grace_ns;
    void (*on_done)(void *context, const struct call *call); /* once for each */
    void *context;
};

/* Borrows both. NULL if memory runs out. libcurl must have been started. */
struct caller *caller_new(const struct plan *plan, const struct scrape_config *config);
void caller_destroy(struct caller **caller);

/* Takes the token anew, which may run its command. */
bool caller_renew_token(struct caller *caller, struct error *error);

void caller_make(struct caller *caller, const struct calls *calls);

/* The same with a caller of its own and a fresh token, and without `give_up_ns`. False if no call
 * could be made. */
bool caller_make_once(const struct plan *plan, const struct scrape_config *config,
                      const struct calls *calls, struct error *error);

/* Adds the URL of a path, unless the list has it. With no path, the URL itself. False if memory
 * runs out. */
bool caller_list_url(struct text_list *urls, const char *base_url, const char *path);

struct shown_url {
    char text[200];
};

/* Without its secrets. */
struct shown_url caller_show_url(const char *url);

#endif
