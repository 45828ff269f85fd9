#include "master/scrape/caller.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/clock.h"
#include "common/url.h"
#include "master/easy_handle.h"
#include "master/export/access_token.h"

#define MOST_AT_ONCE 32
#define CONNECT_TIMEOUT_MS 3000L
#define LOOK_EVERY_MS 20

struct caller {
    const struct plan *plan;
    const struct scrape_config *config;
    CURLM *multi;
    struct curl_slist *own_headers;
    struct curl_slist *token_headers;
    struct text_list own_origins;
};

struct transfer {
    CURL *easy; /* NULL while the place is free */
    size_t number;
    size_t longest_body;
    bool is_too_long;
    struct buffer body;
};

static bool add_line(struct curl_slist **lines, struct buffer *line)
{
    struct curl_slist *longer = line->failed ? NULL : curl_slist_append(*lines, line->data);
    *lines = longer ? longer : *lines;
    buffer_free(line);
    return longer != NULL;
}

static bool list_own_headers(const struct plan *plan, struct curl_slist **lines)
{
    struct buffer line = {0};
    bool needs_key = plan->api_key != NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < plan->headers.count; i++) {
        const char *header = plan->headers.items[i];
        size_t name_size = strcspn(header, ":");
        const char *value = header + name_size + strspn(header + name_size, ": \t");
        needs_key &= !span_starts_in_any_case(span_of(header), "Authorization:");
        /* To libcurl "Name;" is an empty header. */
        buffer_printf(&line, "%.*s%s", (int)name_size, header, *value ? header + name_size : ";");
        ok = add_line(lines, &line);
    }
    if (ok && needs_key) {
        buffer_printf(&line, "Authorization: Bearer %s", plan->api_key);
        ok = add_line(lines, &line);
    }
    return ok;
}

static void write_origin(const struct url_place *place, struct buffer *out)
{
    buffer_printf(out, "%d %s %ld", place->is_secure, place->host,
                  place->port        ? place->port
                  : place->is_secure ? 443
                                     : 80);
}

static bool list_origins(const struct plan *plan, struct text_list *origins)
{
    bool ok = true;
    for (size_t i = 0; ok && i < plan->urls.count; i++) {
        struct url_place place;
        struct buffer origin = {0};
        ok = url_locate(plan->urls.items[i], &place);
        write_origin(&place, &origin);
        ok = ok && !origin.failed && text_list_add(origins, buffer_span(&origin));
        buffer_free(&origin);
    }
    return ok;
}

static bool is_own(const struct caller *caller, const struct url_place *place)
{
    struct buffer origin = {0};
    write_origin(place, &origin);
    bool found = false;
    for (size_t i = 0; !origin.failed && !found && i < caller->own_origins.count; i++) {
        found = strcasecmp(caller->own_origins.items[i], buffer_text(&origin)) == 0;
    }
    buffer_free(&origin);
    return found;
}

struct caller *caller_new(const struct plan *plan, const struct scrape_config *config)
{
    struct caller *caller = calloc(1, sizeof *caller);
    if (!caller) {
        return NULL;
    }
    *caller = (struct caller){.plan = plan, .config = config, .multi = curl_multi_init()};
    if (!caller->multi ||
        curl_multi_setopt(caller->multi, CURLMOPT_MAXCONNECTS, (long)PLAN_MAX_TARGETS) !=
            CURLM_OK ||
        !list_own_headers(plan, &caller->own_headers) ||
        !list_origins(plan, &caller->own_origins)) {
        caller_destroy(&caller);
    }
    return caller;
}

void caller_destroy(struct caller **caller)
{
    if (*caller) {
        (void)curl_multi_cleanup((*caller)->multi); /* It fails only for NULL. */
        curl_slist_free_all((*caller)->own_headers);
        curl_slist_free_all((*caller)->token_headers);
        text_list_free(&(*caller)->own_origins);
        free(*caller);
        *caller = NULL;
    }
}

bool caller_renew_token(struct caller *caller, struct error *error)
{
    const struct scrape_config *config = caller->config;
    bool is_given = config->token || config->token_command;
    if (!is_given && !config->find_token) {
        return true;
    }
    struct token_source source = {"--server-metrics-token-command", config->token_command,
                                  "THRONG_SERVER_METRICS_TOKEN", config->token};
    struct buffer token = {0};
    struct buffer line = {0};
    bool ok =
        is_given ? access_token_get(&source, &token, error) : config->find_token(&token, error);
    if (ok) {
        curl_slist_free_all(caller->token_headers);
        caller->token_headers = NULL;
        buffer_printf(&line, "Authorization: Bearer %s", buffer_text(&token));
        ok = add_line(&caller->token_headers, &line) || error_out_of_memory(error);
    }
    buffer_free(&token);
    return ok;
}

