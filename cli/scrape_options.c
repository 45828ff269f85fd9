#include "cli/scrape_options.h"

#include <stdlib.h>

#include "cli/load/list_types.h"
#include "common/url.h"
#include "master/scrape/wanted.h"

static const struct option scrape_options[] = {
    {
        .name = "scrape-server-metrics",
        .type = &option_switch,
        .offset = offsetof(struct scrape_config, is_on),
        .help = "Read each server's /metrics during the run, and report its queue, cache and "
                "speculative decoding; the next three imply it",
    },
    {
        .name = "server-metric",
        .type = &name_list_type,
        .offset = offsetof(struct scrape_config, metrics),
        .placeholder = "NAME",
        .help = "Report this metric of the server too; mean=NAME averages its label sets, and "
                "ROLE=NAME uses it for a built-in figure; may be repeated",
    },
    {
        .name = "server-metrics-url",
        .type = &url_list_type,
        .offset = offsetof(struct scrape_config, urls),
        .help = "Read this page instead, or /metrics if it has no path; repeat it for each replica",
    },
    {
        .name = "server-metrics-prometheus",
        .type = &url_list_type,
        .offset = offsetof(struct scrape_config, prometheus),
        .help = "Query this Prometheus after the run instead; the address ends before /api/v1",
    },
    {
        .name = "server-metrics-selector",
        .type = &option_text,
        .offset = offsetof(struct scrape_config, selector),
        .placeholder = "LABELS",
        .help = "Which of its series are the servers', as in 'job=\"vllm\",namespace=\"test\"'",
    },
    {
        .name = "server-metrics-wait",
        .type = &option_duration,
        .offset = offsetof(struct scrape_config, wait_ns),
        .fallback = "2m",
        .max = "1h",
        .unrecorded = true,
        .help = "Wait up to this long for it to scrape the end of the run",
    },
    {
        .name = "server-metrics-interval",
        .type = &option_duration,
        .offset = offsetof(struct scrape_config, period_ns),
        .fallback = "1s",
        .min = "100ms",
        .max = "10m",
        .help = "Without a Prometheus, read each page once in this time",
    },
    {
        .name = "server-metrics-token",
        .type = &option_token,
        .offset = offsetof(struct scrape_config, token),
        .placeholder = "TOKEN",
        .variable_only = true,
        .unrecorded = true,
        .help = "A bearer token for --server-metrics-url or --server-metrics-prometheus",
    },
    {
        .name = "server-metrics-token-command",
        .type = &option_token,
        .offset = offsetof(struct scrape_config, token_command),
        .placeholder = "COMMAND",
        .unrecorded = true,
        .help = "Take the token from this shell command instead, such as 'gcloud auth "
                "print-access-token'",
    },
    {
        .name = "profile",
        .type = &option_switch,
        .offset = offsetof(struct scrape_config, profiles),
        .help = "Call each server's /start_profile before the load, and /stop_profile after it",
    },
    {
        .name = "profile-timeout",
        .type = &option_duration,
        .offset = offsetof(struct scrape_config, profile_timeout_ns),
        .fallback = "10m",
        .min = "1ms",
        .max = "24h",
        .unrecorded = true,
        .help = "Wait this long for each of those calls",
    },
};

const struct option_section scrape_section = OPTION_SECTION("Server metrics", scrape_options);

/* A variable or a config file may hold these for the runs that use them. */
static bool check_details(const struct options *options, const struct scrape_config *config,
                          struct error *error)
{
    bool queries = config->prometheus.count > 0;
    const struct {
        const char *name;
        bool is_used;
        const char *why_not;
    } details[] = {
        {"server-metrics-selector", queries, "without --server-metrics-prometheus; add that"},
        {"server-metrics-wait", queries, "without --server-metrics-prometheus; add that"},
        {"server-metrics-interval", !queries, "with a Prometheus, which has its own; leave it out"},
        {"server-metrics-interval", config->is_on, "without --scrape-server-metrics; add that"},
        {"server-metrics-token-command", queries || config->urls.count > 0,
         "without --server-metrics-url or --server-metrics-prometheus; the servers of -H take -k"},
        {"profile-timeout", config->profiles, "without --profile; add that"},
    };
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (!details[i].is_used && options_source(options, details[i].name) == OPTION_FROM_FLAG) {
            return error_set(error, "--%s does nothing %s", details[i].name, details[i].why_not);
        }
    }
    return true;
}

static bool settle_token(const struct options *options, struct scrape_config *config,
                         struct error *error)
{
    bool queries = config->prometheus.count > 0;
    const struct text_list *urls = queries ? &config->prometheus : &config->urls;
    if (urls->count == 0 || !config->is_on) {
        free(config->token);
        free(config->token_command);
        config->token = config->token_command = NULL;
    }
    for (size_t i = 0; (config->token || config->token_command) && i < urls->count; i++) {
        if (url_is_exposed(urls->items[i])) {
            return error_set(error, "%s would send the token unencrypted; use https://",
                             options_origin(options, queries ? "server-metrics-prometheus"
                                                             : "server-metrics-url"));
        }
    }
    return true;
}

bool scrape_options_finish(struct options *options, struct scrape_config *config,
                           struct error *error)
{
    struct wanted wanted;
    if (config->prometheus.count > 1) {
        return error_set(error, "%s takes one address; remove the others",
                         options_origin(options, "server-metrics-prometheus"));
    }
    if (config->prometheus.count > 0 && config->urls.count > 0) {
        return error_set(error, "%s and %s are two sources of the same figures; keep one",
                         options_origin(options, "server-metrics-url"),
                         options_origin(options, "server-metrics-prometheus"));
    }
    if (!wanted_make(&wanted, &config->metrics, error)) {
        return options_blame(options, "server-metric", error);
    }
    bool is_implied = config->metrics.count + config->urls.count + config->prometheus.count > 0;
    return (!is_implied || options_imply(options, "scrape-server-metrics", "true", error)) &&
           check_details(options, config, error) && settle_token(options, config, error);
}
