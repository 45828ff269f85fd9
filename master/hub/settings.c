#include "master/hub/settings.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/variable.h"

#define DEFAULT_TIMEOUT_S 10
#define LONGEST_TIMEOUT_S 86400
#define TOKEN_MAX_BYTES 8192
#define VARIABLE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The name of the first that is set, or else the last name. */
static const char *either(const char *name, const char *other_name)
{
    return variable_text(name) ? name : other_name;
}

static bool is_on(const char *name)
{
    const char *value = variable_text(name);
    return value && (strcmp(value, "1") == 0 || strcasecmp(value, "on") == 0 ||
                     strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0);
}

void hub_expand_home(const char *path, struct buffer *out)
{
    if (path[0] == '~' && (path[1] == '/' || !path[1])) {
        const char *home = variable_text("HOME");
        const struct passwd *user = home ? NULL : getpwuid(getuid());
        buffer_append_text(out, home ? home : user ? user->pw_dir : "/nonexistent");
        path++;
    }
    buffer_append_text(out, path);
}

/* Expands ~, $NAME and ${NAME}, which no shell has done in a .env file or a container's spec. */
static void expand(const char *path, struct buffer *out)
{
    if (span_starts_with(span_of(path), "~/") || strcmp(path, "~") == 0) {
        hub_expand_home("~", out);
        path++;
    }
    while (*path) {
        size_t braces = path[0] == '$' && path[1] == '{';
        const char *start = path + 1 + braces;
        size_t size = path[0] == '$' ? strspn(start, VARIABLE_LETTERS) : 0;
        const char *value = NULL;
        char name[128];
        if (size > 0 && size < sizeof name && (!braces || start[size] == '}')) {
            snprintf(name, sizeof name, "%.*s", (int)size, start);
            value = getenv(name);
        }
        buffer_append(out, value ? value : path, value ? strlen(value) : 1);
        path = value ? start + size + braces : path + 1;
    }
}

/* The variable's value, or else `leaf` in Hugging Face's home folder. */
static void find_path(const char *name, const char *leaf, struct buffer *out)
{
    const char *path = variable_text(name);
    const char *home = variable_text("HF_HOME");
    const char *caches = variable_text("XDG_CACHE_HOME");
    expand(path ? path : home ? home : caches ? caches : "~/.cache", out);
    if (!path) {
        buffer_printf(out, "%s/%s", home ? "" : "/huggingface", leaf);
    }
}

static void keep_token(struct span text, struct buffer *token)
{
    text = span_trim(span_without_byte_order_mark(text), ASCII_SPACES);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '\r' && text.data[i] != '\n') {
            buffer_append(token, &text.data[i], 1);
        }
    }
}

/* A file that cannot be read is no token: public repositories need none. */
static void read_token_file(struct buffer *token)
{
    struct buffer path = {0};
    find_path("HF_TOKEN_PATH", "token", &path);
    token->failed |= path.failed;
    FILE *file = path.failed ? NULL : fopen(buffer_text(&path), "re");
    if (file) {
        char text[TOKEN_MAX_BYTES];
        keep_token((struct span){text, fread(text, 1, sizeof text, file)}, token);
        (void)fclose(file);
    }
    buffer_free(&path);
}

static bool read_token(struct hub_settings *settings, struct error *error)
{
    struct buffer *token = &settings->token;
    settings->token_origin = either("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN");
    const char *value = variable_text(settings->token_origin);
    keep_token(span_of(value ? value : ""), token);
    if (token->size == 0) {
        settings->token_origin = "Hugging Face's token file";
        read_token_file(token);
    }
    for (size_t i = 0; i < token->size; i++) {
        if (!isgraph((unsigned char)token->data[i])) {
            return error_set(
                error,
                "the token in %s has a space or a character that no token has; copy it again",
                settings->token_origin);
        }
    }
    return true;
}

static bool read_timeout(const char *name, int64_t *timeout_ns, struct error *error)
{
    const char *text = variable_text(name);
    char *end = NULL;
    long seconds = text ? strtol(text, &end, 10) : 0;
    *timeout_ns =
        (seconds > 0 ? min_i64(seconds, LONGEST_TIMEOUT_S) : DEFAULT_TIMEOUT_S) * NS_PER_S;
    return !text || (!*end && seconds >= 0) ||
           error_set(error, "%s must be a whole number of seconds, like 30", name);
}

bool hub_settings_read(struct hub_settings *settings, struct error *error)
{
    const char *offline = either("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE");
    const char *ca = either("SSL_CERT_FILE", either("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"));
    *settings = (struct hub_settings){
        .offline_variable = is_on(offline) ? offline : NULL,
        .ca_variable = variable_text(ca) ? ca : NULL,
        .avoids_symlinks = is_on("HF_HUB_DISABLE_SYMLINKS"),
    };
    const char *given = variable_text("HF_ENDPOINT");
    struct span endpoint = span_of(given ? given : "https://huggingface.co");
    while (span_ends_with(endpoint, "/")) {
        endpoint.size--;
    }
    if (!span_starts_with(endpoint, "http://") && !span_starts_with(endpoint, "https://")) {
        return error_set(error, "HF_ENDPOINT must be a URL, like https://huggingface.co");
    }
    buffer_append(&settings->endpoint, endpoint.data, endpoint.size);
    find_path(either("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), "hub", &settings->cache);
    if (!read_timeout("HF_HUB_ETAG_TIMEOUT", &settings->answer_timeout_ns, error) ||
        !read_timeout("HF_HUB_DOWNLOAD_TIMEOUT", &settings->stall_timeout_ns, error) ||
        (!is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") && !read_token(settings, error))) {
        return false;
    }
    bool failed = settings->endpoint.failed || settings->cache.failed || settings->token.failed;
    return !failed || error_out_of_memory(error);
}

void hub_settings_free(struct hub_settings *settings)
{
    buffer_free(&settings->endpoint);
    buffer_free(&settings->cache);
    buffer_free(&settings->token);
}
