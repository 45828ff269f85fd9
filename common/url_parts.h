#ifndef URL_PARTS_H
#define URL_PARTS_H

#include <curl/curl.h>

/* Private to the files behind url.h. */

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

/* The caller frees the parts, even on failure. */
CURLUcode url_parts_read(const char *url, struct url_parts *parts);
void url_parts_free(struct url_parts *parts);

#endif
