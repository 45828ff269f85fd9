#ifndef LOCUST_ARGUMENTS_H
#define LOCUST_ARGUMENTS_H

#include "cli/compat/own_options.h"

struct locust_arguments {
    struct own_arguments own;

    char *provider;
    char *model;
    char *api_key;
    struct text_list headers;
    int64_t prompt_tokens;
    int64_t prompt_chars;
    char *prompt_text;
    int64_t max_tokens;
    char *length_distribution;
    double length_range;
    int64_t length_cap;
    double temperature;
    int64_t logprobs;
    int64_t choices;
    int64_t cached_tokens;
    double qps;
    char *gap_distribution;
    int64_t burst_ns;
    char *tokenizer;
    char *summary_path;
    bool chats;
    bool streams;
    bool randomizes;
    bool shows_responses;

    struct text_list urls;
    int64_t users;
    double spawn_rate_per_s;
    int64_t run_time_ns;
    int64_t stop_timeout_ns;
    char *csv_prefix;
    char *html_path;
    int64_t error_exit_code;
    char *profile;
    bool is_headless;
    bool resets_after_spawning;
    bool has_full_history;
    bool has_only_summary;

    int64_t processes;
    int64_t max_wait_ns;
    char *master_host;
    int64_t master_port;
    bool is_master;
    bool is_worker;

    bool idle_switch; /* these two take the values of all flags without effect */
    char *idle_text;
};

extern const struct command locust_syntax;

/* Its parts. The lists end with NULL. */
extern const struct option_section locust_script_section;
extern const struct option_section locust_run_section;
extern const struct option_section locust_cluster_section;
extern const struct option_section locust_idle_section;
extern const struct refused_option locust_refusals[];
extern const char *const locust_providers[];

/* As in Locust, a later -H replaces an earlier one. */
static inline const char *locust_url(const struct locust_arguments *arguments)
{
    return arguments->urls.items[arguments->urls.count - 1];
}

#endif
