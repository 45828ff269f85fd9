/* The rows that say when requests are sent. */

#include "cli/load/load_options.h"
#include "cli/load/stages_type.h"
#include "common/schedule.h"

static const char *const arrival_distributions[] = {
    [ARRIVAL_CONSTANT] = "constant",
    [ARRIVAL_UNIFORM] = "uniform",
    [ARRIVAL_EXPONENTIAL] = "exponential|poisson",
    [ARRIVAL_GAMMA] = "gamma",
    NULL,
};

static const char *const ramp_shapes[] = {
    [RAMP_LINEAR] = "linear",
    [RAMP_EXPONENTIAL] = "exponential",
    NULL,
};

static const char *const ramp_measures[] = {
    [RAMP_OVER_TIME] = "time",
    [RAMP_OVER_REQUESTS] = "requests",
    NULL,
};

static const struct option load_options[] = {
    {
        .name = "users",
        .letter = 'u',
        .type = &option_integer,
        .offset = offsetof(struct plan, users),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_USERS),
        .help = "Users, each with one request at a time; one if not given. With --qps, a cap on "
                "requests in flight; none if not given",
    },
    {
        .name = "spawn-rate",
        .letter = 'r',
        .type = &option_real,
        .offset = offsetof(struct plan, spawn_rate_per_s),
        .min = "0.001",
        .max = "1e7",
        .help = "Users to start each second; if not given, all start within a second. With --qps "
                "and -u, how fast the cap grows",
    },
    {
        .name = "spawn-batch",
        .type = &option_integer,
        .offset = offsetof(struct plan, spawn_batch),
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_USERS),
        .help =
            "Start this many users at a time, still at --spawn-rate on average; one if not given",
    },
    {
        .name = "spawn-jitter",
        .type = &option_duration,
        .offset = offsetof(struct plan, spawn_jitter_ns),
        .help = "Each user waits a random time up to this long before its first request",
    },
    {
        .name = "burst",
        .type = &option_duration,
        .offset = offsetof(struct plan, burst_ns),
        .min = "1ms",
        .help = "All users send together, once in each period of this length. With --spawn-rate, "
                "each user's periods begin when it starts",
    },
    {
        .name = "qps",
        .type = &option_real,
        .offset = offsetof(struct plan, qps),
        .max = "inf",
        .help = "Send this many requests a second, however slow the server is; inf sends as fast "
                "as --users or --num-requests allows",
    },
    {
        .name = "rate-per-model",
        .type = &option_switch,
        .offset = offsetof(struct plan, rate_per_model),
        .fallback = "off",
        .help = "Send --qps to each of several models, instead of dividing it among them",
    },
    {
        .name = "qps-distribution",
        .type = &option_choice,
        .offset = offsetof(struct plan, qps_distribution),
        .choices = arrival_distributions,
        .fallback = "constant",
        .help = "How the gaps between requests vary (poisson means exponential)",
    },
    {
        .name = "burstiness",
        .type = &option_real,
        .offset = offsetof(struct plan, burstiness),
        .min = OPTION_LITERAL(PLAN_MIN_BURSTINESS),
        .max = "1e6",
        .help = "Shape of gamma gaps, 1 if not given. Below 1 is burstier than Poisson, above 1 "
                "more even. Implies --qps-distribution gamma",
    },
    {
        .name = "first-gap",
        .type = &option_switch,
        .offset = offsetof(struct plan, first_gap),
        .fallback = "off",
        .help = "Wait one gap before the first request too, instead of sending it at the start",
    },
    {
        .name = "fit-gaps",
        .type = &option_switch,
        .offset = offsetof(struct plan, fits_gaps),
        .fallback = "off",
        .help = "Scale random gaps so that the last of --num-requests (at most " OPTION_LITERAL(
            SCHEDULE_MAX_FITTED_TASKS) ") is due when it would be at a constant rate",
    },
    {
        .name = "ramp-to",
        .type = &option_real,
        .offset = offsetof(struct plan, ramp_to_qps),
        .placeholder = "QPS",
        .min = "0.000001",
        .max = OPTION_LITERAL(PLAN_MAX_QPS),
        .help = "Move the rate from --qps to this, then hold it",
    },
    {
        .name = "ramp-shape",
        .type = &option_choice,
        .offset = offsetof(struct plan, ramp_shape),
        .choices = ramp_shapes,
        .fallback = "linear",
        .help = "How the rate moves",
    },
    {
        .name = "ramp-over",
        .type = &option_choice,
        .offset = offsetof(struct plan, ramp_over),
        .choices = ramp_measures,
        .fallback = "time",
        .help = "Whether the rate moves with the clock, or a step with each of --num-requests",
    },
    {
        .name = "ramp-time",
        .type = &option_duration,
        .offset = offsetof(struct plan, ramp_time_ns),
        .min = "1ms",
        .help = "How long the ramp takes; by default the run time, or all of --num-requests",
    },
    {
        .name = "stages",
        .type = &stages_type,
        .offset = offsetof(struct plan, stages),
        .help = "Durations with a number of users or a rate, each reported on its own, as in "
                "30s:users=10,1m:users=50:ramp or 1m:qps=5,10s:qps=40:name=spike",
    },
};

const struct option_section load_section = OPTION_SECTION("Load", load_options);

static const struct option ending_options[] = {
    {
        .name = "run-time",
        .letter = 't',
        .type = &option_duration,
        .offset = offsetof(struct plan, run_time_ns),
        .min = "1ms",
        .help = "Stop sending after this long. With neither this nor --num-requests, the run goes "
                "until Ctrl-C, and each run of a sweep or a search takes 30s",
    },
    {
        .name = "num-requests",
        .type = &option_integer,
        .offset = offsetof(struct plan, num_requests),
        .min = "1",
        .max = "1000000000000",
        .help = "Send exactly this many requests, conversations or scripted tasks, unless "
                "--run-time ends the run first",
    },
    {
        .name = "stop-timeout",
        .type = &option_duration,
        .offset = offsetof(struct plan, stop_timeout_ns),
        .fallback = "30s",
        .help = "After --run-time or Ctrl-C, cut off requests that are still open after this long",
    },
    {
        .name = "request-timeout",
        .type = &option_duration,
        .offset = offsetof(struct plan, request_timeout_ns),
        .fallback = "10m",
        .min = "1ms",
        .help = "Fail a request that has not finished in this time",
    },
};

const struct option_section ending_section = OPTION_SECTION("Length of the run", ending_options);