static size_t on_body(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    transfer->is_too_long = size > transfer->longest_body - transfer->body.size;
    if (!transfer->is_too_long) {
        buffer_append(&transfer->body, data, size);
    }
    return transfer->is_too_long || transfer->body.failed ? 0 : size;
}

static bool set_pem(CURL *easy, CURLoption option, char *pem)
{
    struct curl_blob blob = {pem, pem ? strlen(pem) : 0, CURL_BLOB_COPY};
    return !pem || SET(easy, option, &blob);
}

static bool set_trust(CURL *easy, char *ca_pem)
{
    if (ca_pem) {
        return set_pem(easy, CURLOPT_CAINFO_BLOB, ca_pem) && SET(easy, CURLOPT_CAINFO, NULL) &&
               SET(easy, CURLOPT_CAPATH, NULL);
    }
    return easy_handle_trust(easy, NULL);
}

static bool set_access(const struct caller *caller, CURL *easy, const char *url, bool is_post)
{
    const struct plan *plan = caller->plan;
    struct url_place place;
    if (!url_locate(url, &place) ||
        !SET(easy, CURLOPT_PROXY, url_host_is_loopback(place.host) ? "" : NULL)) {
        return false;
    }
    if (!is_own(caller, &place)) {
        return SET(easy, CURLOPT_HTTPHEADER, caller->token_headers) && set_trust(easy, NULL);
    }
    /* A token is there only if the user has named the URLs to read, and meant it for those. */
    bool takes_token = caller->token_headers && !is_post;
    return SET(easy, CURLOPT_HTTPHEADER,
               takes_token ? caller->token_headers : caller->own_headers) &&
           set_trust(easy, plan->ca_pem) &&
           set_pem(easy, CURLOPT_SSLCERT_BLOB, plan->client_cert_pem) &&
           set_pem(easy, CURLOPT_SSLKEY_BLOB, plan->client_key_pem) &&
           (!plan->insecure ||
            (SET(easy, CURLOPT_SSL_VERIFYPEER, 0L) && SET(easy, CURLOPT_SSL_VERIFYHOST, 0L) &&
             SET(easy, CURLOPT_PROXY_SSL_VERIFYPEER, 0L) &&
             SET(easy, CURLOPT_PROXY_SSL_VERIFYHOST, 0L))) &&
           (!plan->proxy ||
            (SET(easy, CURLOPT_PROXY, plan->proxy) && SET(easy, CURLOPT_NOPROXY, ""))) &&
           (!plan->http2 || place.is_secure ||
            /* Some releases of libcurl cannot reuse such a connection. */
            (SET(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE) &&
             SET(easy, CURLOPT_FRESH_CONNECT, 1L) && SET(easy, CURLOPT_FORBID_REUSE, 1L)));
}

static bool begin(struct caller *caller, const struct calls *calls, struct transfer *transfer)
{
    const char *url = calls->urls->items[transfer->number];
    CURL *easy = transfer->easy = easy_handle_new();
    bool ok = easy && SET(easy, CURLOPT_URL, url) && SET(easy, CURLOPT_ACCEPT_ENCODING, "") &&
              SET(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS) &&
              SET(easy, CURLOPT_TIMEOUT_MS, (long)divide_up(calls->timeout_ns, NS_PER_MS)) &&
              SET(easy, CURLOPT_WRITEFUNCTION, on_body) && SET(easy, CURLOPT_WRITEDATA, transfer) &&
              (!calls->are_posts || SET(easy, CURLOPT_POSTFIELDS, "")) &&
              set_access(caller, easy, url, calls->are_posts);
    return ok && curl_multi_add_handle(caller->multi, easy) == CURLM_OK;
}

/* When the server made its answer, as nearly as can be told. */
static int64_t middle_of(CURL *easy)
{
    curl_off_t asked_us = 0;
    curl_off_t answered_us = 0;
    curl_off_t ended_us = 0;
    bool is_timed =
        easy && curl_easy_getinfo(easy, CURLINFO_PRETRANSFER_TIME_T, &asked_us) == CURLE_OK &&
        curl_easy_getinfo(easy, CURLINFO_STARTTRANSFER_TIME_T, &answered_us) == CURLE_OK &&
        curl_easy_getinfo(easy, CURLINFO_TOTAL_TIME_T, &ended_us) == CURLE_OK;
    return clock_monotonic_ns() -
           (is_timed ? (ended_us - (asked_us + answered_us) / 2) * NS_PER_US : 0);
}

