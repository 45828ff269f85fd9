#include "worker/transport/curl_settings.h"

#include <openssl/opensslv.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "worker/transport/receive_stamp.h"
#include "worker/transport/request_parts.h"

#define SMALLEST_UPLOAD_BUFFER_BYTES 16384L
#define FAILING_ADDRESS_LIFE_S 10L

#define SET(easy, option, value) (curl_easy_setopt((easy), (option), (value)) == CURLE_OK)

struct header_list {
    struct header_list *next;
    const struct text_list *source;
    struct curl_slist *lines;
};

struct curl_settings {
    CURLSH *share;
    struct header_list *header_lists;
    struct buffer url;
    bool shares_openssl;
    bool insecure;
    bool new_connections;
    bool proxy_given;
    bool connects_fail;
    bool keeps_upload_buffer;
};

struct curl_settings *curl_settings_new(void)
{
    struct curl_settings *settings = calloc(1, sizeof *settings);
    if (!settings) {
        return NULL;
    }
    const curl_version_info_data *version = curl_version_info(CURLVERSION_NOW);
    settings->shares_openssl =
        version->ssl_version && span_starts_with(span_of(version->ssl_version),
                                                 "OpenSSL/" TEXT_OF(OPENSSL_VERSION_MAJOR) ".");
    settings->keeps_upload_buffer = version->version_num < 0x080700;
    settings->share = curl_share_init();
    if (!settings->share ||
        curl_share_setopt(settings->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS) != CURLSHE_OK ||
        curl_share_setopt(settings->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION) ==
            CURLSHE_NOMEM) {
        curl_settings_destroy(&settings);
    }
    return settings;
}

void curl_settings_destroy(struct curl_settings **settings)
{
    if (!*settings) {
        return;
    }
    for (struct header_list *list = (*settings)->header_lists, *next; list; list = next) {
        next = list->next;
        curl_slist_free_all(list->lines);
        free(list);
    }
    curl_share_cleanup((*settings)->share);
    buffer_free(&(*settings)->url);
    free(*settings);
    *settings = NULL;
}

bool curl_settings_configure(struct curl_settings *settings,
                             const struct transport_settings *wanted, struct error *error)
{
    settings->insecure = wanted->insecure;
    settings->new_connections = wanted->new_connections;
    settings->proxy_given = wanted->proxy != NULL;
    return settings->shares_openssl ||
           (!wanted->ca_pem && !wanted->client_cert_pem && !wanted->http2) ||
           error_set(error,
                     "%s needs a libcurl that uses OpenSSL %d; build with libcurl4-openssl-dev",
                     wanted->http2    ? "--http2"
                     : wanted->ca_pem ? "--cacert"
                                      : "--cert",
                     OPENSSL_VERSION_MAJOR);
}

bool curl_settings_share_openssl(const struct curl_settings *settings)
{
    return settings->shares_openssl;
}

static bool set_verification(const struct curl_settings *settings, CURL *easy)
{
    /* Left to itself, libcurl parses the system's bundle for each connection. */
    if (settings->shares_openssl &&
        !(SET(easy, CURLOPT_CAINFO, NULL) && SET(easy, CURLOPT_CAPATH, NULL) &&
          SET(easy, CURLOPT_PROXY_CAINFO, NULL) && SET(easy, CURLOPT_PROXY_CAPATH, NULL))) {
        return false;
    }
    return !settings->insecure ||
           (SET(easy, CURLOPT_SSL_VERIFYPEER, 0L) && SET(easy, CURLOPT_SSL_VERIFYHOST, 0L) &&
            SET(easy, CURLOPT_PROXY_SSL_VERIFYPEER, 0L) &&
            SET(easy, CURLOPT_PROXY_SSL_VERIFYHOST, 0L));
}

/* no_proxy belongs to the environment's proxy, not to one that was asked for. */
static bool set_proxy_exceptions(const struct curl_settings *settings, CURL *easy)
{
    return !settings->proxy_given || SET(easy, CURLOPT_NOPROXY, "");
}

