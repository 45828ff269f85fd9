#ifndef OPENVINO_ARGUMENTS_H
#define OPENVINO_ARGUMENTS_H

#include "cli/compat/own_options.h"

/* The sequences in a batch, which the original fixes. */
#define OPENVINO_MAX_SEQUENCES 256

struct openvino_arguments {
    struct own_arguments own;
    struct text_list urls;
    char *served_name;
    char *api_key;

    int64_t num_prompts;
    double request_rate;
    char *model_path;
    char *dataset_path;
    int64_t max_input_tokens;
    int64_t max_output_tokens;
    int64_t assistant_tokens;

    int64_t max_batch_tokens;
    bool splits_and_fuses;
    int64_t cache_gb;
    bool evicts_cache;
    char *device;
    char *device_config;
    char *draft_model_path;
};

extern const struct command openvino_syntax;

/* The server's settings, which change nothing that is sent. */
extern const struct option_section openvino_engine_section;

static inline bool openvino_speculates(const struct openvino_arguments *arguments)
{
    return arguments->draft_model_path && *arguments->draft_model_path;
}

#endif
