/* Locust's own flags. */

#include "cli/compat/argument_types.h"
#include "cli/compat/locust/arguments.h"
#include "cli/host_type.h"
#include "cli/load/list_types.h"
#include "common/plan.h"
#include "master/master_config.h"

#define FIELD(name) offsetof(struct locust_arguments, name)

static const struct option run_options[] = {
    {
        .name = "host",
        .letter = 'H',
        .variable = "LOCUST_HOST",
        .type = &url_list_type,
        .offset = FIELD(urls),
        .help = "Base URL of the server (required)",
    },
    {
        .name = "users",
        .letter = 'u',
        .variable = "LOCUST_USERS",
        .type = &option_integer,
        .offset = FIELD(users),
        .fallback = "1",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_USERS),
        .help = "Users, each with one request at a time",
    },
    {
        .name = "spawn-rate",
        .letter = 'r',
        .variable = "LOCUST_SPAWN_RATE",
        .type = &option_real,
        .offset = FIELD(spawn_rate_per_s),
        .fallback = "1",
        .min = "0.001",
        .max = "1e7",
        .help = "Users to start each second",
    },
    {
        .name = "run-time",
        .letter = 't',
        .variable = "LOCUST_RUN_TIME",
        .type = &option_duration,
        .offset = FIELD(run_time_ns),
        .help = "Stop after this long, as in 90 or 1h30m; by default at Ctrl-C",
    },
    {
        .name = "stop-timeout",
        .letter = 's',
        .variable = "LOCUST_STOP_TIMEOUT",
        .type = &option_duration,
        .offset = FIELD(stop_timeout_ns),
        .fallback = "0",
        .help = "Then wait this long for open requests; the rest are not counted",
    },
    {
        .name = "headless",
        .variable = "LOCUST_HEADLESS",
        .type = &option_switch,
        .offset = FIELD(is_headless),
        .help = "Start at once, as Throng always does",
    },
    {
        .name = "reset-stats",
        .variable = "LOCUST_RESET_STATS",
        .type = &option_switch,
        .offset = FIELD(resets_after_spawning),
        .help = "Also reset the statistics when all users have started",
    },
    {
        .name = "csv",
        .variable = "LOCUST_CSV",
        .type = &option_path,
        .offset = FIELD(csv_prefix),
        .placeholder = "PREFIX",
        .help = "Keep PREFIX_stats.csv, _stats_history.csv, _failures.csv and _exceptions.csv up "
                "to date",
    },
    {
        .name = "csv-full-history",
        .variable = "LOCUST_CSV_FULL_HISTORY",
        .type = &option_switch,
        .offset = FIELD(has_full_history),
        .help = "Put every row in the history",
    },
    {
        .name = "html",
        .variable = "LOCUST_HTML",
        .type = &option_path,
        .offset = FIELD(html_path),
        .help = "Write Throng's report; {u}, {r} and {t} in the name stand for those flags",
    },
    {
        .name = "only-summary",
        .variable = "LOCUST_ONLY_SUMMARY",
        .type = &option_switch,
        .offset = FIELD(has_only_summary),
        .help = "Print no table until the end",
    },
    {
        .name = "exit-code-on-error",
        .variable = "LOCUST_EXIT_CODE_ON_ERROR",
        .type = &option_integer,
        .offset = FIELD(error_exit_code),
        .fallback = "1",
        .max = "255",
        .help = "Exit with this if some requests fail",
    },
    {
        .name = "profile",
        .type = &option_text,
        .offset = FIELD(profile),
        .placeholder = "LABEL",
        .help = "A label, kept in Throng's own result and report",
    },
};

static const struct option cluster_options[] = {
    {
        .name = "processes",
        .variable = "LOCUST_PROCESSES",
        .type = &option_integer,
        .offset = FIELD(processes),
        .min = "-1",
        .max = OPTION_LITERAL(MASTER_MAX_WORKERS),
        .help = "Worker processes to start; -1 is one for each core",
    },
    {
        .name = "master",
        .variable = "LOCUST_MODE_MASTER",
        .type = &option_switch,
        .offset = FIELD(is_master),
        .help = "Make no load, and wait for workers",
    },
    {
        .name = "master-bind-host",
        .variable = "LOCUST_MASTER_BIND_HOST",
        .type = &host_type,
        .offset = FIELD(own.bind_host),
        .help = "Listen for them on this address; with --master, every one by default",
    },
    {
        .name = "master-bind-port",
        .variable = "LOCUST_MASTER_BIND_PORT",
        .type = &option_port,
        .offset = FIELD(own.bind_port),
        .fallback = "5557",
        .help = "Listen on this port",
    },
    {
        .name = "expect-workers",
        .variable = "LOCUST_EXPECT_WORKERS",
        .type = &option_integer,
        .offset = FIELD(own.expect_workers),
        .fallback = "1",
        .min = "1",
        .max = OPTION_LITERAL(MASTER_MAX_WORKERS),
        .help = "Start when this many are ready",
    },
    {
        .name = "expect-workers-max-wait",
        .variable = "LOCUST_EXPECT_WORKERS_MAX_WAIT",
        .type = &option_duration,
        .offset = FIELD(max_wait_ns),
        .fallback = "0",
        .help = "Give up after this long; 0 waits for ever",
    },
    {
        .name = "worker",
        .variable = "LOCUST_MODE_WORKER",
        .type = &option_switch,
        .offset = FIELD(is_worker),
        .help = "Make load for a master, which decides the test",
    },
    {
        .name = "master-host",
        .variable = "LOCUST_MASTER_NODE_HOST",
        .type = &host_type,
        .offset = FIELD(master_host),
        .fallback = "127.0.0.1",
        .help = "That master's name or address",
    },
    {
        .name = "master-port",
        .variable = "LOCUST_MASTER_NODE_PORT",
        .type = &option_port,
        .offset = FIELD(master_port),
        .fallback = "5557",
        .min = "1",
        .help = "Its port",
    },
};

const struct option_section locust_run_section = OPTION_SECTION("Locust", run_options);
const struct option_section locust_cluster_section =
    OPTION_SECTION("Locust's workers", cluster_options);
