#ifndef EASY_HANDLE_H
#define EASY_HANDLE_H

#include <curl/curl.h>
#include <stdbool.h>

/* What the master's own calls through libcurl share: to the hub, to a bucket and for metrics. */

#define SET(easy, option, value) (curl_easy_setopt((easy), (option), (value)) == CURLE_OK)

/* NULL if memory runs out. */
CURL *easy_handle_new(void);

/* For servers and proxies, trusts the file or folder that this variable names; if it is NULL or
 * not set, that of CURL_CA_BUNDLE or SSL_CERT_FILE. SSL_CERT_DIR replaces the system's folder. */
bool easy_handle_trust(CURL *easy, const char *first_variable);

#endif
