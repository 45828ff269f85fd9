#include "master/hub/client.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/clock.h"
#include "common/base/variable.h"
#include "master/easy_handle.h"

#define MOST_REDIRECTS 20
#define ORIGIN_CAPACITY 300
#define MOST_IGNORED_BYTES (1024 * 1024)

struct exchange {
    const struct hub_settings *settings;
    struct hub_request *request;
    struct error *error;
    CURL *easy;
    char origin[ORIGIN_CAPACITY]; /* of the current hop; it holds no credentials */
    int64_t started_ns;
    int64_t heard_ns;
    size_t ignored_bytes;
    bool taker_failed;
};

static size_t on_header(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct exchange *exchange = context;
    exchange->heard_ns = clock_monotonic_ns();
    hub_head_take_line(&exchange->request->head, (struct span){data, size},
                       buffer_span(&exchange->settings->token));
    return size;
}

static size_t on_body(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct exchange *exchange = context;
    struct hub_request *request = exchange->request;
    if (request->head.status / 100 != 2) {
        exchange->ignored_bytes += size;
        return exchange->ignored_bytes <= MOST_IGNORED_BYTES ? size : 0;
    }
    exchange->taker_failed = !request->take(request, (struct span){data, size}, exchange->error);
    exchange->heard_ns = clock_monotonic_ns();
    return exchange->taker_failed ? 0 : size;
}

static int on_tick(void *context, curl_off_t expected, curl_off_t received, curl_off_t to_send,
                   curl_off_t sent)
{
    (void)expected, (void)received, (void)to_send, (void)sent;
    const struct exchange *exchange = context;
    return exchange->request->timeout_ns == 0 &&
           clock_monotonic_ns() - exchange->heard_ns > exchange->settings->stall_timeout_ns;
}

static bool set_up(struct exchange *exchange)
{
    CURL *easy = exchange->easy;
    const struct hub_request *request = exchange->request;
    char range[32];
    snprintf(range, sizeof range, "%" PRId64 "-", request->range_start);
    return SET(easy, CURLOPT_NOBODY, (long)!request->take) &&
           SET(easy, CURLOPT_ACCEPT_ENCODING, "identity") &&
           SET(easy, CURLOPT_RANGE, request->range_start > 0 ? range : NULL) &&
           SET(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L) &&
           SET(easy, CURLOPT_HEADERFUNCTION, on_header) &&
           SET(easy, CURLOPT_HEADERDATA, exchange) && SET(easy, CURLOPT_WRITEFUNCTION, on_body) &&
           SET(easy, CURLOPT_WRITEDATA, exchange) && SET(easy, CURLOPT_XFERINFOFUNCTION, on_tick) &&
           SET(easy, CURLOPT_XFERINFODATA, exchange) && SET(easy, CURLOPT_NOPROGRESS, 0L) &&
           easy_handle_trust(easy, exchange->settings->ca_variable);
}

/* False unless `url` is valid, and HTTP or HTTPS. */
static bool find_origin(const char *url, char origin[ORIGIN_CAPACITY])
{
    CURLU *parts = curl_url();
    char *scheme = NULL;
    char *host = NULL;
    char *port = NULL;
    bool found =
        parts && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK &&
        (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0) &&
        snprintf(origin, ORIGIN_CAPACITY, "%s://%s:%s", scheme, host, port) < ORIGIN_CAPACITY;
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parts);
    return found;
}

/* libcurl's detailed text is not used, since it may quote a proxy's password. */
static bool explain(struct exchange *exchange, CURLcode code)
{
    struct error *error = exchange->error;
    const char *ca = exchange->settings->ca_variable;
    const char *origin = exchange->origin;
    struct hub_request *request = exchange->request;
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
        request->may_pass = true;
        return error_set(error,
                         "%s sent nothing for %g s; try again, or raise HF_HUB_DOWNLOAD_TIMEOUT",
                         origin, ns_to_s(exchange->settings->stall_timeout_ns));
    case CURLE_OPERATION_TIMEDOUT:
        return error_set(
            error, "%s did not answer in time; check the network, or raise HF_HUB_ETAG_TIMEOUT",
            origin);
    case CURLE_PEER_FAILED_VERIFICATION:
        return error_set(
            error,
            "the certificate of %s is not trusted; set %s to a file that holds its authority's",
            origin, ca ? ca : "SSL_CERT_FILE");
    case CURLE_SSL_CACERT_BADFILE:
        return error_set(error, "cannot read the trusted certificates; set %s to a PEM file",
                         ca ? ca : "SSL_CERT_FILE");
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        request->may_pass = true;
        return error_set(
            error,
            "the connection to %s broke (%s); try again, and check https_proxy if you use one",
            origin, curl_easy_strerror(code));
    default:
        return error_set(error,
                         "cannot reach %s (%s); check the network, HF_ENDPOINT and https_proxy",
                         origin, curl_easy_strerror(code));
    }
}

