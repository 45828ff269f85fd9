#include "worker/transport/route.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/buffer.h"
#include "common/url.h"

static void route_free(struct route *route)
{
    free(route->url);
    free(route->dial_url);
    free(route->host);
    free(route->authority);
    free(route->path);
    free(route->authorization);
    free(route);
}

/* False, with nothing appended, if the URL has no such part. */
static bool append_part(struct buffer *out, const char *prefix, CURLU *url, CURLUPart which,
                        unsigned flags)
{
    char *part = NULL;
    CURLUcode code = curl_url_get(url, which, &part, flags);
    out->failed |= code == CURLUE_OUT_OF_MEMORY;
    if (code == CURLUE_OK) {
        buffer_printf(out, "%s%s", prefix, part);
    }
    curl_free(part);
    return code == CURLUE_OK;
}

/* Empties `text` for the next use, but leaves a failure in it. */
static char *take(struct buffer *text)
{
    char *copy = text->failed ? NULL : strdup(buffer_text(text));
    buffer_clear(text);
    text->failed = !copy;
    return copy;
}

static void append_authorization(struct buffer *out, const char *url)
{
    struct buffer token = {0};
    url_append_basic_token(url, &token);
    buffer_printf(out, "%s%s", token.size > 0 ? "Basic " : "", buffer_text(&token));
    out->failed |= token.failed;
    buffer_free(&token);
}

/* Plain, since TLS is added afterwards. */
static void append_dial_url(struct buffer *out, CURLU *url, const struct route *route)
{
    if (strchr(route->host, ':')) {
        buffer_printf(out, "http://[%s", route->host);
        append_part(out, "%25", url, CURLUPART_ZONEID, 0);
        buffer_printf(out, "]:%ld/", route->port);
    } else if (*route->host) {
        buffer_printf(out, "http://%s:%ld/", route->host, route->port);
    }
}

static bool take_apart(struct route *route, CURLU *url)
{
    struct buffer text = {0};
    append_part(&text, "", url, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    route->port = strtol(buffer_text(&text), NULL, 10);
    free(take(&text));

    append_part(&text, "", url, CURLUPART_HOST, 0);
    const char *host = buffer_text(&text) + (*buffer_text(&text) == '[');
    route->host = strndup(host, strcspn(host, "]"));
    append_part(&text, ":", url, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    route->authority = take(&text);

    append_part(&text, "", url, CURLUPART_PATH, 0);
    append_part(&text, "?", url, CURLUPART_QUERY, 0);
    route->path = take(&text);

    append_authorization(&text, route->url);
    route->authorization = take(&text);
    if (route->host) {
        append_dial_url(&text, url, route);
        route->dial_url = take(&text);
    }
    buffer_free(&text);
    return route->dial_url != NULL;
}

/* The variables that libcurl reads, in its order. */
static const char *proxy_of_environment(bool tls)
{
    const char *names[] = {tls ? "https_proxy" : "http_proxy", tls ? "HTTPS_PROXY" : "http_proxy",
                           "all_proxy", "ALL_PROXY"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value) {
            return value;
        }
    }
    return "";
}

static size_t origin_of(struct routes *routes, const struct route *route)
{
    for (size_t i = 0; i < routes->count; i++) {
        const struct route *other = routes->all[i];
        if (other->tls == route->tls && strcasecmp(other->dial_url, route->dial_url) == 0) {
            return other->origin;
        }
    }
    return routes->origin_count++;
}

static struct route *add_route(struct routes *routes, const char *url)
{
    struct route *route = calloc(1, sizeof *route);
    if (!route) {
        return NULL;
    }
    route->url = strdup(url);
    CURLU *parts = curl_url();
    bool ok = route->url && parts &&
              curl_url_set(parts, CURLUPART_URL, url, 0) != CURLUE_OUT_OF_MEMORY &&
              take_apart(route, parts) &&
              array_reserve(&routes->all, &routes->capacity, routes->count + 1, sizeof(void *));
    curl_url_cleanup(parts);
    if (!ok) {
        route_free(route);
        return NULL;
    }
    route->tls = span_starts_in_any_case(span_of(url), "https:");
    route->proxy = routes->proxy                       ? routes->proxy
                   : url_host_is_loopback(route->host) ? ""
                                                       : proxy_of_environment(route->tls);
    route->proxied = *route->proxy != '\0';
    route->is_plain =
        span_starts_in_any_case(span_of(url), "http:") && *route->dial_url && !route->proxied;
    route->origin = origin_of(routes, route);
    routes->latest = routes->count;
    routes->all[routes->count++] = route;
    return route;
}

const struct route *routes_find(struct routes *routes, const char *url)
{
    /* With targets in rotation, it is the one after the latest. */
    for (size_t step = 0; step < routes->count; step++) {
        size_t index = (routes->latest + step) % routes->count;
        if (strcmp(routes->all[index]->url, url) == 0) {
            routes->latest = index;
            return routes->all[index];
        }
    }
    return add_route(routes, url);
}

void routes_free(struct routes *routes)
{
    for (size_t i = 0; i < routes->count; i++) {
        route_free(routes->all[i]);
    }
    free(routes->all);
    free(routes->proxy);
    *routes = (struct routes){0};
}
