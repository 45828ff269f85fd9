#include "worker/providers/address.h"

#include "worker/providers/detection.h"

char *address_of(const struct provider *provider, const char *base_url, const char *path,
                 bool is_users, const char *model)
{
    struct url_place place;
    if (*path == '\0') {
        return strdup(base_url);
    }
    if (!url_locate(base_url, &place)) {
        return NULL;
    }
    struct buffer whole = {0};
    if (provider->vendor_root && place.root_size == 0 && detection_is_vendors(provider, &place) &&
        !span_starts_with(span_of(path), provider->vendor_root)) {
        buffer_append_text(&whole, provider->vendor_root);
    }
    const char *mark = strstr(path, PROVIDER_MODEL_MARK);
    if (mark) {
        buffer_append(&whole, path, (size_t)(mark - path));
        /* Slashes stay, so that a Triton model can carry its "/versions/2". */
        url_append_escaped(&whole, model, "/");
        path = mark + strlen(PROVIDER_MODEL_MARK);
    }
    buffer_append_text(&whole, path);
    char *url = whole.failed
                    ? NULL
                    : (is_users ? url_join_exactly : url_join)(base_url, buffer_text(&whole));
    buffer_free(&whole);
    return url;
}
