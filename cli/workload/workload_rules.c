#include "cli/workload/workload_rules.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/load/load_options.h"
#include "master/analysis/findings.h"
#include "worker/workload/lengths.h"

static bool names_rows(const char *prompt_text)
{
    return prompt_text[0] == '@' && span_ends_in_any_case(span_of(prompt_text), ".jsonl");
}

static bool imply_kind(struct options *options, struct plan *plan, enum dataset_kind kind,
                       struct error *error)
{
    plan->dataset = plan->dataset == DATASET_AUTO ? kind : plan->dataset;
    return options_imply(options, "dataset", plan_dataset_name((size_t)plan->dataset), error);
}

bool workload_rules_choose_kind(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct plan *plan = &settings->plan;
    const struct workload_settings *workload = &settings->workload;
    const char *kind = options_origin(options, "dataset");
    const char *path = options_origin(options, "dataset-path");
    const char *text = options_origin(options, "prompt-text");
    if (workload->prompt_text) {
        enum dataset_kind implied =
            names_rows(workload->prompt_text) ? DATASET_CUSTOM : DATASET_TEXT;
        return imply_kind(options, plan, implied, error) &&
               ((plan->dataset == implied && !workload->source.path) ||
                error_set(error, "%s and %s each give the prompts; keep one", text,
                          workload->source.path ? path : kind));
    }
    if (!workload->source.path && !imply_kind(options, plan, DATASET_RANDOM, error)) {
        return false;
    }
    bool needs_file = plan->dataset == DATASET_AUTO || plan->dataset >= DATASET_SONNET;
    if (needs_file != (workload->source.path != NULL)) {
        return error_set(error, "%s %s %s; %s", kind, plan_dataset_name((size_t)plan->dataset),
                         needs_file ? "needs a file" : "reads no file",
                         needs_file ? "give it with --dataset-path"
                                    : "remove --dataset-path, or name the file's kind");
    }
    return true;
}

static const char *const length_names[] = {"prompt-tokens", "max-tokens", "prefix-tokens",
                                           "num-prefixes"};
static const char *const length_defaults[DATASET_KIND_COUNT][COUNT_OF(length_names)] = {
    [DATASET_RANDOM] = {"512", "64"}, [DATASET_PREFIX_REPETITION] = {"256", "128", "256", "10"},
    [DATASET_PADDED] = {"512", "64"}, [DATASET_SONNET] = {"550", "150", "200"},
    [DATASET_TEXT] = {NULL, "64"},
};

struct culprit {
    char text[400];
};

/* Its origin; but the user who never gave it must be told where its value came from. */
static struct culprit culprit_of(const struct options *options, const char *name)
{
    int64_t kind = ((const struct load_settings *)options_settings(options))->plan.dataset;
    struct culprit culprit;
    snprintf(culprit.text, sizeof culprit.text, "%s", options_origin(options, name));
    for (size_t i = 0; i < COUNT_OF(length_names) && !options_given(options, name); i++) {
        if (length_defaults[kind][i] && strcmp(name, length_names[i]) == 0) {
            snprintf(culprit.text, sizeof culprit.text, "--%s (%s by default for --dataset %s)",
                     name, length_defaults[kind][i], plan_dataset_name((size_t)kind));
        }
    }
    return culprit;
}

static bool has_prompts(const struct plan *plan)
{
    return plan->work != WORK_TRANSCRIPTION && (plan->work != WORK_HTTP || plan->script);
}

static bool has_replies(const struct plan *plan)
{
    return plan->work == WORK_GENERATE || (plan->work == WORK_HTTP && plan->script);
}

static bool imply_lengths(struct options *options, const struct plan *plan, struct error *error)
{
    bool applies[] = {plan->prompt_chars == 0 && has_prompts(plan), has_replies(plan), true, true};
    for (size_t i = 0; i < COUNT_OF(length_names); i++) {
        const char *value = length_defaults[plan->dataset][i];
        if (value && applies[i] && !options_imply(options, length_names[i], value, error)) {
            return false;
        }
    }
    return true;
}

struct rule {
    const char *option;
    bool is_set;
    bool applies;
    const char *needs; /* completes "OPTION needs ..." */
};

static bool check_rules(const struct options *options, const struct rule *rules, size_t count,
                        struct error *error)
{
    for (const struct rule *rule = rules; rule < rules + count; rule++) {
        if (rule->is_set && !rule->applies) {
            return error_set(error, "%s would do nothing here: it needs %s",
                             culprit_of(options, rule->option).text, rule->needs);
        }
    }
    return true;
}

/* A file may be a result's plan, which has the default. */
static struct rule range_rule(const struct options *options, const char *name, double range,
                              int64_t distribution, const char *needs)
{
    return (struct rule){
        name, range != WORKLOAD_USUAL_RANGE || options_source(options, name) > OPTION_FROM_FILE,
        distribution == LENGTH_UNIFORM || distribution == LENGTH_NORMAL, needs};
}

