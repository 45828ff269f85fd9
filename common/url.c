#include "common/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/base64.h"
#include "common/base/buffer.h"

#define EXAMPLE "as in http://127.0.0.1:8000"
#define ESCAPE_ADVICE "in a password, write / ? # @ as %%2F %%3F %%23 %%40"

/* Each is NULL if the URL has none. All are still percent-encoded. */
struct url_parts {
    char *scheme;
    char *user;
    char *password;
    char *host;
    char *zone;
    char *port;
    char *path;
    char *query;
};

static void parts_free(struct url_parts *parts)
{
    char *all[] = {parts->scheme, parts->user, parts->password, parts->host,
                   parts->zone,   parts->port, parts->path,     parts->query};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        curl_free(all[i]);
    }
}

static bool get_part(CURLU *handle, CURLUPart which, char **part)
{
    return curl_url_get(handle, which, part, 0) != CURLUE_OUT_OF_MEMORY;
}

/* The caller frees the parts, even on failure. */
static CURLUcode parts_read(const char *url, struct url_parts *parts)
{
    *parts = (struct url_parts){0};
    CURLU *handle = curl_url();
    CURLUcode code = handle ? curl_url_set(handle, CURLUPART_URL, url, 0) : CURLUE_OUT_OF_MEMORY;
    if (code == CURLUE_OK && !(get_part(handle, CURLUPART_SCHEME, &parts->scheme) &&
                               get_part(handle, CURLUPART_USER, &parts->user) &&
                               get_part(handle, CURLUPART_PASSWORD, &parts->password) &&
                               get_part(handle, CURLUPART_HOST, &parts->host) &&
                               get_part(handle, CURLUPART_ZONEID, &parts->zone) &&
                               get_part(handle, CURLUPART_PORT, &parts->port) &&
                               get_part(handle, CURLUPART_PATH, &parts->path) &&
                               get_part(handle, CURLUPART_QUERY, &parts->query))) {
        code = CURLUE_OUT_OF_MEMORY;
    }
    if (code == CURLUE_OK && !(parts->scheme && parts->host && parts->path)) {
        code = CURLUE_MALFORMED_INPUT;
    }
    curl_url_cleanup(handle);
    return code;
}

static bool check_characters(const char *url, struct error *error)
{
    if (strlen(url) > URL_MAX_SIZE) {
        return error_set(error, "the URL is longer than %d bytes; give the server's base URL",
                         URL_MAX_SIZE);
    }
    for (const unsigned char *at = (const unsigned char *)url; *at; at++) {
        if (*at <= ' ' || *at >= 0x7F || *at == '\\') {
            return error_set(error, "the URL holds a space, a backslash, a control or a character "
                                    "outside ASCII; remove it, or percent-encode it as in %%20");
        }
    }
    if (strchr(url, '#')) {
        return error_set(error, "the URL holds a #, and what follows that would not be sent; "
                                "remove it or, " ESCAPE_ADVICE);
    }
    return true;
}

static bool check_scheme(const char *url, struct error *error)
{
    if (span_starts_in_any_case(span_of(url), "http://") ||
        span_starts_in_any_case(span_of(url), "https://")) {
        const char *host = strchr(url, '/') + 2;
        return !strchr("/:?", *host) || (*host == ':' && strchr(host, '@')) ||
               error_set(error, "the URL has no host; give one after the //, " EXAMPLE);
    }
    /* Only a bare host and port is sure to hold no secret. */
    size_t host_size = strspn(url, "abcdefghijklmnopqrstuvwxyz0123456789.-");
    const char *rest = url + host_size;
    size_t port_size = *rest == ':' ? strspn(rest + 1, "0123456789") : 0;
    if (host_size > 0 && host_size < 100 && port_size > 0 && port_size <= 5 &&
        strchr("/", rest[1 + port_size]) && !strpbrk(url, "@?")) {
        return error_set(error,
                         "the URL must start with http:// or https://; did you mean "
                         "http://%.200s?",
                         url);
    }
    return error_set(error, "the URL must start with http:// or https://, " EXAMPLE);
}

/* An unescaped / or ? in a password would make the user name the host, and the rest public. */
static bool has_stray_at_sign(const char *url)
{
    const char *authority = strchr(url, '/') + 2;
    for (const char *at = authority + strcspn(authority, "/?"); *at; at++) {
        if (*at == '@' && at[-1] != '/') {
            return true;
        }
    }
    return false;
}