static bool allow_only_http(CURL *easy)
{
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    return SET(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    return SET(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

CURL *curl_settings_new_handle(const struct curl_settings *settings)
{
    CURL *easy = curl_easy_init();
    bool ready = easy && allow_only_http(easy) && set_verification(settings, easy) &&
                 set_proxy_exceptions(settings, easy) &&
                 SET(easy, CURLOPT_SHARE, settings->share) && SET(easy, CURLOPT_NOSIGNAL, 1L) &&
                 SET(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
                 SET(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES) &&
                 SET(easy, CURLOPT_UPLOAD_BUFFERSIZE, SMALLEST_UPLOAD_BUFFER_BYTES) &&
                 SET(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L) &&
                 SET(easy, CURLOPT_USERAGENT, REQUEST_USER_AGENT);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise a cancel waits for a name lookup to end. */
    ready = ready && SET(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (!ready) {
        curl_easy_cleanup(easy);
        return NULL;
    }
    return easy;
}

static bool add_line(struct curl_slist **lines, const char *line)
{
    struct curl_slist *longer = curl_slist_append(*lines, line);
    *lines = longer ? longer : *lines;
    return longer != NULL;
}

/* To libcurl "Name:" means to leave a header out, and "Name;" to send it empty. */
static bool has_empty_value(const char *colon)
{
    return colon && colon[1 + strspn(colon + 1, " \t")] == '\0';
}

static bool add_header(struct curl_slist **lines, const char *header)
{
    const char *colon = strchr(header, ':');
    if (!has_empty_value(colon)) {
        return add_line(lines, header);
    }
    struct buffer line = {0};
    buffer_printf(&line, "%.*s;", (int)(colon - header), header);
    bool added = !line.failed && add_line(lines, line.data);
    buffer_free(&line);
    return added;
}

static bool convert_headers(const struct text_list *source, bool closes, struct curl_slist **lines)
{
    for (size_t i = 0; source && i < source->count; i++) {
        if (!add_header(lines, source->items[i])) {
            return false;
        }
        closes &= !span_starts_in_any_case(span_of(source->items[i]), "Connection:");
    }
    if (closes && !add_line(lines, "Connection: close")) {
        return false;
    }
    /* These drop libcurl's own, and leave alone one that was given. */
    return add_line(lines, "Expect:") && add_line(lines, "Content-Type:");
}

static struct curl_slist *lines_for(struct curl_settings *settings, const struct text_list *source)
{
    for (struct header_list *list = settings->header_lists; list; list = list->next) {
        if (list->source == source) {
            return list->lines;
        }
    }
    struct curl_slist *lines = NULL;
    struct header_list *list =
        convert_headers(source, settings->new_connections, &lines) ? malloc(sizeof *list) : NULL;
    if (!list) {
        curl_slist_free_all(lines);
        return NULL;
    }
    *list = (struct header_list){settings->header_lists, source, lines};
    settings->header_lists = list;
    return lines;
}

static bool set_method(CURL *easy, const struct http_request *request)
{
    bool is_head = request_is_head(request);
    if (!SET(easy, CURLOPT_CUSTOMREQUEST, request->method) ||
        !SET(easy, CURLOPT_NOBODY, (long)is_head)) {
        return false;
    }
    if (is_head || !request->body.data) {
        return is_head || SET(easy, CURLOPT_HTTPGET, 1L);
    }
    return SET(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size) &&
           SET(easy, CURLOPT_POSTFIELDS, request->body.data);
}

void own_headers_free(struct own_headers *headers)
{
    buffer_free(&headers->text);
    free(headers->lines);
}

/* Puts them in front of the shared lines. NULL if memory runs out. */
static struct curl_slist *with_own_headers(struct own_headers *own, struct span given,
                                           struct curl_slist *shared)
{
    size_t count = 0;
    buffer_clear(&own->text);
    buffer_append(&own->text, given.data, given.size);
    for (size_t at = 0; at < given.size; count++) {
        if (own->text.failed ||
            !array_reserve(&own->lines, &own->capacity, count + 1, sizeof *own->lines)) {
            return NULL;
        }
        char *line = own->lines[count].data = own->text.data + at;
        char *colon = strchr(line, ':');
        at += strlen(line) + 1;
        if (has_empty_value(colon)) {
            memcpy(colon, ";", 2);
        }
    }
    for (size_t i = 0; i < count; i++) {
        own->lines[i].next = i + 1 < count ? &own->lines[i + 1] : shared;
    }
    return own->lines;
}

/* NULL if memory runs out. */
static const char *url_for(struct curl_settings *settings, const struct http_request *request,
                           const struct route *route)
{
    if (!request || !request->path) {
        return request ? route->url : route->dial_url;
    }
    buffer_clear(&settings->url);
    buffer_append_text(&settings->url, route->url);
    buffer_append_text(&settings->url, request->path);
    return settings->url.failed ? NULL : settings->url.data;
}

static bool set_request(struct curl_settings *settings, CURL *easy,
                        const struct http_request *request, struct own_headers *own_headers)
{
    struct curl_slist *lines = lines_for(settings, request->headers);
    if (lines && request->own_headers.size > 0) {
        lines = with_own_headers(own_headers, request->own_headers, lines);
    }
    return lines && SET(easy, CURLOPT_HTTPHEADER, lines) && set_method(easy, request);
}

bool curl_settings_apply(struct curl_settings *settings, CURL *easy,
                         const struct http_request *request, const struct route *route,
                         bool new_connection, struct own_headers *own_headers)
{
    const char *url = url_for(settings, request, route);
    long address_life_s = settings->connects_fail ? FAILING_ADDRESS_LIFE_S : -1L;
    long only_connects = request == NULL;
    return url && SET(easy, CURLOPT_URL, url) && SET(easy, CURLOPT_PROXY, route->proxy) &&
           SET(easy, CURLOPT_FORBID_REUSE, (long)(request && settings->new_connections)) &&
           SET(easy, CURLOPT_CONNECT_ONLY, only_connects) &&
           SET(easy, CURLOPT_HTTPPROXYTUNNEL, only_connects) &&
           SET(easy, CURLOPT_DNS_CACHE_TIMEOUT, address_life_s) &&
           SET(easy, CURLOPT_FRESH_CONNECT, (long)(new_connection || only_connects)) &&
           (request ? set_request(settings, easy, request, own_headers)
                    : SET(easy, CURLOPT_HTTPHEADER, NULL));
}

void curl_settings_note_connect(struct curl_settings *settings, bool succeeded)
{
    settings->connects_fail = !succeeded;
}

void curl_settings_drop_upload_buffer(const struct curl_settings *settings, CURL *easy)
{
    /* Before 8.7 setting the size frees the buffer, which else stays until the response ends. */
    if (settings->keeps_upload_buffer) {
        (void)SET(easy, CURLOPT_UPLOAD_BUFFERSIZE, SMALLEST_UPLOAD_BUFFER_BYTES);
    }
}