static bool send_hop(struct exchange *exchange, const char *url, bool with_token)
{
    CURL *easy = exchange->easy;
    const struct hub_settings *settings = exchange->settings;
    struct buffer line = {0};
    buffer_printf(&line, "Authorization: Bearer %s", buffer_text(&settings->token));
    struct curl_slist header = {line.data, NULL};
    /* libcurl reads the other proxy variables itself, but this one only in lower case. */
    bool is_plain = span_starts_with(span_of(exchange->origin), "http:");
    const char *proxy = is_plain && !getenv("http_proxy") ? variable_text("HTTP_PROXY") : NULL;
    exchange->heard_ns = clock_monotonic_ns();
    exchange->ignored_bytes = 0;
    int64_t timeout_ns = exchange->request->timeout_ns;
    int64_t left_ms =
        max_i64((exchange->started_ns + timeout_ns - exchange->heard_ns) / NS_PER_MS, 1);
    bool ready = !line.failed && SET(easy, CURLOPT_URL, url) && SET(easy, CURLOPT_PROXY, proxy) &&
                 SET(easy, CURLOPT_HTTPHEADER, with_token ? &header : NULL) &&
                 SET(easy, CURLOPT_TIMEOUT_MS, timeout_ns > 0 ? (long)left_ms : 0L);
    CURLcode code = ready ? curl_easy_perform(easy) : CURLE_OUT_OF_MEMORY;
    buffer_free(&line);
    if (code == CURLE_OUT_OF_MEMORY) {
        return error_out_of_memory(exchange->error);
    }
    return code == CURLE_OK || (!exchange->taker_failed && explain(exchange, code));
}

static bool follow(struct exchange *exchange)
{
    struct hub_request *request = exchange->request;
    const char *url = request->url;
    char first_origin[ORIGIN_CAPACITY];
    if (!find_origin(url, first_origin)) {
        return error_set(exchange->error, "HF_ENDPOINT must be a URL, like https://huggingface.co");
    }
    bool with_token = exchange->settings->token.size > 0;
    for (int hop = 0; hop <= MOST_REDIRECTS; hop++) {
        if (!find_origin(url, exchange->origin)) {
            return error_set(
                exchange->error,
                "the hub redirects to something other than an HTTP URL; check HF_ENDPOINT");
        }
        with_token = with_token && strcasecmp(exchange->origin, first_origin) == 0;
        if (!send_hop(exchange, url, with_token)) {
            return false;
        }
        const struct hub_head *head = &request->head;
        bool is_described = !request->take && head->linked_etag[0] && head->commit[0];
        char *target = NULL;
        if (head->status / 100 != 3 || is_described ||
            curl_easy_getinfo(exchange->easy, CURLINFO_REDIRECT_URL, &target) != CURLE_OK ||
            !target) {
            request->may_pass = head->status == 429 || head->status >= 500;
            return true;
        }
        url = target;
    }
    return error_set(exchange->error, "the hub redirects more than %d times; check HF_ENDPOINT",
                     MOST_REDIRECTS);
}

bool hub_client_send(const struct hub_settings *settings, struct hub_request *request,
                     struct error *error)
{
    request->head = hub_head_empty();
    request->may_pass = false;
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) {
        return error_set(error, "cannot start libcurl: %s", curl_easy_strerror(code));
    }
    struct exchange exchange = {
        .settings = settings,
        .request = request,
        .error = error,
        .easy = easy_handle_new(),
        .started_ns = clock_monotonic_ns(),
    };
    bool answered = exchange.easy && set_up(&exchange)
                        ? follow(&exchange)
                        : error_set(error, "cannot set up libcurl for the hub");
    curl_easy_cleanup(exchange.easy);
    curl_global_cleanup();
    return answered;
}
