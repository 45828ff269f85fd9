#include "cli/workload/workload_options.h"

#include <stdlib.h>

#include "cli/load/load_options.h"
#include "common/json/quote.h"

static const char *const length_distributions[] = {
    [LENGTH_CONSTANT] = "constant",
    [LENGTH_UNIFORM] = "uniform",
    [LENGTH_NORMAL] = "normal",
    [LENGTH_EXPONENTIAL] = "exponential",
    NULL,
};

static const char *const length_roundings[] = {
    [ROUNDING_NEAREST] = "nearest",
    [ROUNDING_DOWN] = "down",
    [ROUNDING_OUTWARD] = "outward",
    NULL,
};

static const char *const sample_draws[] = {
    [DRAW_IN_TURN] = "in-turn",
    [DRAW_DISTINCT] = "distinct",
    [DRAW_RANDOM] = "random",
    [DRAW_C_RAND] = "c-rand",
    NULL,
};

static const char *const dataset_kinds[] = {
    [DATASET_AUTO] = "auto",
    [DATASET_RANDOM] = "random|synthetic",
    [DATASET_PREFIX_REPETITION] = "prefix-repetition|prefix_repetition",
    [DATASET_PADDED] = "padded",
    [DATASET_SONNET] = "sonnet",
    [DATASET_TEXT] = "text",
    [DATASET_SHAREGPT] = "sharegpt",
    [DATASET_CUSTOM] = "custom|jsonl|json|csv|hf",
    [DATASET_SPEC_BENCH] = "spec-bench|spec_bench",
    [DATASET_MOONCAKE] = "mooncake",
    [DATASET_BURSTGPT] = "burstgpt",
    [DATASET_AZURE] = "azure",
    NULL,
};

static void release_source(void *field)
{
    struct workload_source *source = field;
    option_release_text((void *)&source->path);
    dataset_free(&source->dataset);
    free(source->draws.items);
    source->draws = (plan_integers){0};
    text_list_free(&source->warnings);
}

static void release_tokenizer(void *field)
{
    struct workload_tokenizer *tokenizer = field;
    option_release_text((void *)&tokenizer->name);
    buffer_free(&tokenizer->deflated);
    text_list_free(&tokenizer->words);
    text_list_free(&tokenizer->pad_token);
}

static bool parse_passage(const struct option *option, const char *text, void *field,
                          struct error *error)
{
    (void)option;
    json_t *checked = json_string(text);
    json_decref(checked);
    if (!checked || !*text) {
        return error_set(error, "the text is %s",
                         *text ? "not UTF-8; convert it"
                               : "empty; give one, or leave the option out");
    }
    return text_replace(field, text) || error_out_of_memory(error);
}

/* The next two types' fields start with their text. */
static const struct option_type source_type = {
    .placeholder = "FILE",
    .parse = option_parse_text,
    .record = option_record_text,
    .release = release_source,
};
static const struct option_type tokenizer_type = {
    .placeholder = "FILE|NAME",
    .parse = option_parse_text,
    .record = option_record_text,
    .release = release_tokenizer,
};
static const struct option_type passage_type = {
    .placeholder = "TEXT",
    .parse = parse_passage,
    .record = option_record_text,
    .release = option_release_text,
};

static const struct option lengths_options[] = {
    {
        .name = "prompt-tokens",
        .letter = 'p',
        .type = &option_integer,
        .offset = offsetof(struct plan, prompt_tokens),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Length of each synthetic prompt or input, or the mean of its distribution; 512 if "
                "not given",
    },
    {
        .name = "prompt-tokens-distribution",
        .type = &option_choice,
        .offset = offsetof(struct plan, prompt_tokens_distribution),
        .choices = length_distributions,
        .fallback = "constant",
        .help = "How prompt lengths vary",
    },
    {
        .name = "prompt-tokens-range",
        .type = &option_real,
        .offset = offsetof(struct plan, prompt_tokens_range),
        .fallback = OPTION_LITERAL(WORKLOAD_USUAL_RANGE),
        .max = "10",
        .help = "As a share of --prompt-tokens, the half-width of uniform lengths or the standard "
                "deviation of normal ones",
    },
    {
        .name = "prompt-tokens-cap",
        .type = &option_integer,
        .offset = offsetof(struct plan, prompt_tokens_cap),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Longest prompt; no less than --prompt-tokens",
    },
    {
        .name = "prompt-chars",
        .type = &option_integer,
        .offset = offsetof(struct plan, prompt_chars),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Length of each synthetic prompt in characters, instead of -p",
    },
    {
        .name = "max-tokens",
        .letter = 'o',
        .type = &option_integer,
        .offset = offsetof(struct plan, max_tokens),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Output length to ask for, or the mean of its distribution; if not given, a "
                "dataset's own or else 64",
    },
    {
        .name = "max-tokens-distribution",
        .type = &option_choice,
        .offset = offsetof(struct plan, max_tokens_distribution),
        .choices = length_distributions,
        .fallback = "constant",
        .help = "How output lengths vary",
    },
    {
        .name = "max-tokens-range",
        .type = &option_real,
        .offset = offsetof(struct plan, max_tokens_range),
        .fallback = OPTION_LITERAL(WORKLOAD_USUAL_RANGE),
        .max = "10",
        .help = "As a share of --max-tokens, the half-width of uniform lengths or the standard "
                "deviation of normal ones",
    },
    {
        .name = "max-tokens-cap",
        .type = &option_integer,
        .offset = offsetof(struct plan, max_tokens_cap),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Longest output to ask for; below --max-tokens only with a distribution",
    },
    {
        .name = "length-rounding",
        .type = &option_choice,
        .offset = offsetof(struct plan, length_rounding),
        .choices = length_roundings,
        .fallback = "nearest",
        .help = "How drawn lengths become whole: down cuts normal and exponential ones, and "
                "outward widens a uniform range",
    },
};

