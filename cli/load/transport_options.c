/* How to reach the server: connections, the proxy and certificates. */

#include "cli/load/transport_options.h"

#include <stdlib.h>

#include "cli/load/pem.h"
#include "common/base/small_file.h"
#include "common/url.h"

#define PEM_MAX_SIZE ((size_t)4 << 20)
#define PROXY_EXAMPLE "as in http://127.0.0.1:3128"

static const char *const proxy_schemes[] = {"http://", "https://", "socks5://", "socks5h://"};

/* What follows the scheme, or NULL. */
static const char *proxy_authority(const char *url)
{
    for (size_t i = 0; i < COUNT_OF(proxy_schemes); i++) {
        if (span_starts_in_any_case(span_of(url), proxy_schemes[i])) {
            return url + strlen(proxy_schemes[i]);
        }
    }
    return NULL;
}

static bool check_proxy_authority(const char *authority, struct error *error)
{
    struct buffer as_http = {0};
    buffer_printf(&as_http, "http://%s", authority);
    bool ok = as_http.failed ? error_out_of_memory(error) : url_check(as_http.data, error);
    buffer_free(&as_http);
    const char *rest = authority + strcspn(authority, "/?");
    return ok && (!*rest || strcmp(rest, "/") == 0 ||
                  error_set(error, "a proxy's URL has no path or query; write it " PROXY_EXAMPLE));
}

static bool parse_proxy(const struct option *option, const char *text, void *field,
                        struct error *error)
{
    const char *authority = proxy_authority(text);
    if (!authority) {
        return error_set(error, "the URL must start with http://, https://, socks5:// or "
                                "socks5h://, " PROXY_EXAMPLE);
    }
    if (span_starts_with(span_of(authority), OPTION_REDACTED "@")) {
        return error_set(error, OPTION_LEFT_OUT "; give the whole URL with --%s", option->name);
    }
    return check_proxy_authority(authority, error) &&
           (text_replace(field, text) || error_out_of_memory(error));
}

static json_t *record_proxy(const struct option *option, const void *field)
{
    (void)option;
    const char *url = *(char *const *)field;
    const char *at_sign = strrchr(url, '@');
    return at_sign ? json_sprintf("%.*s" OPTION_REDACTED "%s", (int)(proxy_authority(url) - url),
                                  url, at_sign)
                   : json_string(url);
}

static void conceal_proxy(char *text)
{
    const char *authority = proxy_authority(text);
    size_t start = authority ? (size_t)(authority - text) : 0;
    const char *at_sign = strrchr(text, '@');
    if (at_sign) {
        memset(text + start, '*', (size_t)(at_sign - text) - start);
    }
}

static const struct option_type proxy_type = {
    .placeholder = "URL",
    .parse = parse_proxy,
    .record = record_proxy,
    .release = option_release_text,
    .conceal = conceal_proxy,
};

static const struct option connection_options[] = {
    {
        .name = "keep-alive",
        .type = &option_switch,
        .offset = offsetof(struct plan, keep_alive),
        .fallback = "on",
        .help = "Reuse connections; --no-keep-alive opens a new one for each request",
    },
    {
        .name = "http2",
        .type = &option_switch,
        .offset = offsetof(struct plan, http2),
        .fallback = "off",
        .help = "Speak only HTTP/2, with or without TLS; requests then share connections",
    },
    {
        .name = "libcurl",
        .type = &option_switch,
        .offset = offsetof(struct plan, only_libcurl),
        .fallback = "off",
        .help =
            "Leave all of HTTP/1.1 to libcurl, and not only TLS and proxies; this takes more CPU",
    },
    {
        .name = "proxy",
        .type = &proxy_type,
        .offset = offsetof(struct plan, proxy),
        .help = "Send every request through this http, https, socks5 or socks5h proxy; by default "
                "http_proxy, https_proxy and no_proxy apply, except to loopback",
    },
    {
        .name = "insecure",
        .type = &option_switch,
        .offset = offsetof(struct plan, insecure),
        .fallback = "off",
        .help = "Accept any TLS certificate, from anyone",
    },
};

const struct option_section connection_section = OPTION_SECTION("Connections", connection_options);

static bool parse_pem_path(const struct option *option, const char *text, void *field,
                           struct error *error)
{
    struct pem_file *file = field;
    /* Errors quote the path. */
    if (strstr(text, "-----BEGIN")) {
        return error_set(error, "give the name of a file, not its contents");
    }
    return option_path.parse(option, text, &file->path, error);
}

static void release_pem_file(void *field)
{
    struct pem_file *file = field;
    option_release_text(&file->path);
    option_release_text(&file->pem);
}

static const struct option_type pem_file_type = {
    .placeholder = "FILE",
    .parse = parse_pem_path,
    .release = release_pem_file,
};

