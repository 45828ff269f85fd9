/* The rows that say what to ask. */

#include "cli/load/load_options.h"
#include "cli/load/load_types.h"

static const struct option request_options[] = {
    {
        .name = "task",
        .type = &option_choice,
        .offset = offsetof(struct plan, work),
        .choice_at = plan_work_name,
        .fallback = "generate",
        .help = "What to ask of the server",
    },
    {
        .name = "chat",
        .type = &option_switch,
        .offset = offsetof(struct plan, chat),
        .fallback = "off",
        .help = "Send the prompt as a chat message",
    },
    {
        .name = "stream",
        .type = &option_switch,
        .offset = offsetof(struct plan, stream),
        .fallback = "on",
        .help = "Stream responses, which time to first token and token gaps need; off by default "
                "for the other tasks and where the server cannot",
    },
    {
        .name = "ignore-eos",
        .type = &option_switch,
        .offset = offsetof(struct plan, ignore_eos),
        .fallback = "on",
        .help = "Ask for the full output length, from servers that can be asked",
    },
    {
        .name = "batch-size",
        .type = &option_integer,
        .offset = offsetof(struct plan, batch_size),
        .fallback = "1",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_BATCH),
        .help = "Inputs in each request for embeddings or pooling, or documents to rerank",
    },
    {
        .name = "num-inputs",
        .type = &option_integer,
        .offset = offsetof(struct plan, num_inputs),
        .min = "1",
        .max = "1000000000",
        .help = "Send this many of those in all, so that the last batch may be short; sets "
                "--num-requests",
    },
    {
        .name = "show-response",
        .type = &option_switch,
        .offset = offsetof(struct plan, show_response),
        .unrecorded = true,
        .help = "Print each reply on standard error",
    },
    {
        .name = "seed",
        .type = &option_integer,
        .offset = offsetof(struct plan, seed),
        .help = "Decides prompts, output lengths and arrival times; by default a fresh one, so "
                "that a rerun finds no warm prefix cache",
    },
};

const struct option_section request_section = OPTION_SECTION("Requests", request_options);

static const struct option sampling_options[] = {
    {
        .name = "temperature",
        .type = &setting_type,
        .offset = offsetof(struct plan, settings[SETTING_TEMPERATURE]),
        .max = "100",
        .help = "0 is greedy. This and the rest are sent only if given",
    },
    {
        .name = "top-p",
        .type = &setting_type,
        .offset = offsetof(struct plan, settings[SETTING_TOP_P]),
        .max = "1",
        .help = "Sample from the likeliest tokens that add up to this probability",
    },
    {
        .name = "top-k",
        .type = &whole_setting_type,
        .offset = offsetof(struct plan, settings[SETTING_TOP_K]),
        .min = "-1",
        .max = "1000000000",
        .help = "Sample from this many of the likeliest tokens",
    },
    {
        .name = "min-p",
        .type = &setting_type,
        .offset = offsetof(struct plan, settings[SETTING_MIN_P]),
        .max = "1",
        .help = "Leave out tokens below this share of the likeliest one's probability",
    },
    {
        .name = "frequency-penalty",
        .type = &setting_type,
        .offset = offsetof(struct plan, settings[SETTING_FREQUENCY_PENALTY]),
        .min = "-2",
        .max = "2",
        .help = "Lowers a token by how often it has come",
    },
    {
        .name = "presence-penalty",
        .type = &setting_type,
        .offset = offsetof(struct plan, settings[SETTING_PRESENCE_PENALTY]),
        .min = "-2",
        .max = "2",
        .help = "Lowers a token that has come",
    },
    {
        .name = "repetition-penalty",
        .type = &setting_type,
        .offset = offsetof(struct plan, settings[SETTING_REPETITION_PENALTY]),
        .min = "0.001",
        .max = "100",
        .help = "Divides the score of a token that has come; 1 is none",
    },
    {
        .name = "n",
        .type = &option_integer,
        .offset = offsetof(struct plan, choices),
        .fallback = "1",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_CHOICES),
        .help = "Choices in each reply, each timed on its own",
    },
    {
        .name = "best-of",
        .type = &option_integer,
        .offset = offsetof(struct plan, best_of),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_CHOICES),
        .help = "Sequences for the server to write, of which it returns the best --n",
    },
    {
        .name = "use-beam-search",
        .type = &option_switch,
        .offset = offsetof(struct plan, beam_search),
        .fallback = "off",
        .help = "Search with --n beams, or --best-of, instead of sampling",
    },
    {
        .name = "logprobs",
        .type = &whole_setting_type,
        .offset = offsetof(struct plan, settings[SETTING_LOGPROBS]),
        .max = "1000",
        .help = "Ask for log probabilities, with this many alternatives for each token",
    },
    {
        .name = "num-assistant-tokens",
        .type = &whole_setting_type,
        .offset = offsetof(struct plan, settings[SETTING_ASSISTANT_TOKENS]),
        .min = "1",
        .max = "10000",
        .help = "Tokens that the draft model proposes at a time (ovms)",
    },
    {
        .name = "prompt-cache-max-len",
        .type = &whole_setting_type,
        .offset = offsetof(struct plan, settings[SETTING_PROMPT_CACHE_MAX_LEN]),
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Most prompt tokens to take from the cache; 0 turns it off (fireworks)",
    },
};

const struct option_section sampling_section = OPTION_SECTION("Sampling", sampling_options);
