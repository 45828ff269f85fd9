#include "cli/commands.h"
#include "cli/host_type.h"
#include "sim/sim_config.h"

static bool parse_fault(const struct option *option, const char *text, void *field,
                        struct error *error)
{
    (void)option;
    return fault_add_rule(field, text, error);
}

static const struct option_type fault_type = {
    .placeholder = "RULE",
    .parse = parse_fault,
    .repeats = true,
};

static bool parse_model(const struct option *option, const char *text, void *field,
                        struct error *error)
{
    (void)option;
    return option_check_line(text, error) &&
           (text_list_add(field, span_of(text)) || error_out_of_memory(error));
}

static const struct option_type model_type = {
    .placeholder = "NAME",
    .parse = parse_model,
    .release = option_release_texts,
    .repeats = true,
};

static const struct option server_options[] = {
    {
        .name = "provider",
        .type = &option_choice_name,
        .offset = offsetof(struct sim_config, provider_name),
        .choice_at = dialect_name_at,
        .help = "Behave like this server; if left out, like a lenient OpenAI-compatible one",
    },
    {
        .name = "bind-host",
        .type = &host_type,
        .offset = offsetof(struct sim_config, bind_host),
        .fallback = "127.0.0.1",
        .help = "Address to listen on",
    },
    {
        .name = "port",
        .type = &option_port,
        .offset = offsetof(struct sim_config, port),
        .fallback = "8000",
        .help = "Port to listen on; 0 takes any free one",
    },
    {
        .name = "model",
        .type = &model_type,
        .offset = offsetof(struct sim_config, models),
        .help =
            "Name of a model to serve; may be repeated; sim if left out, or ensemble for Triton",
    },
    {
        .name = "owned-by",
        .type = &option_text,
        .offset = offsetof(struct sim_config, owned_by),
        .placeholder = "NAME",
        .help = "Owner in /v1/models, from which clients guess the kind of server; the provider's "
                "if left out, or else throng-sim",
    },
    {
        .name = "load-time",
        .type = &option_duration,
        .offset = offsetof(struct sim_config, load_ns),
        .max = "1h",
        .help = "Answer 503 for this long after the start, as if loading the model",
    },
    {
        .name = "api-key",
        .type = &option_token,
        .offset = offsetof(struct sim_config, required_key),
        .help = "Answer 401 to a request without this bearer token",
    },
    {
        .name = "tokens-per-event",
        .type = &option_integer,
        .offset = offsetof(struct sim_config, timing.tokens_per_event),
        .fallback = "1",
        .min = "1",
        .max = "1000000",
        .help = "Tokens in each event, as with speculative decoding",
    },
    {
        .name = "eos-after",
        .type = &option_integer,
        .offset = offsetof(struct sim_config, eos_after_tokens),
        .min = "1",
        .max = "1000000",
        .help = "End a reply after this many tokens, unless its request forces a length",
    },
    {
        .name = "reasoning-tokens",
        .type = &option_integer,
        .offset = offsetof(struct sim_config, reasoning_tokens),
        .max = "1000000",
        .help = "Send this many of a chat reply's first tokens as reasoning",
    },
    {
        .name = "cached-tokens",
        .type = &option_integer,
        .offset = offsetof(struct sim_config, cached_tokens),
        .help = "Report up to this many tokens of each prompt as cached",
    },
    {
        .name = "draft-tokens",
        .type = &option_integer,
        .offset = offsetof(struct sim_config, draft_tokens),
        .max = "64",
        .help = "Report speculative decoding in /metrics, with drafts of this many tokens",
    },
    {
        .name = "old-metric-names",
        .type = &option_switch,
        .offset = offsetof(struct sim_config, has_old_metric_names),
        .help = "Give vLLM's cache metrics their former names, with gpu_",
    },
    {
        .name = "omit-usage",
        .type = &option_switch,
        .offset = offsetof(struct sim_config, omit_usage),
        .help = "Never send token counts, even when asked",
    },
    {
        .name = "request-log",
        .type = &option_path,
        .offset = offsetof(struct sim_config, request_log),
        .help = "Write one JSON line for each valid request to this file",
    },
    {
        .name = "log-prompts",
        .type = &option_switch,
        .offset = offsetof(struct sim_config, log_prompts),
        .help = "Add each request's whole body to its line in --request-log",
    },
};

static const struct option fixed_options[] = {
    {
        .name = "ttft",
        .type = &option_duration,
        .offset = offsetof(struct engine_config, ttft_ns),
        .fallback = "200ms",
        .max = "1h",
        .help = "Time from a request's arrival to its first token",
    },
    {
        .name = "itl",
        .type = &option_duration,
        .offset = offsetof(struct engine_config, itl_ns),
        .fallback = "20ms",
        .max = "1h",
        .help = "Time between token events",
    },
};

static const struct option batching_options[] = {
    {
        .name = "slots",
        .type = &option_integer,
        .offset = offsetof(struct engine_config, slots),
        .min = "1",
        .max = "1000000",
        .help = "Model continuous batching, with at most this many requests in the batch",
    },
    {
        .name = "max-queue",
        .type = &option_integer,
        .offset = offsetof(struct engine_config, max_queue),
        .help = "Answer 429 when this many requests wait for a slot; no limit if left out",
    },
    {
        .name = "step-time",
        .type = &option_duration,
        .offset = offsetof(struct engine_config, step_ns),
        .fallback = "10ms",
        .max = "1h",
        .help = "Base time of a step, which gives each request in the batch one event",
    },
    {
        .name = "step-time-per-request",
        .type = &option_duration,
        .offset = offsetof(struct engine_config, step_per_request_ns),
        .fallback = "250us",
        .max = "1m",
        .help = "Time that each request in the batch adds to a step",
    },
    {
        .name = "prefill-time-per-token",
        .type = &option_duration,
        .offset = offsetof(struct engine_config, prefill_per_token_ns),
        .fallback = "50us",
        .max = "1m",
        .help = "Time that each prompt token adds to the step which admits its request",
    },
};

