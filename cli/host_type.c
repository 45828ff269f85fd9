#include "cli/host_type.h"

#include <ctype.h>
#include <sys/un.h>

#include "common/base/text.h"
#include "common/link/link.h"

#define LONGEST_HOST 253

static bool parse_host(const struct option *option, const char *text, void *field,
                       struct error *error)
{
    (void)option;
    const char *colon = strchr(text, ':');
    bool is_plain = *text && strlen(text) <= LONGEST_HOST;
    for (const char *at = text; *at; at++) {
        is_plain = is_plain && (isalnum((unsigned char)*at) || strchr(".-_:[]%*", *at));
    }
    if (!is_plain) {
        return error_set(error, "the value is not a host; give a name or an address alone, like "
                                "10.0.0.5, with no scheme or path");
    }
    /* An IPv6 address has two colons or more. */
    if ((colon && !strchr(colon + 1, ':')) || strstr(text, "]:")) {
        return error_set(error, "the host may not have a port; give that with the port option");
    }
    return text_replace(field, text) || error_out_of_memory(error);
}

static bool parse_host_or_ipc(const struct option *option, const char *text, void *field,
                              struct error *error)
{
    if (!span_starts_with(span_of(text), LINK_IPC_PREFIX)) {
        return parse_host(option, text, field, error);
    }
    size_t size = strlen(text) - strlen(LINK_IPC_PREFIX);
    size_t longest = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    if (size == 0 || size > longest) {
        return error_set(error, "give a path of 1 to %zu bytes after " LINK_IPC_PREFIX, longest);
    }
    return text_replace(field, text) || error_out_of_memory(error);
}

const struct option_type host_type = {
    .placeholder = "HOST",
    .parse = parse_host,
    .record = option_record_text,
    .release = option_release_text,
};

const struct option_type host_or_ipc_type = {
    .placeholder = "HOST",
    .parse = parse_host_or_ipc,
    .record = option_record_text,
    .release = option_release_text,
};