const struct option_section lengths_section = OPTION_SECTION("Lengths", lengths_options);

static const struct option synthetic_options[] = {
    {
        .name = "prefix-tokens",
        .type = &option_integer,
        .offset = offsetof(struct plan, prefix_tokens),
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help =
            "Put a shared prefix of this length before each prompt; in a sonnet it is a part of -p",
    },
    {
        .name = "num-prefixes",
        .type = &option_integer,
        .offset = offsetof(struct plan, num_prefixes),
        .min = "1",
        .max = "1000000000",
        .help = "How many different prefixes there are; 1 if not given",
    },
    {
        .name = "add-special-tokens",
        .type = &option_switch,
        .offset = offsetof(struct plan, adds_special_tokens),
        .fallback = "off",
        .help = "Let -p be the text alone, so that a start token comes on top of it",
    },
    {
        .name = "query-tokens",
        .type = &option_integer,
        .offset = offsetof(struct plan, query_tokens),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "The query's share of -p in a rerank; a quarter, up to 32, if not given",
    },
    {
        .name = "same-query",
        .type = &option_switch,
        .offset = offsetof(struct plan, same_query),
        .fallback = "off",
        .help = "Send the same query in every rerank; needs --query-tokens",
    },
    {
        .name = "token-ids",
        .type = &option_switch,
        .offset = offsetof(struct plan, token_ids),
        .fallback = "off",
        .help =
            "Send prompts as token ids, so that the server does not tokenize; needs --tokenizer",
    },
};

const struct option_section synthetic_section =
    OPTION_SECTION("Synthetic prompts", synthetic_options);

static const struct option conversation_options[] = {
    {
        .name = "turns",
        .type = &option_integer,
        .offset = offsetof(struct plan, turns),
        .fallback = "1",
        .min = "1",
        .max = OPTION_LITERAL(CORPUS_MAX_TURNS),
        .help = "Make each task a chat of this many turns, or of a dataset's own up to this many; "
                "the rate and --num-requests then count conversations",
    },
    {
        .name = "think-time",
        .type = &option_duration,
        .offset = offsetof(struct plan, think_ns),
        .fallback = "0",
        .max = "24h",
        .help = "Pause between a reply and the next turn, or its mean",
    },
    {
        .name = "think-time-distribution",
        .type = &option_choice,
        .offset = offsetof(struct plan, think_distribution),
        .choices = length_distributions,
        .fallback = "constant",
        .help = "How those pauses vary",
    },
};

const struct option_section conversation_section =
    OPTION_SECTION("Conversations", conversation_options);

