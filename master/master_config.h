#ifndef MASTER_CONFIG_H
#define MASTER_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/text.h"

#define MASTER_MAX_WORKERS 4096
#define SERVER_MAX_NAMED 16

enum steady_mode {
    STEADY_AUTO,
    STEADY_FIRST_RESPONSE,
    STEADY_AFTER_DURATION,
    STEADY_OFF,
};

struct steady_rule {
    enum steady_mode mode;
    int64_t after_ns; /* for STEADY_AFTER_DURATION */
};

/* What the user asks of a run's figures. */
struct goals {
    struct text_list thresholds; /* each as threshold_parse takes it */
    double machine_cost_per_h;   /* 0 if not given, as is the precision */
    double precision;
    bool stops_on_miss;
    bool forbids_script_errors; /* --max-error-rate was lifted for requests alone */
};

static inline bool goals_may_stop(const struct goals *goals)
{
    return goals->stops_on_miss || goals->precision > 0;
}

/* What reading the user's files found. The texts are borrowed, and untrusted. */
struct workload_facts {
    const char *name; /* of the dataset's file; NULL without one */
    int64_t samples;
    int64_t bad_rows;
    int64_t filtered_rows;
    struct text_list warnings;
};

/* The workers that `throng run --ssh` starts. */
struct ssh_config {
    struct text_list hosts;
    char *command; /* these two are for a shell: here, and on each host */
    char *throng;
    int64_t processes; /* on each; 0 for as many as it has cores */
};

/* Fills an empty buffer with a bearer token, where the user gave neither one nor a command. It may
 * block, on any thread. */
typedef bool token_finder(struct buffer *token, struct error *error);

/* Where the output files are uploaded to. Each may be NULL. */
struct bucket_config {
    char *url; /* gs://BUCKET/PREFIX */
    char *endpoint;
    char *token;
    char *token_command;
    token_finder *find_token;
};

/* Files that are written from a finished result. Each is NULL for none, "-" for standard output. */
struct output_config {
    char *json;
    char *html;
    char *csv;
    char *series_csv;
    char *markdown;
    char *hdr_log;
    char *junit;
    char *requests; /* written as they come, and not by publish_result */
    struct bucket_config bucket;
    bool omits_summary; /* but for its caveats, which go to standard error */
};

struct prometheus_config {
    char *host;
    int64_t port;
    bool is_on;
};

/* What the master asks of the servers. Each text may be NULL. */
struct scrape_config {
    bool is_on;       /* their metrics */
    bool is_optional; /* a server without them gives no warning */
    struct text_list metrics;
    struct text_list urls;
    struct text_list prometheus; /* at most one, and then no `urls` */
    char *selector;
    char *token; /* these two only with one of those lists */
    char *token_command;
    token_finder *find_token;
    int64_t period_ns;
    int64_t wait_ns;
    bool profiles;
    int64_t profile_timeout_ns;
};

/* What only the master needs to know; the rest is in the plan. */
struct master_config {
    int64_t local_workers; /* `throng run` starts these itself; 0 with --ssh or `throng master` */
    struct ssh_config ssh;
    int64_t expect_workers;
    int64_t expect_hosts;               /* `throng worker` commands, with all their processes */
    int64_t expect_workers_max_wait_ns; /* 0: no deadline */
    int64_t worker_timeout_ns;
    char *bind_host;
    int64_t bind_port;
    char *secret; /* NULL if the user gave none */
    bool allows_plaintext;
    struct steady_rule steady;
    struct text_list metadata; /* each "KEY=VALUE" */
    double max_error_rate;
    struct goals goals;
    struct output_config outputs;
    char *record_path;
    bool records_requests;
    struct prometheus_config prometheus;
    struct scrape_config scrape;
    bool is_headless;
    bool quiet;
    int64_t fixed_users; /* what a script's fixed counts add up to */
    bool has_only_fixed_users;
    struct workload_facts workload;
    struct audience *audience; /* borrowed; NULL for none */
    struct error *failure;     /* if set, gets the error that left the run without a result */
};

#endif
