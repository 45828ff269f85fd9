#ifndef VLLM_ARGUMENTS_H
#define VLLM_ARGUMENTS_H

#include "cli/compat/own_options.h"
#include "cli/compat/vllm/backends.h"
#include "cli/compat/vllm/values.h"

enum vllm_dataset {
    VLLM_RANDOM,
    VLLM_RANDOM_MM,
    VLLM_RANDOM_RERANK,
    VLLM_PREFIX_REPETITION,
    VLLM_SONNET, /* from a file from here on */
    VLLM_SHAREGPT,
    VLLM_CUSTOM,
    VLLM_CUSTOM_IMAGE,
    VLLM_CUSTOM_AUDIO,
    VLLM_SPEC_BENCH,
    VLLM_SPEED_BENCH,
    VLLM_BURSTGPT,
    VLLM_TIMED_TRACE,
    VLLM_HF,
};

/* The translation fills in `model`, `served_name` and `request_id_prefix` if they were not given.
 */
struct vllm_arguments { /* NOLINT(clang-analyzer-optin.performance.Padding): there is only one */
    struct own_arguments own;

    int64_t backend;
    struct text_list base_urls;
    char *host;
    int64_t port;
    char *endpoint;
    struct text_list headers;
    char *api_key;
    bool is_insecure;
    char *model;
    char *served_name;
    struct text_list lora_modules;
    int64_t lora_assignment;
    char *tokenizer;
    bool skips_tokenizer;
    char *tokenizer_mode;
    bool trusts_code;

    double temperature;
    double top_p;
    int64_t top_k;
    double min_p;
    double frequency_penalty;
    double presence_penalty;
    double repetition_penalty;
    int64_t logprobs;
    bool ignores_eos;
    char *extra_body;
    char *request_id_prefix;
    bool uses_beams;

    int64_t num_prompts;
    double request_rate;
    double burstiness;
    int64_t max_concurrency;
    char *ramp_strategy;
    int64_t ramp_start_per_s;
    int64_t ramp_end_per_s;
    bool is_self_timed;
    double probe_rate;
    int64_t num_warmups;
    int64_t ready_timeout_s;
    bool profiles;

    char *metrics_text;
    char *percentiles_text;
    struct text_list goodput_texts;
    bool is_quiet;
    bool saves;
    bool appends;
    bool saves_details;
    char *result_folder;
    char *result_name;
    char *label;
    struct text_list metadata;
    char *pytorch_switch;
    bool plots_timeline;
    char *timeline_thresholds;
    bool plots_dataset;

    int64_t dataset;
    char *dataset_path;
    int64_t seed;
    int64_t input_tokens;
    int64_t output_tokens;
    bool keeps_order;
    bool never_repeats;
    bool skips_template;
    char *template_arguments;
    bool chats_with_media;
    bool downloads_first;

    int64_t random_input_tokens;
    int64_t random_output_tokens;
    char *range_text;
    int64_t random_prefix_tokens;
    int64_t batch_size;
    bool lacks_reranker;
    int64_t images;
    double images_range;
    char *item_caps_text;
    char *buckets_text;
    double video_frames_per_s;
    int64_t prefix_tokens;
    int64_t suffix_tokens;
    int64_t prefixes;
    int64_t prefix_output_tokens;
    int64_t sonnet_input_tokens;
    int64_t sonnet_output_tokens;
    int64_t sonnet_prefix_tokens;
    int64_t sharegpt_output_tokens;
    int64_t custom_output_tokens;
    bool embeds_media;
    int64_t spec_output_tokens;
    char *spec_category;
    char *speed_subset;
    int64_t speed_output_tokens;
    char *speed_category;
    int64_t trace_block_tokens;
    double trace_multiplier;
    char *trace_keys[4];
    char *hf_name;
    char *hf_split;
    int64_t hf_output_tokens;
    char *hf_subset;
    double least_distance;
    double most_distance;
    double shortest_audio_s;
    double longest_audio_s;
    char *bfcl_categories;

    /* What the texts above say. */
    struct vllm_ranges ranges;
    struct vllm_buckets buckets;
    struct vllm_item_caps item_caps;
    bool shows_metric[VLLM_METRIC_COUNT];
    struct vllm_percentiles percentiles;
    struct vllm_goodput goodput;
};

/* A row, whose help may be followed by more of its members. */
#define VLLM_FLAG(flag, kind, field, ...)                                                  \
    {                                                                                      \
        .name = (flag), .type = &(kind), .offset = offsetof(struct vllm_arguments, field), \
        .help = __VA_ARGS__                                                                \
    }

extern const struct command vllm_syntax;
extern const struct option_section vllm_dataset_section;
extern const struct option_section vllm_each_dataset_section;

/* Checks the arguments against each other, and reads those that have a structure. */
bool vllm_arguments_finish(struct options *options, struct error *error);

/* The first of its sections are the program's own. */
#define VLLM_SECTION_COUNT 6

static inline const struct vllm_backend *vllm_backend_of(const struct vllm_arguments *arguments)
{
    return vllm_backend_at((size_t)arguments->backend);
}

static inline bool vllm_is_self_timed(const struct options *options)
{
    const struct vllm_arguments *arguments = options_settings(options);
    return arguments->dataset == VLLM_TIMED_TRACE &&
           (arguments->is_self_timed || !options_given(options, "self-timed"));
}

/* As given, or as the dataset makes it. */
static inline bool vllm_ignores_eos(const struct vllm_arguments *arguments)
{
    return arguments->ignores_eos || arguments->dataset == VLLM_TIMED_TRACE ||
           (arguments->dataset <= VLLM_RANDOM_MM &&
            vllm_backend_of(arguments)->work == WORK_GENERATE);
}

/* NULL if there is none. */
static inline const char *vllm_tokenizer_of(const struct vllm_arguments *arguments)
{
    return arguments->skips_tokenizer ? NULL
           : arguments->tokenizer     ? arguments->tokenizer
                                      : arguments->model;
}

#endif
