#include "cli/compat/locust/server.h"

#include "cli/compat/locust/arguments.h"
#include "cli/compat/model_list.h"
#include "common/base/console.h"
#include "common/url.h"

#define OLD_TOGETHER "together-legacy"

/* Borrowed, and NULL while unknown. */
struct identity {
    const char *provider;
    const char *model;
};

static const char *provider_in(const char *url)
{
    static const char *const signs[][2] = {{"fireworks.ai", "fireworks"},
                                           {"together", "together"},
                                           {"openai", "openai"},
                                           {"anyscale", "anyscale"}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strstr(url, signs[i][0])) {
            return signs[i][1];
        }
    }
    return NULL;
}

static const char *usual_model(const char *provider)
{
    return !provider                                       ? NULL
           : span_starts_with(span_of(provider), "triton") ? "ensemble"
           : strcmp(provider, "tgi") == 0                  ? "<unused>"
                                                           : NULL;
}

static bool take_owner(const json_t *entry, struct identity *identity, struct error *error)
{
    const char *owner = json_string_value(json_object_get(entry, "owned_by"));
    for (const char *const *name = locust_providers; owner && *name; name++) {
        if (strcmp(owner, *name) == 0) {
            identity->provider = *name;
            return true;
        }
    }
    return error_set(error,
                     "the model's owner in /v1/models is \"%.60s\", which names no provider; add "
                     "--provider, as in --provider openai",
                     owner ? owner : "");
}

static bool complete(const json_t *entries, struct identity *identity, struct error *error)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *id = json_string_value(json_object_get(entry, "id"));
        if (!identity->model || strcmp(id, identity->model) == 0) {
            identity->model = id;
            return identity->provider || take_owner(entry, identity, error);
        }
    }
    return error_set(error, "/v1/models does not list %.200s; check -m, or add --provider",
                     identity->model);
}

/* The script speaks Together's first protocol, and posts it to the URL itself. That has neither
 * chat nor several choices. */
static void set_together(struct translation *translation, const struct locust_arguments *arguments)
{
    struct url_place place = {0};
    translation->failed |= !url_locate(locust_url(arguments), &place);
    if (arguments->chats || arguments->choices > 1 || span_ends_with(span_of(place.path), "/v1")) {
        translation_set(translation, "provider", "provider", "together");
        return;
    }
    translation_set(translation, "provider", "provider", OLD_TOGETHER);
    translation_set(translation, "extra-body", NULL, "{\"ignore_eos\":true}");
    if (*place.path) {
        const char *own_path = place.path + place.root_size;
        translation_set(translation, "endpoint", NULL, "%s", *own_path ? own_path : "/");
    }
}

static bool set_identity(struct translation *translation, struct identity identity,
                         struct error *error)
{
    const struct options *options = translation->arguments;
    const char *provider = identity.provider ? identity.provider : "";
    if (strcmp(provider, "together") == 0) {
        set_together(translation, options_settings(options));
    } else if (*provider) {
        translation_set(translation, "provider", "provider", "%s", provider);
    }
    if (strcmp(provider, "fireworks") == 0 ||
        (!*provider && options_given(options, "prompt-cache-max-len"))) {
        translation_copy(translation, "prompt-cache-max-len", "prompt-cache-max-len");
    } else {
        translation_pass_over(translation, "prompt-cache-max-len", "only Fireworks takes it");
    }
    if (!identity.model) {
        return true;
    }
    translation_set(translation, "model", "model", "%s", identity.model);
    return !strchr(identity.model, ',') ||
           error_set(error, "the model's name has a comma, which Throng takes for two models; "
                            "give -m one without");
}

bool locust_translate_server(struct translation *translation, struct error *error)
{
    const struct locust_arguments *arguments = options_settings(translation->arguments);
    translation_set(translation, "host", "host", "%s", locust_url(arguments));
    if (arguments->urls.count > 1) {
        console_note("Note: of several URLs, only the last is used.");
    }
    struct identity identity = {arguments->provider, arguments->model};
    identity.provider = identity.provider ? identity.provider : provider_in(locust_url(arguments));
    identity.model = identity.model ? identity.model : usual_model(identity.provider);
    if ((identity.provider && identity.model) || arguments->own.prints_native) {
        return set_identity(translation, identity, error);
    }
    json_t *entries = model_list_ask(translation, "/v1/models", error);
    if (!entries && translation->failure_code == EXIT_CODE_COULD_NOT_START) {
        return error_set(error, "%s. With --provider and -m, that list is not needed.",
                         error->message);
    }
    bool ok = entries && complete(entries, &identity, error) &&
              set_identity(translation, identity, error);
    json_decref(entries);
    return ok;
}

const char *locust_provider_name(const char *native)
{
    return strcmp(native, OLD_TOGETHER) == 0 ? "together" : native;
}