static const struct option certificate_options[] = {
    {
        .name = "cacert",
        .type = &pem_file_type,
        .offset = offsetof(struct transport_files, ca),
        .help = "Trust the certificates in this PEM file instead of the system's",
    },
    {
        .name = "cert",
        .type = &pem_file_type,
        .offset = offsetof(struct transport_files, cert),
        .help = "Show the server this client certificate, in PEM; the file may also hold its key",
    },
    {
        .name = "key",
        .type = &pem_file_type,
        .offset = offsetof(struct transport_files, key),
        .help = "The private key of --cert, in PEM and not encrypted",
    },
};

const struct option_section certificate_section =
    OPTION_SECTION("Certificates", certificate_options);

static bool check_combination(const struct options *options, const struct transport_files *files,
                              const struct plan *plan, bool any_target_is_https,
                              struct error *error)
{
    if (files->key.path && !files->cert.path) {
        return error_set(error, "%s needs its certificate; add --cert (an API key goes in -k)",
                         options_origin(options, "key"));
    }
    if (files->ca.path && plan->insecure) {
        return error_set(error, "%s checks no certificate, so %s would be ignored; leave out one",
                         options_origin(options, "insecure"), options_origin(options, "cacert"));
    }
    if (plan->only_libcurl && plan->http2) {
        return error_set(error, "%s is for HTTP/1.1, and does not go with %s; leave out one",
                         options_origin(options, "libcurl"), options_origin(options, "http2"));
    }
    bool proxy_is_https = plan->proxy && span_starts_in_any_case(span_of(plan->proxy), "https:");
    if (proxy_is_https && plan->http2) {
        return error_set(
            error, "%s cannot go through an https:// proxy; give %s an http:// or socks5:// one",
            options_origin(options, "http2"), options_origin(options, "proxy"));
    }
    bool verifies = any_target_is_https || proxy_is_https;
    const char *idle = files->cert.path && !any_target_is_https ? "cert"
                       : files->ca.path && !verifies            ? "cacert"
                       : plan->insecure && !verifies            ? "insecure"
                                                                : NULL;
    return !idle || error_set(error,
                              "%s is for TLS, but no server's URL starts with https://; change -H, "
                              "or leave it out",
                              options_origin(options, idle));
}

static bool read_blocks(const char *path, struct pem_blocks *blocks, struct error *error)
{
    struct buffer content = {0};
    bool ok = small_file_read(path, PEM_MAX_SIZE, &content, error) &&
              (pem_split(buffer_span(&content), blocks, error) ||
               error_set(error, "%.300s %s", path, error->message));
    buffer_free(&content);
    return ok;
}

static void move_text(struct buffer *from, char **to)
{
    *to = from->data;
    *from = (struct buffer){0};
}

/* `key` takes a key that the file also holds, unless it is NULL. */
static bool read_certificates(struct pem_file *file, char **key, struct error *error)
{
    struct pem_blocks blocks = {0};
    bool ok = read_blocks(file->path, &blocks, error);
    if (ok && blocks.certificates.size == 0) {
        ok = error_set(error,
                       "%.300s holds no PEM certificate (-----BEGIN CERTIFICATE-----); convert DER "
                       "with `openssl x509 -inform der`, or PKCS #12 with `openssl pkcs12 -nodes`",
                       file->path);
    } else if (ok && key && blocks.key.size == 0) {
        ok = error_set(error, "%.300s holds no private key; give that with --key", file->path);
    }
    move_text(&blocks.certificates, &file->pem);
    if (key) {
        move_text(&blocks.key, key);
    }
    pem_blocks_free(&blocks);
    return ok;
}

static bool read_key(struct pem_file *file, struct error *error)
{
    struct pem_blocks blocks = {0};
    bool ok = read_blocks(file->path, &blocks, error);
    if (ok && blocks.key.size == 0) {
        ok = error_set(error,
                       "%.300s holds no PEM private key (-----BEGIN PRIVATE KEY-----); convert DER "
                       "with `openssl pkey -inform der`",
                       file->path);
    }
    move_text(&blocks.key, &file->pem);
    pem_blocks_free(&blocks);
    return ok;
}

bool transport_options_finish(const struct options *options, struct transport_files *files,
                              struct plan *plan, bool any_target_is_https, struct error *error)
{
    if (!check_combination(options, files, plan, any_target_is_https, error)) {
        return false;
    }
    if (files->ca.path && !read_certificates(&files->ca, NULL, error)) {
        return options_blame(options, "cacert", error);
    }
    if (files->cert.path &&
        !read_certificates(&files->cert, files->key.path ? NULL : &files->key.pem, error)) {
        return options_blame(options, "cert", error);
    }
    if (files->key.path && !read_key(&files->key, error)) {
        return options_blame(options, "key", error);
    }
    plan->ca_pem = files->ca.pem;
    plan->client_cert_pem = files->cert.pem;
    plan->client_key_pem = files->key.pem;
    return true;
}
