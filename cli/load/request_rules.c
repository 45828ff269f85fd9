/* How the options for servers and requests depend on each other. What the URL gives away becomes a
 * default, and what is known of the provider is checked before any worker starts. */

#include <inttypes.h>
#include <stdio.h>

#include "cli/load/load_options.h"
#include "cli/workload/workload_setup.h"
#include "common/stats/series.h"
#include "worker/providers/detection.h"
#include "worker/providers/suitability.h"

static bool imply_from_url(struct options *options, const struct plan *plan, struct error *error)
{
    struct url_place place;
    if (plan->work == WORK_HTTP &&
        !options_imply(options, "provider", PROVIDER_PLAIN_HTTP, error)) {
        return false;
    }
    if (plan->provider && strcmp(plan->provider, PROVIDER_PLAIN_HTTP) == 0) {
        return options_imply(options, "task", plan_work_name(WORK_HTTP), error);
    }
    if (!url_locate(plan->urls.items[0], &place)) {
        return error_out_of_memory(error);
    }
    const struct provider *provider = detection_by_url(&place);
    if (provider && !options_imply(options, "provider", provider->name, error)) {
        return false;
    }
    if (!plan->provider && span_is(span_of(place.path + place.root_size), "/generate")) {
        return error_set(error,
                         "%s: several kinds of server have /generate; add --provider tgi, "
                         "jetstream, sax or naive-transformers",
                         options_origin(options, "host"));
    }
    enum work_kind work = WORK_GENERATE;
    bool is_chat = false;
    detection_work_in_path(plan->endpoint ? plan->endpoint : place.path, &work, &is_chat);
    bool chats = options_given(options, "chat")
                     ? plan->chat
                     : is_chat || plan->turns > 1 || options_given(options, "video");
    if ((options_given(options, "audio") && !chats) || options_given(options, "audio-length")) {
        work = WORK_TRANSCRIPTION;
    }
    return options_imply(options, "task", plan_work_name(work), error) &&
           options_imply(options, "chat", is_chat ? "on" : "off", error);
}

static bool check_model_names(const struct options *options, const struct text_list *models,
                              struct error *error)
{
    char labels[2][SERIES_MAX_TEXT_BYTES + 1];
    for (size_t i = 0; i < models->count; i++) {
        text_sanitize(labels[0], sizeof labels[0], span_of(models->items[i]));
        for (size_t earlier = 0; earlier < i; earlier++) {
            text_sanitize(labels[1], sizeof labels[1], span_of(models->items[earlier]));
            if (strcmp(labels[0], labels[1]) == 0) {
                return error_set(error,
                                 "%s names %s twice; name it once, and give it more requests with "
                                 "--model-weights",
                                 options_origin(options, "model"), labels[0]);
            }
        }
    }
    return true;
}

static bool check_one_each(const struct options *options, const char *name, size_t count,
                           const struct plan *plan, struct error *error)
{
    return count == 0 || count == plan->models.count ||
           error_set(error, "%s has %zu, but -m names %zu; give one for each model",
                     options_origin(options, name), count, plan->models.count);
}

static bool settle_models(struct options *options, const struct plan *plan, struct error *error)
{
    const char *per_model = options_origin(options, "rate-per-model");
    for (size_t i = 0; !options_given(options, "model") && i < plan->served_names.count; i++) {
        if (!options_imply(options, "model", plan->served_names.items[i], error)) {
            return false;
        }
    }
    if (plan->rate_per_model && plan->model_weights.count > 0) {
        return error_set(error, "%s gives each model the whole rate, and %s a share; keep one",
                         per_model, options_origin(options, "model-weights"));
    }
    if (plan->rate_per_model && !plan_is_paced(plan)) {
        return error_set(error, "%s needs a finite --qps; add one, or remove it", per_model);
    }
    return check_model_names(options, &plan->models, error) &&
           check_one_each(options, "model-weights", plan->model_weights.count, plan, error) &&
           check_one_each(options, "served-model-name", plan->served_names.count, plan, error);
}

