#include "cli/compat/vllm/server.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/compat/model_list.h"
#include "cli/compat/vllm/arguments.h"
#include "common/url.h"
#include "master/hub/hub.h"

static void write_base_url(struct translation *translation, struct buffer *url)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const char *host = arguments->host;
    const char *scheme_end = strstr(host, "://");
    if (!scheme_end) {
        bool needs_brackets = host[0] != '[' && strchr(host, ':');
        buffer_printf(url, needs_brackets ? "http://[%s]" : "http://%s", host);
    } else {
        buffer_append_text(url, host);
    }
    bool has_room = !scheme_end || !strpbrk(scheme_end + strlen("://"), ":/?");
    if (has_room && (translation_use(translation, "port") || !scheme_end)) {
        buffer_printf(url, ":%" PRId64, arguments->port);
    }
}

/* vLLM appends the path to the URL as it is, whereas Throng first takes a "/v1" off that. */
static void set_endpoint(struct translation *translation, const char *url)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const char *path = arguments->endpoint;
    struct url_place place;
    struct error unused;
    if (!path) {
        return;
    }
    path += path[0] == '/';
    const char *cut =
        url_check(url, &unused) && url_locate(url, &place) ? place.path + place.root_size : "";
    bool is_repeated = *cut && span_starts_with(span_of(path), cut + 1);
    translation_set(translation, "endpoint", "endpoint", "%s/%s", is_repeated ? "" : cut, path);
}

static void set_server(struct translation *translation, const struct vllm_arguments *arguments)
{
    struct buffer url = {0};
    if (arguments->base_urls.count > 0) {
        translation_set_each(translation, "host", "base-url", &arguments->base_urls);
        buffer_append_text(&url, arguments->base_urls.items[0]);
    } else {
        write_base_url(translation, &url);
        translation_set(translation, "host", "host", "%s", buffer_text(&url));
    }
    set_endpoint(translation, buffer_text(&url));
    translation->failed |= url.failed;
    buffer_free(&url);
    translation_set_each(translation, "header", "header", &arguments->headers);
    translation_copy(translation, "insecure", "insecure");
    if (arguments->api_key) {
        translation_set(translation, "api-key", "api-key", "%s", arguments->api_key);
    }
}

/* Requests name its `id`, and the result and the tokenizer its `root`. */
static bool take_first_model(struct translation *translation, struct vllm_arguments *arguments,
                             struct error *error)
{
    json_t *entries = model_list_ask(translation, "/v1/models", error);
    if (!entries) {
        return false;
    }
    const json_t *first = json_array_get(entries, 0);
    const char *id = json_string_value(json_object_get(first, "id"));
    const char *root = json_string_value(json_object_get(first, "root"));
    bool ok = text_replace(&arguments->model, root && *root ? root : id) &&
              (arguments->served_name || text_replace(&arguments->served_name, id));
    json_decref(entries);
    return ok || error_out_of_memory(error);
}

static bool set_models(struct translation *translation, struct vllm_arguments *arguments,
                       struct error *error)
{
    if (!translation_use(translation, "model") && !arguments->own.prints_native &&
        !take_first_model(translation, arguments, error)) {
        return false;
    }
    if (arguments->lora_modules.count > 0) {
        translation_set_each(translation, "model", "lora-modules", &arguments->lora_modules);
        return true;
    }
    if (arguments->model) {
        translation_set(translation, "model", "model", "%s", arguments->model);
    }
    if (arguments->served_name) {
        translation_set(translation, "served-model-name", "served-model-name", "%s",
                        arguments->served_name);
    }
    return true;
}

/* A model's name is often no tokenizer's, and the user who gave none needs the way out. */
static bool check_model_tokenizer(const char *name, struct error *error)
{
    bool has_other_format = false;
    char *path = hub_find_tokenizer(name, &has_other_format, error);
    bool ok = path || has_other_format;
    free(path);
    return ok || error_set(error,
                           "the model has no tokenizer here; give --tokenizer, or do without by "
                           "--skip-tokenizer-init. %.500s",
                           error->message);
}

static bool set_tokenizer(struct translation *translation, const struct vllm_arguments *arguments,
                          struct error *error)
{
    const char *name = vllm_tokenizer_of(arguments);
    translation_use(translation, "skip-tokenizer-init");
    if (name) {
        translation_set(translation, "tokenizer", arguments->tokenizer ? "tokenizer" : "model",
                        "%s", name);
    }
    return !name || arguments->tokenizer || arguments->own.prints_native ||
           check_model_tokenizer(name, error);
}

bool vllm_translate_server(struct translation *translation, struct error *error)
{
    struct vllm_arguments *arguments = options_settings(translation->arguments);
    set_server(translation, arguments);
    return set_models(translation, arguments, error) &&
           set_tokenizer(translation, arguments, error);
}
