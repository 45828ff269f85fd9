#ifndef PLACES_H
#define PLACES_H

#include "common/base/error.h"
#include "common/plan.h"

/* The servers that a script's requests go to: those of -H, and any that it names itself. */
struct places;

#define PLACES_MAX_NAMED 256

struct place {
    char *origin; /* up to the path, with any credentials */
    char *shown;  /* the scheme, the host and the port */
    char *prefix; /* of -H: what goes before a path, and after it */
    char *query;
    bool is_home; /* -H names it, so it may have the key and the headers */
};

/* NULL if memory runs out. */
struct places *places_new(const struct plan *plan);
void places_destroy(struct places **places);

const struct place *places_target(const struct places *places, size_t target);

/* Where the path of a whole URL begins. */
size_t places_origin_size(const char *url);

/* For a whole URL. NULL if it is bad, or one too many. */
const struct place *places_find(struct places *places, const char *url, struct error *error);

#endif