static const struct option dataset_options[] = {
    {
        .name = "dataset",
        .type = &option_choice,
        .offset = offsetof(struct load_settings, plan.dataset),
        .placeholder = "KIND",
        .choices = dataset_kinds,
        .fallback = "auto",
        .help = "Where prompts come from; auto is random, or what the file shows",
    },
    {
        .name = "dataset-path",
        .type = &source_type,
        .offset = offsetof(struct load_settings, workload.source),
        .help = "The file, on disk or as ORG/REPO/FILE in a Hugging Face dataset repository",
    },
    {
        .name = "prompt-text",
        .type = &passage_type,
        .offset = offsetof(struct load_settings, workload.prompt_text),
        .help = "Send this prompt, or that in @FILE, in every request; @FILE.jsonl is a dataset",
    },
    {
        .name = "prompt-randomize",
        .type = &option_switch,
        .offset = offsetof(struct load_settings, plan.randomize),
        .fallback = "off",
        .help = "Put a unique opening before each prompt of yours, so that no prefix cache has it; "
                "pad with random letters; give each pass through a Mooncake trace new text",
    },
    {
        .name = "pad-token-id",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, workload.pad_token_id),
        .max = "4294967295",
        .help = "Make a padded prompt of nothing but this token, -p times; needs --tokenizer",
    },
    {
        .name = "dataset-size",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, workload.size),
        .min = "1",
        .max = "1000000000",
        .help = "Samples to take from the file; if not given, as many as the run sends, or 10000 "
                "if that is not known",
    },
    {
        .name = "draw",
        .type = &option_choice,
        .offset = offsetof(struct load_settings, plan.draw),
        .choices = sample_draws,
        .fallback = "in-turn",
        .help = "Which sample each request takes: the next; one not yet sent, from the whole file "
                "or trace; any; or the one that C's rand() picks",
    },
    {
        .name = "shuffle",
        .type = &option_switch,
        .offset = offsetof(struct load_settings, workload.shuffles),
        .fallback = "on",
        .help = "Sample from the whole file, instead of taking its first rows",
    },
    {
        .name = "oversample",
        .type = &option_switch,
        .offset = offsetof(struct load_settings, workload.oversamples),
        .fallback = "on",
        .help = "Repeat samples once all have been sent, instead of ending the run",
    },
    {
        .name = "strict-dataset",
        .type = &option_switch,
        .offset = offsetof(struct load_settings, workload.is_strict),
        .fallback = "off",
        .help = "Refuse a file with a bad row, instead of skipping the row",
    },
    {
        .name = "min-input-tokens",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, workload.filter.min_input),
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Leave out samples with a shorter prompt; 4 for ShareGPT",
    },
    {
        .name = "max-input-tokens",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, workload.filter.max_input),
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Leave out samples with a longer prompt; 1024 for ShareGPT",
    },
    {
        .name = "min-output-tokens",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, workload.filter.min_output),
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Leave out samples with a shorter output; 4 for ShareGPT",
    },
    {
        .name = "max-output-tokens",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, workload.filter.max_output),
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Leave out samples with a longer output",
    },
    {
        .name = "max-total-tokens",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, workload.filter.max_total),
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Leave out samples whose prompt and output are longer together; 2048 for ShareGPT",
    },
    {
        .name = "ignore-speakers",
        .type = &option_switch,
        .offset = offsetof(struct load_settings, workload.ignores_speakers),
        .fallback = "off",
        .help = "Take the first turn of a ShareGPT row as the prompt and the second as its reply, "
                "whoever speaks",
    },
    {
        .name = "dataset-category",
        .type = &option_text,
        .offset = offsetof(struct load_settings, workload.category),
        .placeholder = "NAME",
        .help = "Take only this category of Spec-Bench, or this model of BurstGPT",
    },
    {
        .name = "prompt-column",
        .type = &option_text,
        .offset = offsetof(struct load_settings, workload.prompt_column),
        .placeholder = "NAME",
        .help = "The key or column that holds the prompt",
    },
    {
        .name = "output-column",
        .type = &option_text,
        .offset = offsetof(struct load_settings, workload.output_column),
        .placeholder = "NAME",
        .help = "The one that holds the output length, or a reply of that length",
    },
    {
        .name = "trace-speed",
        .type = &option_real,
        .offset = offsetof(struct load_settings, workload.trace_speed),
        .fallback = "1",
        .min = "0.000001",
        .max = "1e9",
        .help = "Replay a trace this many times as fast",
    },
    {
        .name = "trace-block-tokens",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, plan.block_tokens),
        .fallback = OPTION_LITERAL(WORKLOAD_USUAL_BLOCK_TOKENS),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Length of the blocks that a Mooncake trace's ids stand for",
    },
};

const struct option_section dataset_section =
    OPTION_SECTION("Datasets and traces", dataset_options);

static const struct option tokenizer_options[] = {
    {
        .name = "tokenizer",
        .type = &tokenizer_type,
        .offset = offsetof(struct workload_settings, tokenizer),
        .help = "A tokenizer.json, its folder, or a Hugging Face name; makes prompts exact, and "
                "counts samples and replies without usage",
    },
    {
        .name = "calibrate",
        .type = &option_switch,
        .offset = offsetof(struct workload_settings, calibrates),
        .help = "Without a tokenizer, fit synthetic prompts to the server's count. If not given, "
                "only where /tokenize gives it; if given, also by four uncounted requests",
    },
};

const struct option_section tokenizer_section =
    OPTION_SECTION("Counting tokens", tokenizer_options);