static const struct option fault_options[] = {
    {
        .name = "fault",
        .type = &fault_type,
        .offset = offsetof(struct fault_plan, rules),
        .help =
            "Spoil requests: KIND, KIND:every=N or KIND:share=FRACTION, where KIND is " FAULT_NAMES,
    },
    {
        .name = "fault-status",
        .type = &option_integer,
        .offset = offsetof(struct fault_plan, status),
        .placeholder = "CODE",
        .fallback = "500",
        .min = "400",
        .max = "599",
        .help = "HTTP status of the faults `status` and `unique-error`",
    },
    {
        .name = "fault-after",
        .type = &option_integer,
        .offset = offsetof(struct fault_plan, after_tokens),
        .fallback = "3",
        .help = "Tokens that come before error-event, drop, no-finish, oversized or deep-nesting",
    },
    {
        .name = "seed",
        .type = &option_integer,
        .offset = offsetof(struct fault_plan, seed),
        .fallback = "1",
        .help = "Decides which requests a fault's share falls on",
    },
};

static const struct option_section server_section = OPTION_SECTION("Server", server_options);
static const struct option_section fixed_section = OPTION_SECTION("Fixed timing", fixed_options);
static const struct option_section batching_section =
    OPTION_SECTION("Continuous batching", batching_options);
static const struct option_section fault_section = OPTION_SECTION("Faults", fault_options);

static const struct command_section sections[] = {
    {&server_section, 0},
    {&fixed_section, offsetof(struct sim_config, timing)},
    {&batching_section, offsetof(struct sim_config, timing)},
    {&fault_section, offsetof(struct sim_config, faults)},
};

/* NULL if the user gave none. */
static const char *first_given(const struct options *options, const struct option_section *section)
{
    for (size_t i = 0; i < section->count; i++) {
        if (options_given(options, section->options[i].name)) {
            return options_origin(options, section->options[i].name);
        }
    }
    return NULL;
}

static bool refuse_for_provider(const struct options *options, const char *name, const char *lack,
                                struct error *error)
{
    const struct sim_config *config = options_settings(options);
    return error_set(error, "%s %s, so %s would do nothing; leave it out, or try --provider vllm",
                     config->dialect->name, lack, options_origin(options, name));
}

static bool settle_provider(struct options *options, struct error *error)
{
    struct sim_config *config = options_settings(options);
    const struct dialect *dialect =
        config->provider_name ? dialect_named(config->provider_name) : &dialect_default;
    config->dialect = dialect;
    if (config->reasoning_tokens > 0 && !dialect->reasoning_field && !dialect->reasoning_count) {
        return refuse_for_provider(options, "reasoning-tokens", "reports no reasoning", error);
    }
    if (config->cached_tokens > 0 && !dialect->cache_count) {
        return refuse_for_provider(options, "cached-tokens", "reports no cached tokens", error);
    }
    struct span unused;
    const struct route *metrics = dialect_route(dialect, span_of("/metrics"), &unused);
    if (config->draft_tokens > 0 && (!metrics || metrics->page > PAGE_LLAMACPP_METRICS)) {
        return refuse_for_provider(options, "draft-tokens", "reports no speculation", error);
    }
    if (config->has_old_metric_names && (!metrics || metrics->page != PAGE_VLLM_METRICS)) {
        return refuse_for_provider(options, "old-metric-names", "has no such metrics", error);
    }
    return options_imply(options, "model", dialect->default_model ? dialect->default_model : "sim",
                         error);
}

static bool finish(struct options *options, struct error *error)
{
    struct sim_config *config = options_settings(options);
    if (!options_given(options, "max-queue")) {
        config->timing.max_queue = -1;
    }
    const char *fixed = first_given(options, &fixed_section);
    const char *batching = first_given(options, &batching_section);
    if (fixed && batching) {
        return error_set(error,
                         "%s is for fixed timing and %s for continuous batching; leave one out",
                         fixed, batching);
    }
    if (batching && config->timing.slots == 0) {
        return error_set(error, "%s is for continuous batching; add --slots N", batching);
    }
    const char *fault = first_given(options, &fault_section);
    if (fault && config->faults.rules.count == 0) {
        return error_set(error,
                         "%s does nothing without a fault; add one, like --fault "
                         "status:share=0.1",
                         fault);
    }
    if (config->log_prompts && !config->request_log) {
        return error_set(error, "%s does nothing without a log; add --request-log FILE",
                         options_origin(options, "log-prompts"));
    }
    return settle_provider(options, error);
}

const struct command sim_syntax = {
    .name = "sim",
    .summary = "Serve a simulated model",
    .usage = "[options]",
    .example = "--port 8000 --ttft 200ms --itl 20ms",
    /* THRONG_MODEL, THRONG_API_KEY and THRONG_SEED are meant for the client beside it. */
    .variable_prefix = "THRONG_SIM_",
    .sections = sections,
    .section_count = COUNT_OF(sections),
    .settings_size = sizeof(struct sim_config),
    .finish = finish,
};