static bool check_prompts(const struct options *options, const struct plan *plan,
                          struct error *error)
{
    bool is_random = plan->dataset <= DATASET_PREFIX_REPETITION && has_prompts(plan);
    bool takes_length = (is_random && plan->prompt_chars == 0) || plan->dataset == DATASET_SONNET;
    bool is_padded = plan->dataset == DATASET_PADDED;
    bool generates = plan->work == WORK_GENERATE;
    const char *length = "random prompts or a sonnet, without --prompt-chars; a file's are chosen "
                         "with --max-input-tokens";
    const struct rule rules[] = {
        {"prompt-tokens", plan->prompt_tokens > 0,
         takes_length || (is_padded && plan->prompt_chars == 0),
         is_padded ? "a prompt without --prompt-chars" : length},
        {"prompt-tokens-distribution", plan->prompt_tokens_distribution != LENGTH_CONSTANT,
         takes_length, length},
        {"prompt-tokens-cap", plan->prompt_tokens_cap > 0, takes_length, length},
        range_rule(options, "prompt-tokens-range", plan->prompt_tokens_range,
                   plan->prompt_tokens_distribution,
                   "--prompt-tokens-distribution uniform or normal"),
        {"prefix-tokens", plan->prefix_tokens > 0, takes_length, length},
        {"prompt-chars", plan->prompt_chars > 0, (is_random || is_padded) && !plan->token_ids,
         "random or padded prompts, as text"},
        {"pad-token-id", options_given(options, "pad-token-id"),
         is_padded && plan->prompt_chars == 0, "--dataset padded, without --prompt-chars"},
        {"dataset", is_padded, plan->work != WORK_RERANK, "a task other than rerank"},
        {"num-prefixes", plan->num_prefixes > 1, is_random && plan->prefix_tokens > 0,
         "random prompts and --prefix-tokens"},
        {"add-special-tokens", plan->adds_special_tokens, takes_length && plan->work != WORK_RERANK,
         "random prompts or a sonnet of -p tokens, and a task other than rerank"},
        {"query-tokens", plan->query_tokens > 0,
         plan->work == WORK_RERANK && is_random && takes_length,
         "--task rerank, with random texts of -p tokens"},
        {"same-query", plan->same_query, plan->query_tokens > 0 && plan->num_prefixes <= 1,
         "--query-tokens, and at most one prefix"},
        {"token-ids", plan->token_ids,
         plan_is_synthetic(plan) && !plan->chat && plan_inputs(plan) == 1 &&
             plan->work != WORK_RERANK && plan->attached_kinds == 0,
         "one synthetic prompt a request, without --chat or images"},

        {"max-tokens-cap", plan->max_tokens_cap > 0, generates, "--task generate"},
        {"max-tokens-distribution", plan->max_tokens_distribution != LENGTH_CONSTANT,
         plan->max_tokens > 0, "-o, the mean"},
        range_rule(options, "max-tokens-range", plan->max_tokens_range,
                   plan->max_tokens_distribution, "--max-tokens-distribution uniform or normal"),
        {"think-time", plan->think_ns > 0, plan->turns > 1, "--turns above 1"},
        {"think-time-distribution", plan->think_distribution != LENGTH_CONSTANT, plan->think_ns > 0,
         "--think-time"},
        {"turns", plan->turns > 1, generates && plan->chat, "--chat and --task generate"},
        {"turns", plan->turns > 1,
         !plan_is_trace(plan) && plan->dataset != DATASET_TEXT && !is_padded,
         "random prompts, a sonnet or a file of conversations"},
    };
    return check_rules(options, rules, COUNT_OF(rules), error);
}

