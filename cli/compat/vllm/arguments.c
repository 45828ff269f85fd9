#include "cli/compat/vllm/arguments.h"

#include "cli/compat/argument_types.h"
#include "cli/load/list_types.h"

#define FASTEST_RAMP "1000000"
#define NO_PLOTS NO_EFFECT "Throng's charts come with --native html=FILE"

static const char *const assignments[] = {"random", "round-robin", NULL};
static const char *const strategies[] = {"linear", "exponential", NULL};

static const struct option server_options[] = {
    VLLM_FLAG("backend", option_choice, backend, "The kind of request", .fallback = "openai",
              .choice_at = vllm_backend_name_at),
    VLLM_FLAG("base-url", url_list_type, base_urls, "The server, in place of --host and --port"),
    VLLM_FLAG("host", name_or_url_type, host, "Its name, address or URL", .fallback = "127.0.0.1"),
    VLLM_FLAG("port", option_port, port, "Its port", .fallback = "8000", .min = "1"),
    VLLM_FLAG("endpoint", option_text, endpoint,
              "The path of requests, by default the backend's usual one", .placeholder = "PATH"),
    VLLM_FLAG("header", header_words_type, headers, "Headers for every request"),
    VLLM_FLAG("api-key", option_token, api_key, "Sent as a bearer token",
              .variable = "OPENAI_API_KEY", .variable_only = true),
    VLLM_FLAG("insecure", option_switch, is_insecure, "Accept any TLS certificate"),
    VLLM_FLAG("model", option_text, model, "By default the first that the server lists",
              .placeholder = "NAME"),
    VLLM_FLAG("served-model-name", option_text, served_name, "What requests call it",
              .placeholder = "NAME"),
    VLLM_FLAG("lora-modules", words_type, lora_modules,
              "Divide the requests among these adapters instead", .placeholder = "NAME ..."),
    VLLM_FLAG("lora-assignment", option_choice, lora_assignment,
              NO_EFFECT "each round of requests has every adapter once, in a random order",
              .fallback = "random", .choices = assignments),
    VLLM_FLAG("tokenizer", option_text, tokenizer,
              "A tokenizer.json, its folder or a Hugging Face name; by default the model",
              .placeholder = "NAME"),
    VLLM_FLAG("skip-tokenizer-init", option_switch, skips_tokenizer,
              "Do without a tokenizer, and go by the server's counts"),
    VLLM_FLAG("tokenizer-mode", option_text, tokenizer_mode,
              NO_EFFECT "Throng reads tokenizer.json, and without one asks the server's /tokenize",
              .fallback = "auto"),
    VLLM_FLAG("trust-remote-code", option_switch, trusts_code,
              NO_EFFECT "Throng runs no code from the hub"),
};

static const struct option request_options[] = {
    VLLM_FLAG("temperature", option_real, temperature,
              "This and the next six are sent only if given", .max = "100"),
    VLLM_FLAG("top-p", option_real, top_p, "Sample from the likeliest tokens that add up to this",
              .max = "1"),
    VLLM_FLAG("top-k", option_integer, top_k, "Sample from this many of the likeliest tokens",
              .min = "-1"),
    VLLM_FLAG("min-p", option_real, min_p, "Leave out tokens below this share of the likeliest",
              .max = "1"),
    VLLM_FLAG("frequency-penalty", option_real, frequency_penalty,
              "Lowers a token by how often it has come", .min = "-2", .max = "2"),
    VLLM_FLAG("presence-penalty", option_real, presence_penalty, "Lowers a token that has come",
              .min = "-2", .max = "2"),
    VLLM_FLAG("repetition-penalty", option_real, repetition_penalty,
              "Divides the score of a token that has come", .max = "100"),
    VLLM_FLAG("logprobs", option_integer, logprobs,
              "Ask completions for this many log probabilities a token"),
    VLLM_FLAG("ignore-eos", option_switch, ignores_eos,
              "Ask for the full output length, as random prompts always do"),
    VLLM_FLAG("extra-body", any_text_type, extra_body, "Merge this object into every request",
              .placeholder = "JSON"),
    VLLM_FLAG("request-id-prefix", option_text, request_id_prefix,
              "What X-Request-Id has before the request's number"),
    VLLM_FLAG("use-beam-search", option_switch, uses_beams,
              NO_EFFECT "vLLM sends nothing for it either"),
};

