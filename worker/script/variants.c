#include "worker/script/variants.h"

#include <stdlib.h>

#include "common/url.h"
#include "worker/providers/suitability.h"

#define KEPT_VARIANTS 32

struct kept {
    struct buffer key; /* empty if unused */
    json_t *wishes;
    char *extra_body;
    char *url;
    char *model;
    struct variant variant;
};

struct variants {
    const struct request_maker *usual;
    struct span server_info;
    struct kept kept[KEPT_VARIANTS];
    size_t next;
};

static void forget(struct kept *kept)
{
    buffer_free(&kept->key);
    json_decref(kept->wishes);
    free(kept->extra_body);
    request_maker_free(&kept->variant.maker);
    *kept = (struct kept){0};
}

struct variants *variants_new(const struct request_maker *usual, struct span server_info)
{
    struct variants *variants = calloc(1, sizeof *variants);
    if (variants) {
        variants->usual = usual;
        variants->server_info = server_info;
    }
    return variants;
}

void variants_destroy(struct variants **variants)
{
    for (size_t i = 0; *variants && i < KEPT_VARIANTS; i++) {
        forget(&(*variants)->kept[i]);
    }
    free(*variants);
    *variants = NULL;
}

/* Not const, since a plan's texts are not. */
static char *text_wish(const struct kept *kept, const char *key)
{
    return (char *)json_string_value(json_object_get(kept->wishes, key));
}

/* The options for one task mean nothing in another. */
static void choose_task(const struct kept *kept, struct plan *plan)
{
    const char *task = text_wish(kept, "task");
    int64_t work = 0;
    while (work < WORK_RERANK && strcmp(plan_work_name((size_t)work), task ? task : "") != 0) {
        work++;
    }
    bool is_chat = json_is_true(json_object_get(kept->wishes, "chat"));
    if (work != plan->work) {
        memset(plan->settings, 0, sizeof plan->settings);
        plan->choices = plan->best_of = 0;
        plan->beam_search = false;
        plan->extra_body = plan->endpoint = NULL;
        plan->stream = true;
    }
    plan->work = work;
    plan->chat = is_chat;
    plan->batch_size = work == WORK_GENERATE ? 0 : 2; /* a list, of whatever length */
    plan->attached_kinds = 0;
    plan->token_ids = false;
    plan->request_id_prefix = NULL;
}

static bool is_path(const char *text)
{
    bool ok = text[0] == '/';
    for (; ok && *text; text++) {
        ok = (unsigned char)*text > ' ' && *text != 0x7F;
    }
    return ok;
}

static bool choose_server(struct kept *kept, struct plan *plan, struct error *error)
{
    const char *provider = text_wish(kept, "provider");
    kept->url = text_wish(kept, "url");
    kept->variant.url = kept->url;
    if (kept->url) {
        plan->urls = (struct text_list){.items = &kept->url, .count = 1};
        plan->endpoint = NULL;
    }
    if (text_wish(kept, "endpoint")) {
        plan->endpoint = text_wish(kept, "endpoint");
    }
    if (provider && !provider_find(provider)) {
        return error_set(error, "there is no provider \"%.40s\"; `throng help run` lists them",
                         provider);
    }
    bool is_plain = strcmp(plan->provider, PROVIDER_PLAIN_HTTP) == 0;
    if (is_plain && !text_wish(kept, "model")) {
        return error_set(error, "with --provider http, a call to a model needs the option model");
    }
    if (provider || is_plain) {
        plan->provider = (char *)(provider ? provider_find(provider) : provider_at(0))->name;
    }
    return (!plan->endpoint || is_path(plan->endpoint) ||
            error_set(error, "the option endpoint must begin with /, and hold no spaces")) &&
           (!kept->url || url_check(kept->url, error));
}