static bool check_file_options(const struct options *options, const struct load_settings *settings,
                               struct error *error)
{
    const struct plan *plan = &settings->plan;
    const struct workload_settings *workload = &settings->workload;
    bool has_rows = plan->dataset >= DATASET_SHAREGPT;
    bool has_own_pace =
        options_given(options, "qps") || plan->burst_ns > 0 || plan->stages.count > 0;
    const char *rows = "a dataset of rows (--dataset-path)";
    const struct rule rules[] = {
        {"dataset-size", workload->size > 0, has_rows || plan->dataset == DATASET_SONNET, rows},
        {"oversample", !workload->oversamples, has_rows, rows},
        {"shuffle", !workload->shuffles,
         has_rows && (!plan_is_trace(plan) || plan->draw != DRAW_IN_TURN),
         "a dataset of rows (--dataset-path) that is not a trace"},
        {"draw", plan->draw != DRAW_IN_TURN, has_rows, rows},
        {"draw", plan->draw != DRAW_IN_TURN, !plan_is_trace(plan) || has_own_pace,
         "--qps or --burst, since a replay keeps the trace's order"},
        {"shuffle", !workload->shuffles, plan->draw != DRAW_DISTINCT,
         "a --draw other than distinct, which samples the whole file"},
        {"shuffle", !workload->shuffles, plan->draw != DRAW_RANDOM || workload->size > 0,
         "--dataset-size, since --draw random otherwise takes from all rows"},
        {"oversample", !workload->oversamples, plan->draw < DRAW_RANDOM,
         "a --draw without replacement: in-turn or distinct"},
        {"ignore-speakers", workload->ignores_speakers, plan->dataset == DATASET_SHAREGPT,
         "a ShareGPT file"},
        {"strict-dataset", workload->is_strict, has_rows || plan->dataset == DATASET_SONNET, rows},
        {"calibrate", workload->calibrates, plan_is_synthetic(plan), "random prompts or a trace"},
        {"min-input-tokens", options_given(options, "min-input-tokens"), has_rows, rows},
        {"max-input-tokens", options_given(options, "max-input-tokens"), has_rows, rows},
        {"min-output-tokens", options_given(options, "min-output-tokens"), has_rows, rows},
        {"max-output-tokens", options_given(options, "max-output-tokens"), has_rows, rows},
        {"max-total-tokens", options_given(options, "max-total-tokens"), has_rows, rows},
        {"dataset-category", workload->category != NULL,
         plan->dataset == DATASET_SPEC_BENCH || plan->dataset == DATASET_BURSTGPT,
         "Spec-Bench or BurstGPT"},
        {"prompt-column", workload->prompt_column != NULL, plan->dataset == DATASET_CUSTOM,
         "--dataset custom"},
        {"output-column", workload->output_column != NULL, plan->dataset == DATASET_CUSTOM,
         "--dataset custom"},
        {"trace-speed", workload->trace_speed != 1, plan_is_trace(plan) && !has_own_pace,
         "a trace, without --qps or --burst"},
        {"trace-block-tokens", plan->block_tokens != WORKLOAD_USUAL_BLOCK_TOKENS,
         plan->dataset == DATASET_MOONCAKE, "a Mooncake trace"},
        {"prompt-randomize",
         options_given(options, "prompt-randomize") && plan->randomize &&
             plan->dataset == DATASET_MOONCAKE,
         has_own_pace,
         "--qps or --burst, since it gives each pass through a trace new text, and a replay is one "
         "pass"},
        {"spawn-rate", plan->spawn_rate_per_s > 0, !plan_is_trace(plan),
         "users, but a trace has its own arrivals"},
        {"dataset", plan->dataset != DATASET_RANDOM,
         has_prompts(plan) || (plan->work == WORK_TRANSCRIPTION && plan->dataset == DATASET_CUSTOM),
         "a task with text, or a custom file with audio"},
    };
    return check_rules(options, rules, COUNT_OF(rules), error);
}

/* One command line often serves several tasks, and these cannot be taken to do anything. */
static bool drop_idle_lengths(const struct options *options, struct load_settings *settings,
                              struct error *error)
{
    struct plan *plan = &settings->plan;
    struct findings warnings = {.list = &settings->workload.source.warnings};
    const struct {
        const char *option;
        int64_t *value;
        bool applies;
    } lengths[] = {
        {"max-tokens", &plan->max_tokens, has_replies(plan)},
        {"prompt-tokens", &plan->prompt_tokens, has_prompts(plan)},
    };
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        if (*lengths[i].value > 0 && !lengths[i].applies) {
            findings_add(&warnings, "%s does nothing with --task %s.",
                         options_origin(options, lengths[i].option),
                         plan_work_name((size_t)plan->work));
            *lengths[i].value = 0;
        }
    }
    return !warnings.failed || error_out_of_memory(error);
}

static bool check_cap(const struct options *options, const char *cap_name, int64_t cap,
                      const char *name, int64_t length, struct error *error)
{
    return cap == 0 || cap >= length ||
           error_set(
               error,
               "%s is %" PRId64 ", below the %" PRId64 " of %s; raise the cap or lower the length",
               options_origin(options, cap_name), cap, length, culprit_of(options, name).text);
}

static bool check_query(const struct options *options, const struct plan *plan, struct error *error)
{
    return plan->query_tokens == 0 ||
           plan->query_tokens + LENGTHS_SEPARATOR_TOKENS < plan->prompt_tokens ||
           error_set(error, "%s and a separator leave nothing of %s for a document; lower it",
                     options_origin(options, "query-tokens"),
                     culprit_of(options, "prompt-tokens").text);
}

bool workload_rules_apply_kind(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct plan *plan = &settings->plan;
    if (!imply_kind(options, plan, (enum dataset_kind)plan->dataset, error) ||
        !imply_lengths(options, plan, error) || !drop_idle_lengths(options, settings, error) ||
        (plan->turns > 1 && !options_imply(options, "chat", "on", error))) {
        return false;
    }
    if (plan->dataset == DATASET_SONNET && plan->prefix_tokens >= plan->prompt_tokens) {
        return error_set(
            error, "%s is a part of a sonnet's length, so it must be below %s; lower it",
            culprit_of(options, "prefix-tokens").text, culprit_of(options, "prompt-tokens").text);
    }
    return check_prompts(options, plan, error) && check_file_options(options, settings, error) &&
           check_query(options, plan, error) &&
           (output_cap_is_reachable(plan) ||
            check_cap(options, "max-tokens-cap", plan->max_tokens_cap, "max-tokens",
                      plan->max_tokens, error)) &&
           check_cap(options, "prompt-tokens-cap", plan->prompt_tokens_cap, "prompt-tokens",
                     plan->prompt_tokens, error);
}