/* The first option that would do nothing in this task, or NULL. */
static const char *idle_option(const struct plan *plan)
{
    bool is_transcription = plan->work == WORK_TRANSCRIPTION;
    if (plan->batch_size > 1 && plan_yields_text(plan)) {
        return "batch-size";
    }
    if (plan->num_inputs > 0 && (plan_yields_text(plan) || plan->work == WORK_HTTP)) {
        return "num-inputs";
    }
    if (plan->work == WORK_GENERATE) {
        return NULL;
    }
    if (plan->work == WORK_HTTP &&
        (plan->models.count > 0 || plan->extra_body || plan->batch_size > 1)) {
        return plan->extra_body ? "extra-body" : plan->batch_size > 1 ? "batch-size" : "model";
    }
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (plan->settings[setting].given &&
            !(is_transcription && setting == SETTING_TEMPERATURE)) {
            return plan_setting_name(setting);
        }
    }
    bool takes_messages = !is_transcription && plan->work != WORK_RERANK && plan->work != WORK_HTTP;
    return plan->choices > 1                     ? "n"
           : plan->best_of > 1                   ? "best-of"
           : plan->beam_search                   ? "use-beam-search"
           : plan->chat && !takes_messages       ? "chat"
           : plan->images > 0 && !takes_messages ? "image"
                                                 : NULL;
}

static bool check_task(const struct options *options, const struct plan *plan, struct error *error)
{
    const char *idle = idle_option(plan);
    if (idle) {
        return error_set(error, "%s does not go with --task %s; change one",
                         options_origin(options, idle), plan_work_name((size_t)plan->work));
    }
    if (plan->num_inputs % plan_inputs(plan) != 0 && plan->attached_kinds != 0) {
        return error_set(error,
                         "%s: a batch of images cannot be short; give a multiple of --batch-size",
                         options_origin(options, "num-inputs"));
    }
    if (plan->best_of > 0 && plan->best_of < plan->choices) {
        return error_set(error, "%s is below %s, the number to return; raise it",
                         options_origin(options, "best-of"), options_origin(options, "n"));
    }
    if (plan->beam_search && max_i64(plan->best_of, plan->choices) < 2) {
        return error_set(error, "%s needs the number of beams; add --n, as in --n 4",
                         options_origin(options, "use-beam-search"));
    }
    return plan->prompt_tokens * plan_inputs(plan) <= PLAN_MAX_TOKENS ||
           error_set(error, "%s times %s is more than %d tokens a request; lower one",
                     options_origin(options, "prompt-tokens"),
                     options_origin(options, "batch-size"), PLAN_MAX_TOKENS);
}

static bool settle_streaming(struct options *options, const struct plan *plan, struct error *error)
{
    const struct provider *provider = plan->provider ? provider_find(plan->provider) : NULL;
    const char *obstacle = provider_stream_obstacle(provider, plan);
    if ((obstacle || plan->work == WORK_TRANSCRIPTION) &&
        !options_imply(options, "stream", "off", error)) {
        return false;
    }
    if (provider) {
        return provider_check(provider, plan, error);
    }
    return !obstacle || !plan->stream ||
           error_set(error, "%s: no server streams %s; remove it",
                     options_origin(options, "stream"), obstacle);
}

static bool any_target_is_https(const struct plan *plan)
{
    bool found = false;
    for (size_t i = 0; i < plan->urls.count; i++) {
        found |= span_starts_in_any_case(span_of(plan->urls.items[i]), "https:");
    }
    return found;
}

bool request_settle_count(struct options *options, struct error *error)
{
    const struct plan *plan = &((struct load_settings *)options_settings(options))->plan;
    const char *origin = options_origin(options, "num-inputs");
    int64_t requests = divide_up(plan->num_inputs, plan_inputs(plan));
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, requests);
    /* A result's plan has both. */
    if (requests == 0 || requests == plan->num_requests) {
        return true;
    }
    if (options_given(options, "num-requests")) {
        return error_set(error, "%s makes %s requests, but %s asks for %" PRId64 "; keep one",
                         origin, text, options_origin(options, "num-requests"), plan->num_requests);
    }
    return options_set_for(options, "num-requests", origin, text, error);
}

bool request_finish(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct plan *plan = &settings->plan;
    /* Not from a file, since a result's plan states every default. */
    plan->insists_on_length =
        plan->ignore_eos && options_source(options, "ignore-eos") > OPTION_FROM_FILE;
    return imply_from_url(options, plan, error) && settle_models(options, plan, error) &&
           attachments_finish(options, &settings->attachments, plan, error) &&
           transport_options_finish(options, &settings->certificates, plan,
                                    any_target_is_https(plan), error) &&
           workload_finish(options, error) && check_task(options, plan, error) &&
           settle_streaming(options, plan, error);
}
