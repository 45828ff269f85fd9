#include "cli/compat/model_list.h"

#include "cli/load/load_options.h"
#include "common/base/clock.h"
#include "master/report/json_building.h"
#include "master/scrape/caller.h"

#define PATIENCE_NS (30 * NS_PER_S)
#define LONGEST_LIST_BYTES ((size_t)16 << 20)

struct answer {
    json_t *entries;
    struct error failure;
};

static void on_done(void *context, const struct call *call)
{
    struct answer *answer = context;
    if (!call->is_ok) {
        answer->failure = call->failure;
        return;
    }
    json_t *root = json_loadb(call->body.data, call->body.size, JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *entries = json_is_array(root) ? root : json_object_get(root, "data");
    answer->entries = json_array();
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if (json_string_length(json_object_get(entry, "id")) > 0) {
            answer->entries = appended(answer->entries, json_incref(entry));
        }
    }
    json_decref(root);
    error_set(&answer->failure, "it lists no model");
}

static void ask(const struct load_settings *settings, const struct text_list *urls,
                struct answer *answer)
{
    const struct calls calls = {.urls = urls,
                                .timeout_ns = PATIENCE_NS,
                                .longest_body = LONGEST_LIST_BYTES,
                                .on_done = on_done,
                                .context = answer};
    /* A failure leaves no entries. The token for server metrics is not for this server. */
    (void)caller_make_once(&settings->plan, &(struct scrape_config){0}, &calls, &answer->failure);
}

static json_t *ask_with(struct translation *translation, struct options *native, const char *path,
                        struct error *error)
{
    struct load_settings *settings = options_settings(native);
    const char *base_url = settings->plan.urls.items[0];
    bool is_https = span_starts_in_any_case(span_of(base_url), "https:");
    struct text_list urls = {0};
    struct answer answer = {0};
    if (!transport_options_finish(native, &settings->certificates, &settings->plan, is_https,
                                  error) ||
        !(caller_list_url(&urls, base_url, path) || error_out_of_memory(error))) {
        text_list_free(&urls);
        return NULL;
    }
    ask(settings, &urls, &answer);
    if (json_array_size(answer.entries) == 0) {
        json_decref(answer.entries);
        answer.entries = NULL;
        translation->failure_code = EXIT_CODE_COULD_NOT_START;
        error_set(
            error,
            "cannot learn the model from %s: %s. Check that address, and that the server is up",
            caller_show_url(urls.items[0]).text, answer.failure.message);
    }
    text_list_free(&urls);
    return answer.entries;
}

json_t *model_list_ask(struct translation *translation, const char *path, struct error *error)
{
    struct options *native = translation_make_options(translation, error);
    json_t *entries = native ? ask_with(translation, native, path, error) : NULL;
    options_destroy(&native);
    return entries;
}