static bool check_parts(const struct url_parts *parts, struct error *error)
{
    if (parts->port && strtol(parts->port, NULL, 10) == 0) {
        return error_set(error, "the URL's port must be a number from 1 to 65535, " EXAMPLE);
    }
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    if (parts->host[0] != '[' && parts->host[strspn(parts->host, allowed)] != '\0') {
        return error_set(error, "the URL's host is not a name or an address; write it " EXAMPLE);
    }
    return true;
}

bool url_check(const char *base_url, struct error *error)
{
    if (!check_characters(base_url, error) || !check_scheme(base_url, error)) {
        return false;
    }
    if (has_stray_at_sign(base_url)) {
        return error_set(error,
                         "the URL has an @ after its host; write it as %%40 or, " ESCAPE_ADVICE);
    }
    struct url_parts parts;
    CURLUcode code = parts_read(base_url, &parts);
    bool ok = false;
    if (code == CURLUE_OK) {
        ok = check_parts(&parts, error);
    } else if (code == CURLUE_OUT_OF_MEMORY) {
        error_out_of_memory(error);
    } else if (code == CURLUE_BAD_PORT_NUMBER) {
        error_set(error, "the URL's port must be a number from 1 to 65535, " EXAMPLE
                         "; an IPv6 address goes in brackets");
    } else {
        error_set(error, "the URL is malformed (%s); write it " EXAMPLE "; " ESCAPE_ADVICE,
                  curl_url_strerror(code));
    }
    parts_free(&parts);
    return ok;
}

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
    if (parts_read(base_url, &parts) == CURLUE_OK) {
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
    parts_free(&parts);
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
    bool ok = parts_read(base_url, &parts) == CURLUE_OK;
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
    parts_free(&parts);
    return ok;
}

char *url_redacted(const char *base_url)
{
    struct url_parts parts;
    struct buffer out = {0};
    if (parts_read(base_url, &parts) == CURLUE_OK) {
        buffer_printf(&out, "%s://%s", parts.scheme, parts.user || parts.password ? "***@" : "");
        append_host_and_port(&out, &parts);
        buffer_append_text(&out, strcmp(parts.path, "/") == 0 ? "" : parts.path);
        buffer_append_text(&out, parts.query && *parts.query ? "?***" : "");
    }
    parts_free(&parts);
    return take_text(&out);
}

/* A server may quote a secret as it was written, or decoded. */
static bool add_secret(struct text_list *secrets, struct span secret)
{
    if (secret.size == 0) {
        return true;
    }
    int size = 0;
    char *decoded = curl_easy_unescape(NULL, secret.data, (int)secret.size, &size);
    bool ok = decoded && text_list_add(secrets, secret);
    if (ok && (size_t)size != secret.size && *decoded) {
        ok = text_list_add(secrets, span_of(decoded));
    }
    curl_free(decoded);
    return ok;
}

static void append_decoded(struct buffer *out, const char *part)
{
    int size = 0;
    char *decoded = curl_easy_unescape(NULL, part ? part : "", 0, &size);
    buffer_append(out, decoded, (size_t)size);
    out->failed |= !decoded;
    curl_free(decoded);
}

/* The form in which the server gets the credentials. */
static bool add_basic_token(struct text_list *secrets, const struct url_parts *parts)
{
    struct buffer pair = {0};
    struct buffer token = {0};
    append_decoded(&pair, parts->user);
    buffer_append_text(&pair, ":");
    append_decoded(&pair, parts->password);
    base64_append(&token, buffer_span(&pair));
    bool ok = !pair.failed && !token.failed && text_list_add(secrets, buffer_span(&token));
    buffer_free(&pair);
    buffer_free(&token);
    return ok;
}

bool url_list_secrets(const char *base_url, struct text_list *secrets)
{
    struct url_parts parts;
    bool ok = parts_read(base_url, &parts) == CURLUE_OK;
    const char *credential = parts.password && *parts.password ? parts.password : parts.user;
    if (ok && credential) {
        ok = add_secret(secrets, span_of(credential)) && add_basic_token(secrets, &parts);
    }
    for (const char *pair = parts.query; ok && pair && *pair;) {
        size_t size = strcspn(pair, "&");
        const char *equals = memchr(pair, '=', size);
        const char *value = equals ? equals + 1 : pair;
        ok = add_secret(secrets, (struct span){value, (size_t)(pair + size - value)});
        pair += size + (pair[size] == '&');
    }
    parts_free(&parts);
    return ok;
}

bool url_is_exposed(const char *base_url)
{
    struct url_parts parts;
    bool safe = parts_read(base_url, &parts) == CURLUE_OK &&
                (strcmp(parts.scheme, "https") == 0 || url_host_is_loopback(parts.host));
    parts_free(&parts);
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
