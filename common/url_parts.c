#include "common/url_parts.h"

#include "common/base/util.h"

void url_parts_free(struct url_parts *parts)
{
    char *all[] = {parts->scheme, parts->user, parts->password, parts->host,
                   parts->zone,   parts->port, parts->path,     parts->query};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        curl_free(all[i]);
    }
}

static bool get_part(CURLU *handle, CURLUPart which, char **part)
{
    return curl_url_get(handle, which, part, 0) != CURLUE_OUT_OF_MEMORY;
}

CURLUcode url_parts_read(const char *url, struct url_parts *parts)
{
    *parts = (struct url_parts){0};
    CURLU *handle = curl_url();
    CURLUcode code = handle ? curl_url_set(handle, CURLUPART_URL, url, 0) : CURLUE_OUT_OF_MEMORY;
    if (code == CURLUE_OK && !(get_part(handle, CURLUPART_SCHEME, &parts->scheme) &&
                               get_part(handle, CURLUPART_USER, &parts->user) &&
                               get_part(handle, CURLUPART_PASSWORD, &parts->password) &&
                               get_part(handle, CURLUPART_HOST, &parts->host) &&
                               get_part(handle, CURLUPART_ZONEID, &parts->zone) &&
                               get_part(handle, CURLUPART_PORT, &parts->port) &&
                               get_part(handle, CURLUPART_PATH, &parts->path) &&
                               get_part(handle, CURLUPART_QUERY, &parts->query))) {
        code = CURLUE_OUT_OF_MEMORY;
    }
    if (code == CURLUE_OK && !(parts->scheme && parts->host && parts->path)) {
        code = CURLUE_MALFORMED_INPUT;
    }
    curl_url_cleanup(handle);
    return code;
}