/* Neither the body nor libcurl's detailed text is quoted, since either may show a secret. */
static void end(struct caller *caller, const struct calls *calls, struct transfer *transfer,
                CURLcode code)
{
    struct call call = {.number = transfer->number,
                        .body = buffer_span(&transfer->body),
                        .middle_ns = middle_of(transfer->easy)};
    if (transfer->easy &&
        curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &call.status) != CURLE_OK) {
        call.status = 0;
    }
    call.is_ok = code == CURLE_OK && call.status >= 200 && call.status < 300;
    if (call.status >= 300) {
        error_set(&call.failure, "status %ld", call.status);
    } else if (transfer->is_too_long) {
        error_set(&call.failure, "the reply is longer than %zu MiB", calls->longest_body >> 20);
    } else {
        error_set(&call.failure, "%s",
                  code == CURLE_ABORTED_BY_CALLBACK ? "no answer before the run had to end"
                                                    : curl_easy_strerror(code));
    }
    if (transfer->easy) {
        (void)curl_multi_remove_handle(caller->multi, transfer->easy); /* It may not be there. */
        curl_easy_cleanup(transfer->easy);
    }
    calls->on_done(calls->context, &call);
    buffer_free(&transfer->body);
    transfer->easy = NULL;
}

static size_t end_finished(struct caller *caller, const struct calls *calls,
                           struct transfer *transfers)
{
    size_t ended = 0;
    int left;
    for (CURLMsg *message; (message = curl_multi_info_read(caller->multi, &left));) {
        for (size_t i = 0; message->msg == CURLMSG_DONE && i < MOST_AT_ONCE; i++) {
            if (transfers[i].easy == message->easy_handle) {
                end(caller, calls, &transfers[i], message->data.result);
                ended++;
                break;
            }
        }
    }
    return ended;
}

void caller_make(struct caller *caller, const struct calls *calls)
{
    struct transfer transfers[MOST_AT_ONCE] = {0};
    int64_t grace_until_ns = clock_monotonic_ns() + calls->grace_ns;
    CURLcode fate = CURLE_OK; /* of all that are left */
    for (size_t begun = 0, ended = 0; ended < calls->urls->count;) {
        for (struct transfer *transfer = transfers; transfer < transfers + MOST_AT_ONCE;
             transfer++) {
            bool is_new = !transfer->easy && begun < calls->urls->count;
            if (is_new) {
                *transfer =
                    (struct transfer){.number = begun++, .longest_body = calls->longest_body};
            }
            if (fate != CURLE_OK ? is_new || transfer->easy
                                 : is_new && !begin(caller, calls, transfer)) {
                end(caller, calls, transfer, fate != CURLE_OK ? fate : CURLE_FAILED_INIT);
                ended++;
            }
        }
        int running;
        bool is_well = curl_multi_perform(caller->multi, &running) == CURLM_OK;
        size_t finished = end_finished(caller, calls, transfers);
        ended += finished;
        if (!is_well ||
            (finished == 0 && running > 0 &&
             curl_multi_poll(caller->multi, NULL, 0, LOOK_EVERY_MS, NULL) != CURLM_OK)) {
            fate = CURLE_OUT_OF_MEMORY;
        } else if (clock_monotonic_ns() >= max_i64(*calls->give_up_ns, grace_until_ns)) {
            fate = CURLE_ABORTED_BY_CALLBACK;
        }
    }
}

bool caller_make_once(const struct plan *plan, const struct scrape_config *config,
                      const struct calls *calls, struct error *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        return error_set(error, "libcurl did not start");
    }
    const _Atomic int64_t never_ns = NEVER_NS;
    struct calls patient = *calls;
    patient.give_up_ns = &never_ns;
    struct caller *caller = caller_new(plan, config);
    bool ok = caller ? caller_renew_token(caller, error) : error_out_of_memory(error);
    if (ok) {
        caller_make(caller, &patient);
    }
    caller_destroy(&caller);
    curl_global_cleanup();
    return ok;
}

bool caller_list_url(struct text_list *urls, const char *base_url, const char *path)
{
    char *url = path ? url_join_exactly(base_url, path) : strdup(base_url);
    bool is_listed = false;
    for (size_t i = 0; url && i < urls->count; i++) {
        is_listed |= strcmp(urls->items[i], url) == 0;
    }
    bool ok = url && (is_listed || text_list_add(urls, span_of(url)));
    free(url);
    return ok;
}

struct shown_url caller_show_url(const char *url)
{
    struct shown_url shown;
    char *redacted = url_redacted(url);
    text_sanitize(shown.text, sizeof shown.text, span_of(redacted ? redacted : "the server"));
    free(redacted);
    return shown;
}
