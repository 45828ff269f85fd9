/* The rows that `throng sweep` and `throng search` have beyond those of a run. */
#include "cli/capacity/campaign_options.h"

#include "cli/capacity/value_list.h"

#define TERM(member) offsetof(struct campaign_settings, terms.member)

static const struct option sweep_options[] = {
    {
        .name = "sweep-qps",
        .type = &real_list_type,
        .offset = TERM(sweep.values[DIMENSION_QPS]),
        .min = "0.000001",
        .max = OPTION_LITERAL(PLAN_MAX_QPS),
        .help = "Rates to measure, as in 1,2,5 or 10..50:10 or 1..64:x2. Several --sweep options "
                "make a grid",
    },
    {
        .name = "sweep-users",
        .type = &whole_list_type,
        .offset = TERM(sweep.values[DIMENSION_USERS]),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_USERS),
        .help = "Numbers of users to measure. With no load given at all, from one user until "
                "throughput stops growing",
    },
    {
        .name = "sweep-prompt-tokens",
        .type = &whole_list_type,
        .offset = TERM(sweep.values[DIMENSION_PROMPT_TOKENS]),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Prompt lengths to measure",
    },
    {
        .name = "sweep-max-tokens",
        .type = &whole_list_type,
        .offset = TERM(sweep.values[DIMENSION_MAX_TOKENS]),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Output lengths to measure",
    },
    {
        .name = "auto-points",
        .type = &option_integer,
        .offset = TERM(sweep.auto_points),
        .fallback = "10",
        .min = "3",
        .max = "100",
        .unrecorded = true,
        .help = "The most points in a range of users that the sweep finds itself",
    },
};

const struct option_section sweep_section = OPTION_SECTION("Sweep", sweep_options);

static const char *const sought_loads[] = {
    [DIMENSION_QPS] = "qps|rate",
    [DIMENSION_USERS] = "users",
    NULL,
};

static const struct option search_options[] = {
    {
        .name = "find",
        .type = &option_choice,
        .offset = offsetof(struct campaign_settings, sought),
        .choices = sought_loads,
        .fallback = "qps",
        .unrecorded = true,
        .help = "The kind of load to look for the highest of",
    },
    {
        .name = "start-load",
        .type = &option_real,
        .offset = TERM(search.start),
        .min = "0.000001",
        .max = OPTION_LITERAL(PLAN_MAX_QPS),
        .unrecorded = true,
        .help = "The first rate or number of users to try, in place of a guess",
    },
    {
        .name = "min-load",
        .type = &option_real,
        .offset = TERM(search.least),
        .min = "0.000001",
        .max = OPTION_LITERAL(PLAN_MAX_QPS),
        .unrecorded = true,
        .help = "The lowest to try; if not given, one user or ten requests in --run-time",
    },
    {
        .name = "max-load",
        .type = &option_real,
        .offset = TERM(search.most),
        .min = "0.000001",
        .max = OPTION_LITERAL(PLAN_MAX_QPS),
        .unrecorded = true,
        .help = "The highest to try",
    },
    {
        .name = "resolution",
        .type = &option_fraction,
        .offset = TERM(search.resolution),
        .fallback = "4%",
        .unrecorded = true,
        .help = "Stop when a load that fails is within this share of one that passes",
    },
    {
        .name = "max-probes",
        .type = &option_integer,
        .offset = TERM(search.max_probes),
        .fallback = "16",
        .min = "3",
        .max = OPTION_LITERAL(SEARCH_MAX_PROBES),
        .unrecorded = true,
        .help = "The most runs to make, the confirming one included",
    },
};

const struct option_section search_section = OPTION_SECTION("Search", search_options);

static const struct option campaign_options[] = {
    {
        .name = "drain-timeout",
        .type = &option_duration,
        .offset = TERM(drain_timeout_ns),
        .fallback = "2m",
        .unrecorded = true,
        .help = "After a run that left requests behind, wait up to this long for the server to be "
                "idle again; 0 sends no probes for that",
    },
    {
        .name = "reset-prefix-cache",
        .type = &option_switch,
        .offset = TERM(resets_cache),
        .unrecorded = true,
        .help = "Have vLLM, SGLang or llama.cpp empty its prefix cache before each run",
    },
};

const struct option_section campaign_section = OPTION_SECTION("Between runs", campaign_options);

#define ONE_LOAD "each of its runs holds one load; use `throng run` for a load that changes"
#define OF_ONE_RUN "that file is of one run; add --record, and make it with `throng report`"

const struct refused_option campaign_refused[] = {
    {"stages", ONE_LOAD},
    {"ramp-to", ONE_LOAD},
    {"ramp-shape", NULL},
    {"ramp-over", NULL},
    {"ramp-time", NULL},
    {"series-csv", OF_ONE_RUN},
    {"hdr-log", OF_ONE_RUN},
    {"junit", OF_ONE_RUN},
    {"requests", "that file is of one run; add --record and --record-requests, and make it with "
                 "`throng report`"},
    {"prometheus-port", "its counters would begin again with each run"},
    {"prometheus-host", NULL},
    {NULL, NULL},
};