static const struct option load_options[] = {
    VLLM_FLAG("num-prompts", option_integer, num_prompts,
              "Requests to send; 0 takes all of a custom or Spec-Bench file", .fallback = "1000",
              .min = "-1000000", .max = OPTION_LITERAL(PLAN_MAX_USERS)),
    VLLM_FLAG("request-rate", option_real, request_rate, "Requests a second; inf sends all at once",
              .fallback = "inf", .min = "0.000001", .max = "inf"),
    VLLM_FLAG("burstiness", option_real, burstiness,
              "The shape of gamma gaps: 1 is Poisson, and inf is even", .fallback = "1",
              .min = "0.001", .max = "inf"),
    VLLM_FLAG("max-concurrency", option_integer, max_concurrency, "The most requests in flight",
              .min = "1"),
    VLLM_FLAG("ramp-up-strategy", option_choice_name, ramp_strategy,
              "Raise the rate with each request", .choices = strategies),
    VLLM_FLAG("ramp-up-start-rps", option_integer, ramp_start_per_s, "From this rate",
              .max = FASTEST_RAMP),
    VLLM_FLAG("ramp-up-end-rps", option_integer, ramp_end_per_s, "To this one", .min = "1",
              .max = FASTEST_RAMP),
    VLLM_FLAG("self-timed", option_switch, is_self_timed,
              "Replay a timed_trace at its own times, which is the default", .has_no_form = true),
    VLLM_FLAG("probe-request-rate", option_real, probe_rate, "Refused, unless it is 0",
              .fallback = "0"),
    VLLM_FLAG("num-warmups", option_integer, num_warmups, "Send this many uncounted requests first",
              .fallback = "0"),
    VLLM_FLAG("ready-check-timeout-sec", option_integer, ready_timeout_s,
              "Wait this long for the server to pass a trial request", .fallback = "0"),
    VLLM_FLAG("profile", option_switch, profiles,
              "Call /start_profile before the load, and /stop_profile after it"),
};

static const struct option result_options[] = {
    VLLM_FLAG("percentile-metrics", any_text_type, metrics_text,
              "Any of ttft, tpot, itl, e2el, client_queue_time and e2el_including_client_queue; by "
              "default the first three, or e2el for pooling",
              .placeholder = "LIST"),
    VLLM_FLAG("metric-percentiles", option_text, percentiles_text, "The percentiles of each",
              .placeholder = "LIST", .fallback = "99"),
    VLLM_FLAG("goodput", words_type, goodput_texts,
              "Count the requests within these limits on ttft, tpot and e2el",
              .placeholder = "NAME:MS ..."),
    VLLM_FLAG("disable-tqdm", option_switch, is_quiet, "Show no progress"),
    VLLM_FLAG("save-result", option_switch, saves, "Write the result as JSON"),
    VLLM_FLAG("append-result", option_switch, appends, "Add it to the file as a line"),
    VLLM_FLAG("save-detailed", option_switch, saves_details,
              "With each request's figures and text"),
    VLLM_FLAG("result-dir", option_path, result_folder,
              "The file's folder, which is made if need be", .placeholder = "FOLDER"),
    VLLM_FLAG("result-filename", option_path, result_name,
              "Its name, by default made of the label, the load, the model and the time"),
    VLLM_FLAG("label", any_text_type, label,
              "In that name and in the result, by default the backend"),
    VLLM_FLAG("metadata", pairs_type, metadata, "More keys for the result"),
    VLLM_FLAG("pytorch-format", any_text_type, pytorch_switch,
              "If it is not empty, also save the PyTorch benchmark file",
              .variable = "SAVE_TO_PYTORCH_BENCHMARK_FORMAT", .variable_only = true),
    VLLM_FLAG("plot-timeline", option_switch, plots_timeline, NO_PLOTS),
    VLLM_FLAG("timeline-itl-thresholds", option_text, timeline_thresholds, NO_PLOTS,
              .fallback = "25,50"),
    VLLM_FLAG("plot-dataset-stats", option_switch, plots_dataset, NO_PLOTS),
};

static const struct option_section server_rows = OPTION_SECTION("Server", server_options);
static const struct option_section request_rows = OPTION_SECTION("Requests", request_options);
static const struct option_section load_rows = OPTION_SECTION("Load", load_options);
static const struct option_section result_rows = OPTION_SECTION("Results", result_options);

static const struct command_section sections[VLLM_SECTION_COUNT + 2] = {
    {&server_rows, 0}, {&request_rows, 0},         {&load_rows, 0},
    {&result_rows, 0}, {&vllm_dataset_section, 0}, {&vllm_each_dataset_section, 0},
    {&own_section, 0}, {&own_cluster_section, 0},
};

const struct command vllm_syntax = {
    .name = "compat vllm",
    .summary = "Run `vllm bench serve`",
    .usage = "[bench serve] [options]",
    .example = "--model Qwen/Qwen3-8B --num-prompts 200 --request-rate 10 --save-result",
    .sections = sections,
    .section_count = COUNT_OF(sections),
    .settings_size = sizeof(struct vllm_arguments),
    .is_foreign = true,
    .finish = vllm_arguments_finish,
};
