#ifndef URL_H
#define URL_H

#include <stdbool.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/text.h"

/* A server's base URL, as users give it: with or without "/v1", a trailing slash, or the whole
 * path of a request. It may hold credentials and a query; both count as secrets. */

#define URL_MAX_SIZE 4096
#define URL_TRITON_MODELS "/v2/models/"

/* What is no secret in it. */
struct url_place {
    char host[256];
    long port; /* 0 if not given */
    bool is_secure;
    char path[URL_MAX_SIZE + 1]; /* without slashes at its end */
    size_t root_size;            /* what follows in the path is the server's own, as "/v1" is */
};

/* On failure the error gives the cause and a suggestion, and quotes no secret. */
bool url_check(const char *base_url, struct error *error);

/* Those below take a URL that passed url_check. The caller frees a returned string, which is
 * NULL if memory ran out. */

/* The URL of an API path such as "/v1/models". */
char *url_join(const char *base_url, const char *api_path);

/* The same for a user's path, which keeps its "/v1" whatever the base URL suggests. */
char *url_join_exactly(const char *base_url, const char *path);

/* False if memory runs out. */
bool url_locate(const char *base_url, struct url_place *place);

/* For display: credentials and query are replaced by "***". */
char *url_redacted(const char *base_url);

/* Appends the password (or a lone user name), the Basic token made of it, and each query value. */
bool url_list_secrets(const char *base_url, struct text_list *secrets);

/* Its credentials as they follow "Basic " in a header. Nothing if it has none, or is malformed. */
void url_append_basic_token(const char *url, struct buffer *out);

/* Appends text for a part of a URL: all but letters, digits, "-._~" and `kept` becomes %XX. */
void url_append_escaped(struct buffer *out, const char *text, const char *kept);

/* True for plain http:// to a host that is not loopback. */
bool url_is_exposed(const char *base_url);

/* True for "localhost", 127.0.0.0/8 and ::1, with or without brackets. Resolves nothing. */
bool url_host_is_loopback(const char *host);

#endif