static void choose_model(struct kept *kept, struct plan *plan)
{
    kept->model = text_wish(kept, "model");
    kept->variant.model = kept->model ? VARIANT_OTHER_MODEL : VARIANT_ANY_MODEL;
    for (size_t i = 0; kept->model && i < plan->models.count; i++) {
        if (strcmp(plan->models.items[i], kept->model) == 0) {
            kept->variant.model = (int64_t)i;
        }
    }
    if (kept->variant.model == VARIANT_OTHER_MODEL) {
        plan->models = (struct text_list){.items = &kept->model, .count = 1};
        plan->served_names = (struct text_list){0};
    }
}

static void choose_sampling(const struct kept *kept, struct plan *plan)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const json_t *value =
            json_object_get(json_object_get(kept->wishes, "settings"), plan_setting_name(setting));
        if (json_is_number(value)) {
            plan->settings[setting] = (struct plan_setting){json_number_value(value), true};
        }
    }
    const json_t *ignore_eos = json_object_get(kept->wishes, "ignore_eos");
    const json_t *stream = json_object_get(kept->wishes, "stream");
    plan->ignore_eos = ignore_eos ? json_is_true(ignore_eos) : plan->ignore_eos;
    plan->insists_on_length &= plan->ignore_eos;
    plan->stream =
        stream ? json_is_true(stream)
               : plan->stream && !provider_stream_obstacle(provider_find(plan->provider), plan);
}

static bool add_extra(struct kept *kept, struct plan *plan)
{
    json_t *extra = json_object_get(kept->wishes, "extra");
    if (json_object_size(extra) == 0) {
        return true;
    }
    json_t *merged = json_loads(plan->extra_body ? plan->extra_body : "{}", 0, NULL);
    if (merged && json_object_update_recursive(merged, extra) == 0) {
        plan->extra_body = kept->extra_body = json_dumps(merged, JSON_COMPACT);
    }
    json_decref(merged);
    return kept->extra_body != NULL;
}

static bool make(const struct variants *variants, struct kept *kept, struct span wishes,
                 struct error *error)
{
    const struct request_maker *usual = variants->usual;
    struct variant *variant = &kept->variant;
    struct plan *plan = &variant->plan;
    json_error_t fault;
    kept->wishes = json_loadb(wishes.data, wishes.size, 0, &fault);
    if (!kept->wishes) {
        return error_set(error, "the call's options cannot be sent: %s", fault.text);
    }
    *plan = *usual->plan;
    choose_task(kept, plan);
    if (!choose_server(kept, plan, error)) {
        return false;
    }
    choose_model(kept, plan);
    choose_sampling(kept, plan);
    const struct provider *provider = provider_find(plan->provider);
    struct span info =
        provider == usual->provider && !kept->url ? variants->server_info : span_of("");
    if (!(add_extra(kept, plan) || error_out_of_memory(error)) ||
        !provider_check(provider, plan, error) ||
        !request_maker_init(&variant->maker, plan, usual->credentials, info, error)) {
        return false;
    }
    variant->terms = reply_terms_of(provider, plan);
    variant->terms.keeps_body = plan->work != WORK_GENERATE;
    variant->terms.output.is_forced = variant->maker.forces_length;
    variant->terms.output.keeps_text = plan->work == WORK_GENERATE;
    buffer_append(&kept->key, wishes.data, wishes.size);
    return !kept->key.failed || error_out_of_memory(error);
}

const struct variant *variants_find(struct variants *variants, struct span wishes,
                                    struct error *error)
{
    for (struct kept *kept = variants->kept; kept < variants->kept + KEPT_VARIANTS; kept++) {
        if (kept->wishes && span_equals(buffer_span(&kept->key), wishes)) {
            return &kept->variant;
        }
    }
    struct kept *kept = &variants->kept[variants->next];
    forget(kept);
    if (!make(variants, kept, wishes, error)) {
        forget(kept);
        return NULL;
    }
    variants->next = (variants->next + 1) % KEPT_VARIANTS;
    return &kept->variant;
}
