/* Whether a URL can be used, and if not, what to change. */
#include <stdlib.h>

#include "common/url.h"
#include "common/url_parts.h"

#define EXAMPLE "as in http://127.0.0.1:8000"
#define ESCAPE_ADVICE "in a password, write / ? # @ as %%2F %%3F %%23 %%40"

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
    CURLUcode code = url_parts_read(base_url, &parts);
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
    url_parts_free(&parts);
    return ok;
}
