/* The secrets in a URL, in each form in which a server may get or quote them. */
#include "common/base/base64.h"
#include "common/url.h"
#include "common/url_parts.h"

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

void url_append_basic_token(const char *url, struct buffer *out)
{
    struct url_parts parts;
    struct buffer pair = {0};
    CURLUcode code = url_parts_read(url, &parts);
    append_decoded(&pair, parts.user);
    buffer_append_text(&pair, ":");
    append_decoded(&pair, parts.password);
    if (code == CURLUE_OK && pair.size > strlen(":")) {
        base64_append(out, buffer_span(&pair));
    }
    out->failed |= pair.failed || code == CURLUE_OUT_OF_MEMORY;
    buffer_free(&pair);
    url_parts_free(&parts);
}

static bool add_basic_token(struct text_list *secrets, const char *url)
{
    struct buffer token = {0};
    url_append_basic_token(url, &token);
    bool ok = !token.failed && (token.size == 0 || text_list_add(secrets, buffer_span(&token)));
    buffer_free(&token);
    return ok;
}

bool url_list_secrets(const char *base_url, struct text_list *secrets)
{
    struct url_parts parts;
    bool ok = url_parts_read(base_url, &parts) == CURLUE_OK;
    const char *credential = parts.password && *parts.password ? parts.password : parts.user;
    if (ok && credential) {
        ok = add_secret(secrets, span_of(credential)) && add_basic_token(secrets, base_url);
    }
    for (const char *pair = parts.query; ok && pair && *pair;) {
        size_t size = strcspn(pair, "&");
        const char *equals = memchr(pair, '=', size);
        const char *value = equals ? equals + 1 : pair;
        ok = add_secret(secrets, (struct span){value, (size_t)(pair + size - value)});
        pair += size + (pair[size] == '&');
    }
    url_parts_free(&parts);
    return ok;
}
