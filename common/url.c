#include "common/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/url_parts.h"

static void append_host_and_port(struct buffer *out, const struct url_parts *parts)
{
    if (parts->zone) {
        buffer_printf(out, "%.*s%%25%s]", (int)strlen(parts->host) - 1, parts->host, parts->zone);
    } else {
        buffer_append_text(out, parts->host);
    }
    if (parts->port) {
        buffer_printf(out, ":%s", parts->port);
    }
}

static char *take_text(struct buffer *buffer)
{
    if (buffer->failed) {
        buffer_free(buffer);
    }
    return buffer->data;
}

static bool drop_suffix(struct span *text, const char *suffix)
{
    bool found = span_ends_with(*text, suffix);
    text->size -= found ? strlen(suffix) : 0;
    return found;
}

static struct span without_last_slashes(const char *path)
{
    struct span trimmed = span_of(path);
    while (trimmed.size > 0 && trimmed.data[trimmed.size - 1] == '/') {
        trimmed.size--;
    }
    return trimmed;
}

/* How much of a base URL's path comes before any server's own paths. */
static size_t root_size(const char *base_path, bool *lacks_version)
{
    static const char *const versioned[] = {"/chat/completions", "/completions", "/embeddings",
                                            "/audio/transcriptions"};
    static const char *const others[] = {"/pooling", "/rerank", "/generate", "/generate_stream",
                                         "/api/inference"};
    struct span root = without_last_slashes(base_path);
    const char *triton = strstr(base_path, URL_TRITON_MODELS);
    *lacks_version = false;
    if (triton) {
        return (size_t)(triton - base_path);
    }
    bool is_whole = false;
    for (size_t i = 0; !is_whole && i < COUNT_OF(versioned); i++) {
        is_whole = *lacks_version = drop_suffix(&root, versioned[i]);
    }
    for (size_t i = 0; !is_whole && i < COUNT_OF(others); i++) {
        is_whole = drop_suffix(&root, others[i]);
    }
    if (drop_suffix(&root, "/v1") || drop_suffix(&root, "/v3") ||
        (!is_whole && (drop_suffix(&root, "/v1/models") || drop_suffix(&root, "/v3/models")))) {
        *lacks_version = false;
    }
    return root.size;
}

static void append_joined_path(struct buffer *out, const char *base_path, const char *api_path,
                               bool is_exact)
{
    bool lacks_version;
    buffer_append(out, base_path, root_size(base_path, &lacks_version));
    /* A whole path without /v1 shows that this server's API has none. */
    bool drops_version = lacks_version && !is_exact && span_starts_with(span_of(api_path), "/v1/");
    buffer_append_text(out, api_path + (drops_version ? strlen("/v1") : 0));
}

static char *join(const char *base_url, const char *api_path, bool is_exact)
{
    struct url_parts parts;
    struct buffer out = {0};
    if (url_parts_read(base_url, &parts) == CURLUE_OK) {
        buffer_printf(&out, "%s://", parts.scheme);
        if (parts.user || parts.password) {
            buffer_printf(&out, "%s%s%s@", parts.user ? parts.user : "", parts.password ? ":" : "",
                          parts.password ? parts.password : "");
        }
        append_host_and_port(&out, &parts);
        append_joined_path(&out, parts.path, api_path, is_exact);
        if (parts.query && *parts.query) {
            buffer_printf(&out, "?%s", parts.query);
        }
    }
    url_parts_free(&parts);
    return take_text(&out);
}

char *url_join(const char *base_url, const char *api_path)
{
    return join(base_url, api_path, false);
}

char *url_join_exactly(const char *base_url, const char *path)
{
    return join(base_url, path, true);
}

bool url_locate(const char *base_url, struct url_place *place)
{
    struct url_parts parts;
    bool ok = url_parts_read(base_url, &parts) == CURLUE_OK;
    *place = (struct url_place){0};
    if (ok) {
        bool lacks_version;
        struct span path = without_last_slashes(parts.path);
        snprintf(place->host, sizeof place->host, "%s", parts.host);
        place->port = parts.port ? strtol(parts.port, NULL, 10) : 0;
        place->is_secure = strcmp(parts.scheme, "https") == 0;
        snprintf(place->path, sizeof place->path, "%.*s", (int)path.size, path.data);
        place->root_size = root_size(place->path, &lacks_version);
    }
    url_parts_free(&parts);
    return ok;
}

char *url_redacted(const char *base_url)
{
    struct url_parts parts;
    struct buffer out = {0};
    if (url_parts_read(base_url, &parts) == CURLUE_OK) {
        buffer_printf(&out, "%s://%s", parts.scheme, parts.user || parts.password ? "***@" : "");
        append_host_and_port(&out, &parts);
        buffer_append_text(&out, strcmp(parts.path, "/") == 0 ? "" : parts.path);
        buffer_append_text(&out, parts.query && *parts.query ? "?***" : "");
    }
    url_parts_free(&parts);
    return take_text(&out);
}

void url_append_escaped(struct buffer *out, const char *text, const char *kept)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_plain = (*at < 0x80 && isalnum(*at)) || strchr("-._~", *at) || strchr(kept, *at);
        buffer_printf(out, is_plain ? "%c" : "%%%02X", *at);
    }
}

bool url_is_exposed(const char *base_url)
{
    struct url_parts parts;
    bool safe = url_parts_read(base_url, &parts) == CURLUE_OK &&
                (strcmp(parts.scheme, "https") == 0 || url_host_is_loopback(parts.host));
    url_parts_free(&parts);
    return !safe;
}

bool url_host_is_loopback(const char *host)
{
    char bare[INET6_ADDRSTRLEN];
    struct span name = span_of(host);
    if (name.size >= 2 && host[0] == '[' && host[name.size - 1] == ']') {
        name = (struct span){host + 1, name.size - 2};
    }
    if (name.size >= sizeof bare) {
        return false;
    }
    memcpy(bare, name.data, name.size);
    bare[name.size] = '\0';

    struct in_addr version4;
    struct in6_addr version6;
    if (inet_pton(AF_INET, bare, &version4) == 1) {
        return ntohl(version4.s_addr) >> 24 == IN_LOOPBACKNET;
    }
    if (inet_pton(AF_INET6, bare, &version6) == 1) {
        return memcmp(&version6, &in6addr_loopback, sizeof version6) == 0;
    }
    return strcasecmp(host, "localhost") == 0;
}
