#ifndef WORKLOAD_OPTIONS_H
#define WORKLOAD_OPTIONS_H

#include "cli/options/options.h"
#include "master/dataset/dataset.h"

#define WORKLOAD_USUAL_RANGE 0.3
#define WORKLOAD_USUAL_BLOCK_TOKENS 512

/* Where prompts come from, and how their tokens are counted. The plan borrows what was read. */
struct workload_settings {
    struct workload_source {
        char *path;
        struct dataset dataset;
        plan_integers draws;
        struct text_list warnings;
    } source;
    struct workload_tokenizer {
        char *name;
        struct buffer deflated;
        struct text_list words;
        struct text_list pad_token;
    } tokenizer;
    char *prompt_text;
    int64_t pad_token_id;
    bool calibrates;

    int64_t size;
    bool shuffles;
    bool oversamples;
    bool is_strict;
    bool ignores_speakers;
    struct length_filter filter;
    char *category;
    char *prompt_column;
    char *output_column;
    double trace_speed;
};

/* Rows of a struct plan. */
extern const struct option_section lengths_section;
extern const struct option_section synthetic_section;
extern const struct option_section conversation_section;

/* Rows of a struct load_settings, since a dataset's go to both. */
extern const struct option_section dataset_section;

/* Rows of a struct workload_settings. */
extern const struct option_section tokenizer_section;

#endif
