#ifndef CURL_SETTINGS_H
#define CURL_SETTINGS_H

#include <stdbool.h>

#include <curl/curl.h>

#include "common/base/buffer.h"
#include "worker/transport/route.h"
#include "worker/transport/transport.h"

/* How libcurl is to speak HTTP, and what all of a transport's easy handles share. */
struct curl_settings;

/* NULL if memory runs out. Destroy it after the handles that use it. */
struct curl_settings *curl_settings_new(void);
void curl_settings_destroy(struct curl_settings **settings);

/* Before the first handle. */
bool curl_settings_configure(struct curl_settings *settings,
                             const struct transport_settings *wanted, struct error *error);

/* True if libcurl uses the OpenSSL that we do, and so leaves certificates to a tls_setup. */
bool curl_settings_share_openssl(const struct curl_settings *settings);

/* A handle with all that is the same for every request, or NULL if memory runs out. */
CURL *curl_settings_new_handle(const struct curl_settings *settings);

/* A request's own headers as libcurl borrows them. All zero is empty. */
struct own_headers {
    struct buffer text;
    struct curl_slist *lines;
    size_t capacity;
};

void own_headers_free(struct own_headers *headers);

/* Without a request it only connects. False if memory runs out. */
bool curl_settings_apply(struct curl_settings *settings, CURL *easy,
                         const struct http_request *request, const struct route *route,
                         bool new_connection, struct own_headers *own_headers);

/* Looked-up addresses are kept for as long as they work, as each expiry would start a resolver
 * thread for every connection that opens meanwhile. */
void curl_settings_note_connect(struct curl_settings *settings, bool succeeded);

/* Call once the request has left, outside libcurl's callbacks. */
void curl_settings_drop_upload_buffer(const struct curl_settings *settings, CURL *easy);

#endif
