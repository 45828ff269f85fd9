#include "cli/workload/workload_setup.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "cli/load/load_options.h"
#include "cli/workload/lexicon.h"
#include "cli/workload/padding.h"
#include "cli/workload/samples.h"
#include "cli/workload/sonnet_trial.h"
#include "cli/workload/workload_rules.h"
#include "common/base/console.h"
#include "common/base/small_file.h"
#include "master/analysis/findings.h"
#include "master/hub/hub.h"

#define FALLBACK "The server's /tokenize counts instead, where it has one."

static void insist_on_tokenize(struct plan *plan)
{
    if (plan->calibration == CALIBRATION_IF_FREE) {
        plan->calibration = CALIBRATION_BY_TOKENIZE;
    }
}

static bool deflate_for_workers(struct span json, struct buffer *deflated)
{
    uLongf size = compressBound(json.size);
    char *room = buffer_reserve(deflated, size);
    bool ok = room && compress2((Bytef *)room, &size, (const Bytef *)json.data, json.size,
                                Z_BEST_SPEED) == Z_OK;
    if (ok) {
        buffer_commit(deflated, size);
    }
    return ok;
}

/* A sound tokenizer of a kind that we cannot read is no error: *is_unreadable is set, with the
 * cause. */
static struct tokenizer *read_tokenizer(struct load_settings *settings, bool *is_unreadable,
                                        struct error *error)
{
    struct workload_tokenizer *wanted = &settings->workload.tokenizer;
    struct buffer json = {0};
    struct tokenizer *tokenizer = NULL;
    char *path = hub_find_tokenizer(wanted->name, is_unreadable, error);
    if (path && small_file_read(path, TOKENIZER_MAX_FILE_BYTES, &json, error)) {
        enum tokenizer_fault fault = TOKENIZER_OUT_OF_MEMORY;
        tokenizer = tokenizer_load(buffer_span(&json), &fault, error);
        *is_unreadable = !tokenizer && fault == TOKENIZER_UNSUPPORTED;
        if (!tokenizer) {
            error_set(error, "%.200s: %s", wanted->name, error->message);
        }
    }
    if (tokenizer && plan_yields_text(&settings->plan) &&
        !deflate_for_workers(buffer_span(&json), &wanted->deflated)) {
        tokenizer_destroy(&tokenizer);
        error_out_of_memory(error);
    }
    settings->plan.tokenizer = wanted->deflated;
    settings->plan.tokenizer_bytes = (int64_t)json.size;
    buffer_free(&json);
    free(path);
    return tokenizer;
}

static bool choose_counter(struct options *options, struct sample_counter *counter,
                           struct findings *warnings, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct plan *plan = &settings->plan;
    bool is_unreadable = false;
    sample_counter_guess(counter);
    plan->calibration = !options_given(options, "calibrate") ? CALIBRATION_IF_FREE
                        : settings->workload.calibrates      ? CALIBRATION_BY_ANY_MEANS
                                                             : CALIBRATION_OFF;
    plan->names_tokenizer = settings->workload.tokenizer.name != NULL;
    if (!plan->names_tokenizer) {
        return true;
    }
    struct tokenizer *tokenizer = read_tokenizer(settings, &is_unreadable, error);
    if (tokenizer) {
        plan->counting = COUNTING_BY_TOKENIZER;
        return sample_counter_use_tokenizer(counter, tokenizer, error);
    }
    if (!is_unreadable) {
        return options_blame(options, "tokenizer", error);
    }
    size_t size = strlen(error->message);
    findings_add(warnings, "Throng cannot use this tokenizer: %s%s " FALLBACK, error->message,
                 size > 0 && error->message[size - 1] == '.' ? "" : ".");
    plan->counting = COUNTING_BY_SERVER;
    insist_on_tokenize(plan);
    return true;
}

static bool fit_prompts(struct options *options, struct sample_counter *counter,
                        struct findings *warnings, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct plan *plan = &settings->plan;
    int64_t special_tokens = plan->chat || plan->token_ids ? 0 : counter->base.special_tokens;
    plan->tokenizer_special_tokens = counter->base.special_tokens;
    bool needs_words = counter->tokenizer && plan_is_synthetic(plan);
    if (needs_words && !lexicon_fit(counter->tokenizer, special_tokens,
                                    &settings->workload.tokenizer.words, plan)) {
        return error_out_of_memory(error);
    }
    if (plan->token_ids && plan->scale.sizing != SIZING_EXACT) {
        return error_set(error,
                         "%s needs a tokenizer that Throng can read, with whole words in it; give "
                         "one with --tokenizer",
                         options_origin(options, "token-ids"));
    }
    if (needs_words && plan->scale.sizing != SIZING_EXACT) {
        findings_add(warnings, "The tokenizer has no words that are always one token, so prompts "
                               "cannot be exact. " FALLBACK);
        insist_on_tokenize(plan);
    } else if (!plan_is_synthetic(plan)) {
        plan->scale.special_tokens = special_tokens;
    }
    return true;
}

static bool check_fit(const struct options *options, struct findings *warnings, struct error *error)
{
    const struct load_settings *settings = options_settings(options);
    const struct plan *plan = &settings->plan;
    int64_t special_tokens = plan->length_rounding == ROUNDING_OUTWARD
                                 ? plan->tokenizer_special_tokens
                                 : plan->scale.special_tokens;
    bool holds_special_tokens = plan->dataset != DATASET_PADDED && !plan->adds_special_tokens;
    const char *name = plan->query_tokens > 0 ? "query-tokens" : "prompt-tokens";
    int64_t tokens = plan->query_tokens > 0 ? plan->query_tokens : plan->prompt_tokens;
    if (holds_special_tokens && tokens > 0 && tokens <= special_tokens) {
        return error_set(error,
                         "%s is %" PRId64 ", but the tokenizer's special tokens alone take %" PRId64
                         "; give at least %" PRId64,
                         options_origin(options, name), tokens, special_tokens, special_tokens + 1);
    }
    if (settings->workload.calibrates && plan->scale.sizing == SIZING_EXACT) {
        return error_set(error, "%s would do nothing here: %s makes the prompts exact; keep one",
                         options_origin(options, "calibrate"),
                         options_origin(options, "tokenizer"));
    }
    return plan->dataset != DATASET_SONNET ||
           sonnet_trial(plan, settings->workload.source.path, warnings) ||
           error_out_of_memory(error);
}

bool workload_finish(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct findings warnings = {.list = &settings->workload.source.warnings};
    struct sample_counter counter = {0};
    bool ok =
        workload_rules_choose_kind(options, error) &&
        choose_counter(options, &counter, &warnings, error) &&
        samples_load(options, &counter, &warnings, error) &&
        fit_prompts(options, &counter, &warnings, error) &&
        (settings->plan.dataset != DATASET_PADDED || padding_settle(options, &counter, error)) &&
        check_fit(options, &warnings, error) && (!warnings.failed || error_out_of_memory(error));
    sample_counter_free(&counter);
    settings->master.workload.warnings = *warnings.list;
    for (size_t i = 0; ok && i < warnings.list->count; i++) {
        console_note("Warning: %s", warnings.list->items[i]);
    }
    return ok;
}
