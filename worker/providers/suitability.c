#include "worker/providers/suitability.h"

#include <stdio.h>

#include "worker/providers/detection.h"

#define WISH_CAPACITY 80

static bool can(const struct provider *provider, enum ability ability)
{
    return (provider->abilities & ability) != 0;
}

static bool takes_images(const struct provider *provider, const struct plan *plan)
{
    if (plan->work == WORK_GENERATE) {
        return can(provider, plan->chat ? CAN_CHAT_IMAGES : CAN_PROMPT_IMAGES);
    }
    return can(provider, provider_embeds_messages(provider, plan) ? CAN_CHAT_EMBEDDINGS
                                                                  : CAN_IMAGE_EMBEDDINGS);
}

static bool takes_setting(const struct provider *provider, const struct plan *plan,
                          enum setting setting)
{
    bool needs_chat = setting == SETTING_LOGPROBS && provider->has_logprobs_only_in_chat;
    return provider->setting_names[setting] && (plan->chat || !needs_chat);
}

/* Models that share one served name are only labels for parts of the load. */
static bool names_several_models(const struct plan *plan)
{
    bool differ = false;
    for (size_t i = 1; i < plan->models.count; i++) {
        differ |= strcmp(plan_served_name(plan, i), plan_served_name(plan, 0)) != 0;
    }
    return differ;
}

static const char *lacking_form(const struct provider *provider, const struct plan *plan)
{
    bool generates = plan->work == WORK_GENERATE;
    if (plan->chat &&
        !(generates ? provider->chat_path != NULL : can(provider, CAN_CHAT_EMBEDDINGS))) {
        return generates ? "--chat" : "--chat with this task";
    }
    if (plan_attaches(plan, ATTACHMENT_IMAGE) && !takes_images(provider, plan)) {
        return generates && takes_images(provider, &(struct plan){.chat = true})
                   ? "images without --chat"
                   : "images";
    }
    if ((plan_attaches(plan, ATTACHMENT_AUDIO) && !can(provider, CAN_CHAT_AUDIO)) ||
        (plan_attaches(plan, ATTACHMENT_VIDEO) && !can(provider, CAN_CHAT_VIDEO))) {
        return plan_attaches(plan, ATTACHMENT_VIDEO) ? "video" : "audio in a chat";
    }
    if (plan->token_ids && !can(provider, CAN_TOKEN_IDS)) {
        return "--token-ids";
    }
    if (!generates && provider_embeds_messages(provider, plan) && plan_inputs(plan) > 1) {
        return "--batch-size with --chat or --image";
    }
    if (!generates && !provider_embeds_messages(provider, plan) &&
        plan->images > plan_inputs(plan)) {
        return "more images than --batch-size";
    }
    if (generates && plan->insists_on_length && !can(provider, CAN_FORCE_LENGTH)) {
        return "--ignore-eos";
    }
    if (generates && !plan->stream && !can(provider, CAN_NOT_STREAM)) {
        return "--no-stream";
    }
    return names_several_models(plan) && !can(provider, CAN_PICK_MODEL) ? "several models (-m)"
                                                                        : NULL;
}

static const char *lacking_search(const struct provider *provider, const struct plan *plan)
{
    if (plan->beam_search && !can(provider, CAN_BEAM_SEARCH)) {
        return "--use-beam-search";
    }
    if (plan->best_of > 1 && !can(provider, CAN_BEST_OF)) {
        return "--best-of";
    }
    const struct plan_setting *temperature = &plan->settings[SETTING_TEMPERATURE];
    if (plan->best_of > 1 && provider->generation == &tgi_api && temperature->given &&
        temperature->value == 0) {
        return "--best-of with --temperature 0";
    }
    bool returns_beams = plan->beam_search && !can(provider, CAN_BEST_OF);
    if (plan->choices <= 1 || can(provider, CAN_CHOICES) || returns_beams) {
        return NULL;
    }
    return !can(provider, CAN_STREAM_CHOICES) ? "--n"
           : plan->stream                     ? NULL
                                              : "--n with --no-stream";
}

/* False if it lacks nothing; otherwise `wish` is the first thing, as the user would write it. */
static bool find_lack(const struct provider *provider, const struct plan *plan,
                      char wish[WISH_CAPACITY])
{
    if (!provider->paths[plan->work]) {
        return snprintf(wish, WISH_CAPACITY, "--task %s", plan_work_name((size_t)plan->work)) > 0;
    }
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (plan->settings[setting].given && !takes_setting(provider, plan, setting)) {
            return snprintf(wish, WISH_CAPACITY, "--%s%s", plan_setting_name(setting),
                            provider->setting_names[setting] ? " without --chat" : "") > 0;
        }
    }
    const char *lack = lacking_form(provider, plan);
    lack = lack ? lack : lacking_search(provider, plan);
    return lack && snprintf(wish, WISH_CAPACITY, "%s", lack) > 0;
}

const char *provider_stream_obstacle(const struct provider *provider, const struct plan *plan)
{
    if (!plan_yields_text(plan)) {
        return "this task";
    }
    if (plan->beam_search || plan->best_of > plan_choices(plan)) {
        return plan->beam_search ? "beam search" : "--best-of";
    }
    if (!provider) {
        return NULL;
    }
    if (plan->work == WORK_TRANSCRIPTION) {
        return can(provider, CAN_STREAM_TRANSCRIPTION) ? NULL : "a transcription";
    }
    if (!can(provider, CAN_STREAM)) {
        return "any reply";
    }
    if (plan->choices > 1 && !can(provider, CAN_STREAM_CHOICES)) {
        return "several choices (--n)";
    }
    bool lacks_logprobs =
        plan->settings[SETTING_LOGPROBS].given && !can(provider, CAN_STREAM_LOGPROBS);
    return lacks_logprobs ? "--logprobs" : NULL;
}

static bool refuse(const struct provider *provider, const struct plan *plan, const char *wish,
                   struct error *error)
{
    if (!provider->generation && !provider->paths[WORK_HTTP] && plan->work == WORK_GENERATE) {
        return error_set(error, "%s generates no text; add --task embeddings or --task rerank.",
                         provider->name);
    }
    struct buffer others = {0};
    char unused[WISH_CAPACITY];
    for (size_t i = 1; provider_at(i); i++) {
        if (!find_lack(provider_at(i), plan, unused)) {
            buffer_printf(&others, "%s%s", others.size > 0 ? ", " : "", provider_at(i)->name);
        }
    }
    error_set(error, "%s does not take %s. Change that%s%s%s.", provider->name, wish,
              others.size > 0 ? ", or give the right --provider (these would do: " : "",
              buffer_text(&others), others.size > 0 ? ")" : "");
    buffer_free(&others);
    return false;
}

bool provider_check(const struct provider *provider, const struct plan *plan, struct error *error)
{
    struct url_place place;
    if (!url_locate(plan->urls.items[0], &place)) {
        return error_out_of_memory(error);
    }
    if (provider->at_vendor && detection_is_vendors(provider, &place)) {
        provider = provider->at_vendor;
    }
    char wish[WISH_CAPACITY];
    if (find_lack(provider, plan, wish)) {
        return refuse(provider, plan, wish, error);
    }
    const char *obstacle = plan->stream ? provider_stream_obstacle(provider, plan) : NULL;
    return !obstacle ||
           error_set(error, "%s cannot stream %s; add --no-stream.", provider->name, obstacle);
}
