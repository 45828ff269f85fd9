#include "cli/workload/padding.h"

#include <inttypes.h>

#include "cli/load/load_options.h"
#include "common/padded.h"

#define MAX_PADDED_MB 64

/* Two are decoded, since a decoder may drop the space before the first or put one between them. */
static bool spell_token(struct tokenizer *tokenizer, uint32_t id, struct text_list *texts,
                        struct error *error)
{
    struct buffer one = {0};
    struct buffer two = {0};
    tokenizer_decode(tokenizer, &id, 1, false, &one);
    tokenizer_decode(tokenizer, (uint32_t[]){id, id}, 2, false, &two);
    bool ok = (!one.failed && !two.failed) || error_out_of_memory(error);
    if (ok && (one.size == 0 || two.size <= one.size || strlen(buffer_text(&two)) < two.size)) {
        ok = error_set(error, "token %" PRIu32 " has no text to repeat; choose another", id);
    }
    ok = ok && ((text_list_add(texts, buffer_span(&one)) &&
                 text_list_add(texts, (struct span){two.data + one.size, two.size - one.size})) ||
                error_out_of_memory(error));
    buffer_free(&one);
    buffer_free(&two);
    return ok;
}

static bool take_token(struct options *options, struct tokenizer *tokenizer, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct text_list *texts = &settings->workload.tokenizer.pad_token;
    const char *origin = options_origin(options, "pad-token-id");
    int64_t id = settings->workload.pad_token_id;
    if (!tokenizer) {
        return error_set(
            error, "%s needs a tokenizer that Throng can read; give one with --tokenizer", origin);
    }
    if ((size_t)id >= tokenizer_size(tokenizer)) {
        return error_set(error, "%s is %" PRId64 ", but the tokenizer's ids end at %zu; lower it",
                         origin, id, tokenizer_size(tokenizer) - 1);
    }
    if (!spell_token(tokenizer, (uint32_t)id, texts, error)) {
        return error_set(error, "%s: %s", origin, error->message);
    }
    settings->plan.pad_token = *texts;
    return strlen(texts->items[1]) * (size_t)settings->plan.prompt_tokens >> 20 < MAX_PADDED_MB ||
           error_set(error, "%s makes a prompt of more than %d MB; lower -p", origin,
                     MAX_PADDED_MB);
}

static bool count_prompt(struct plan *plan, struct token_counter *counter, struct error *error)
{
    struct buffer text = {0};
    padded_write(plan, 0, &text);
    bool ok = text.failed
                  ? error_out_of_memory(error)
                  : counter->count(counter, buffer_span(&text), &plan->padded_tokens, error);
    plan->padded_tokens += plan->scale.special_tokens;
    plan->padded_for_tokens = plan->prompt_tokens;
    buffer_free(&text);
    return ok;
}

bool padding_settle(struct options *options, struct sample_counter *counter, struct error *error)
{
    struct plan *plan = &((struct load_settings *)options_settings(options))->plan;
    if (options_given(options, "pad-token-id")) {
        if (!take_token(options, counter->tokenizer, error)) {
            return false;
        }
    } else if (plan->prompt_chars == 0 && plan->prompt_tokens < PADDED_REQUEST_TOKENS) {
        return error_set(
            error,
            "%s is %" PRId64
            ", but the request at the end of a padded prompt takes %d; give at least that",
            options_origin(options, "prompt-tokens"), plan->prompt_tokens, PADDED_REQUEST_TOKENS);
    }
    return !counter->tokenizer || count_prompt(plan, &counter->base, error);
}
