#include "worker/script/places.h"

#include <stdlib.h>
#include <strings.h>

#include "common/url.h"

struct places {
    struct place all[PLAN_MAX_TARGETS + PLACES_MAX_NAMED];
    size_t count;
    size_t target_count;
};

size_t places_origin_size(const char *url)
{
    const char *authority = strstr(url, "://");
    authority = authority ? authority + strlen("://") : url;
    return (size_t)(authority - url) + strcspn(authority, "/?#");
}

static void place_free(struct place *place)
{
    free(place->origin);
    free(place->shown);
    free(place->prefix);
    free(place->query);
}

/* A model server's paths begin at its root, whatever part of them -H has. */
static bool add_place(struct places *places, const char *url, bool keeps_path)
{
    struct url_place where;
    if (!url_locate(url, &where)) {
        return false;
    }
    struct buffer shown = {0};
    const char *query = url + strcspn(url, "?#");
    query += *query == '?';
    buffer_printf(&shown, "http%s://%s", where.is_secure ? "s" : "", where.host);
    if (where.port != 0 && where.port != (where.is_secure ? 443 : 80)) {
        buffer_printf(&shown, ":%ld", where.port);
    }
    struct place place = {
        .origin = strndup(url, places_origin_size(url)),
        .shown = shown.data,
        .prefix = strndup(where.path, keeps_path ? sizeof where.path : where.root_size),
        .query = strndup(query, strcspn(query, "#")),
        .is_home = places->count < places->target_count,
    };
    if (shown.failed || !place.origin || !place.prefix || !place.query) {
        place_free(&place);
        return false;
    }
    for (size_t i = 0; !place.is_home && i < places->target_count; i++) {
        place.is_home = strcasecmp(places->all[i].shown, place.shown) == 0;
    }
    places->all[places->count++] = place;
    return true;
}

struct places *places_new(const struct plan *plan)
{
    struct places *places = calloc(1, sizeof *places);
    for (size_t i = 0; places && i < plan->urls.count; i++) {
        places->target_count = plan->urls.count;
        if (!add_place(places, plan->urls.items[i], plan->work == WORK_HTTP)) {
            places_destroy(&places);
        }
    }
    return places;
}

void places_destroy(struct places **places)
{
    for (size_t i = 0; *places && i < (*places)->count; i++) {
        place_free(&(*places)->all[i]);
    }
    free(*places);
    *places = NULL;
}

const struct place *places_target(const struct places *places, size_t target)
{
    return &places->all[target];
}

const struct place *places_find(struct places *places, const char *url, struct error *error)
{
    struct span origin = {url, places_origin_size(url)};
    for (size_t i = 0; i < places->count; i++) {
        if (span_is(origin, places->all[i].origin)) {
            return &places->all[i];
        }
    }
    if (places->count == places->target_count + PLACES_MAX_NAMED) {
        error_set(error, "a script may name up to %d servers", PLACES_MAX_NAMED);
        return NULL;
    }
    char *copy = strndup(origin.data, origin.size);
    bool ok = copy ? url_check(copy, error) &&
                         (add_place(places, copy, false) || error_out_of_memory(error))
                   : error_out_of_memory(error);
    free(copy);
    return ok ? &places->all[places->count - 1] : NULL;
}
