#include "cli/compat/gke/google.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/variable.h"
#include "common/url.h"
#include "master/export/access_token.h"
#include "master/scrape/caller.h"

#define METADATA_HOST "metadata.google.internal"
#define METADATA_TIMEOUT_NS (10 * NS_PER_S)
#define LONGEST_METADATA_BYTES ((size_t)1 << 20)
#define KEY_FILE_VARIABLE "GOOGLE_APPLICATION_CREDENTIALS"

/* The first that is set and not empty, or NULL. `names` ends with NULL. */
static const char *first_variable(const char *const *names, const char **value)
{
    for (; *names; names++) {
        *value = variable_text(*names);
        if (*value) {
            break;
        }
    }
    return *names;
}

struct metadata_reply {
    struct buffer *body;
    struct error *error;
    bool is_ok;
};

static void on_metadata(void *context, const struct call *call)
{
    struct metadata_reply *reply = context;
    reply->is_ok = call->is_ok;
    *reply->error = call->failure;
    if (call->is_ok) {
        buffer_append(reply->body, call->body.data, call->body.size);
    }
}

/* Never through a proxy, which would see the token. */
static bool ask_metadata(const char *path, struct buffer *body, struct error *error)
{
    const char *host = NULL;
    const char *variable =
        first_variable((const char *[]){"GCE_METADATA_HOST", "GCE_METADATA_ROOT", NULL}, &host);
    struct buffer url = {0};
    buffer_printf(&url, "http://%s/computeMetadata/v1/%s", variable ? host : METADATA_HOST, path);
    struct metadata_reply reply = {body, error, false};
    if (url.failed) {
        error_out_of_memory(error);
    } else if (!url_check(url.data, error)) {
        error_set(error, "GCE_METADATA_HOST must be a host, with at most a port");
    } else {
        const struct plan access = {
            .urls = {.items = &url.data, .count = 1},
            .headers = {.items = (char *[]){"Metadata-Flavor: Google"}, .count = 1},
            .proxy = ""};
        (void)caller_make_once(&access, &(struct scrape_config){0},
                               &(struct calls){.urls = &access.urls,
                                               .timeout_ns = METADATA_TIMEOUT_NS,
                                               .longest_body = LONGEST_METADATA_BYTES,
                                               .on_done = on_metadata,
                                               .context = &reply},
                               error); /* The reply is then not ok. */
    }
    buffer_free(&url);
    return reply.is_ok && (!body->failed || error_out_of_memory(error));
}

static bool ask_gcloud_for_token(const char *command, struct buffer *token)
{
    struct error unused;
    bool ok = access_token_get(&(struct token_source){.flag = "gcloud", .command = command}, token,
                               &unused);
    if (!ok) {
        buffer_clear(token);
    }
    return ok;
}

static bool ask_metadata_for_token(struct buffer *token, struct error *error)
{
    struct buffer body = {0};
    bool ok = ask_metadata("instance/service-accounts/default/token", &body, error);
    json_t *reply = ok ? json_loadb(buffer_text(&body), body.size, 0, NULL) : NULL;
    const char *text = json_string_value(json_object_get(reply, "access_token"));
    ok = ok && access_token_get(
                   &(struct token_source){.variable = "its reply", .token = text ? text : ""},
                   token, error);
    json_decref(reply);
    buffer_free(&body);
    return ok;
}

bool google_find_token(struct buffer *token, struct error *error)
{
    struct token_source given = {0};
    given.variable = first_variable(
        (const char *[]){"CLOUDSDK_AUTH_ACCESS_TOKEN", "GOOGLE_OAUTH_ACCESS_TOKEN", NULL},
        &given.token);
    if (given.variable) {
        return access_token_get(&given, token, error);
    }
    if (ask_gcloud_for_token("gcloud auth application-default print-access-token", token)) {
        return true;
    }
    if (variable_text(KEY_FILE_VARIABLE)) { /* Any other source would be another account. */
        return error_set(error,
                         KEY_FILE_VARIABLE " names a key, but gcloud made no token of it; "
                                           "install gcloud, or set CLOUDSDK_AUTH_ACCESS_TOKEN");
    }
    return ask_gcloud_for_token("gcloud auth print-access-token", token) ||
           ask_metadata_for_token(token, error) ||
           error_set(error,
                     "neither gcloud nor the metadata server (%.200s) gave a token for Google "
                     "Cloud; run `gcloud auth application-default login`, or set "
                     "CLOUDSDK_AUTH_ACCESS_TOKEN",
                     error->message);
}

/* Old projects have a domain and a colon before their name. */
static bool take_project(struct span text, struct buffer *project)
{
    text = span_trim(text, ASCII_SPACES);
    bool ok = text.size > 0 && isalnum((unsigned char)text.data[0]);
    for (size_t i = 0; ok && i < text.size; i++) {
        ok = isalnum((unsigned char)text.data[i]) || (text.data[i] && strchr("-.:", text.data[i]));
    }
    if (ok) {
        buffer_append(project, text.data, text.size);
    }
    return ok;
}

static bool ask_for_project(struct buffer *project, struct error *error)
{
    struct buffer said = {0};
    bool ok = access_token_run_command("gcloud config get-value project", &said, error) &&
              take_project(buffer_span(&said), project);
    buffer_clear(&said);
    ok = ok || (ask_metadata("project/project-id", &said, error) &&
                (take_project(buffer_span(&said), project) ||
                 error_set(error, "its reply is no project's id")));
    buffer_free(&said);
    return ok || error_set(error,
                           "neither gcloud nor the metadata server (%.200s) named a project of "
                           "Google Cloud; set GOOGLE_CLOUD_PROJECT",
                           error->message);
}

bool google_find_project(struct buffer *project, struct error *error)
{
    const char *given = NULL;
    const char *variable = first_variable(
        (const char *[]){"GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT", NULL},
        &given);
    bool ok = variable
                  ? take_project(span_of(given), project) ||
                        error_set(error, "%s must be a project's id, like my-project", variable)
                  : ask_for_project(project, error);
    return ok && (!project->failed || error_out_of_memory(error));
}
