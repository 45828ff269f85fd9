/* What the commands that make load take. */

#include "cli/load/load_options.h"
#include "cli/capacity/campaign_options.h"
#include "cli/commands.h"
#include "cli/goal_options.h"
#include "cli/load/load_types.h"
#include "cli/load/metadata_type.h"
#include "cli/output_options.h"
#include "cli/scrape_options.h"

static const struct option result_options[] = {
    {
        .name = "steady-state",
        .type = &steady_type,
        .offset = offsetof(struct master_config, steady),
        .fallback = "auto",
        .help = "When warm-up is over: auto (once load and throughput have levelled off), "
                "first-response (after the first success with --qps, else once every user has had "
                "one), off, or a DURATION",
    },
    {
        .name = "max-error-rate",
        .type = &option_fraction,
        .offset = offsetof(struct master_config, max_error_rate),
        .fallback = "0",
        .help = "Exit with 1 if more than this share of requests fails; write it like 0.05 or 5%",
    },
    {
        .name = "metadata",
        .type = &metadata_type,
        .offset = offsetof(struct master_config, metadata),
        .help = "Notes to keep with the result and show in its reports, such as gpu=H100",
    },
    {
        .name = "record",
        .type = &option_path,
        .offset = offsetof(struct master_config, record_path),
        .help = "Keep the run in this file as it goes, so that `throng report` can make any report "
                "from it later, also after a crash",
    },
    {
        .name = "record-requests",
        .type = &option_switch,
        .offset = offsetof(struct master_config, records_requests),
        .help = "Also keep an entry for each request in the record",
    },
    {
        .name = "quiet",
        .letter = 'q',
        .type = &option_switch,
        .offset = offsetof(struct master_config, quiet),
        .unrecorded = true,
        .help = "Show no progress",
    },
    {
        .name = "headless",
        .type = &option_switch,
        .offset = offsetof(struct master_config, is_headless),
        .unrecorded = true,
        .help = "Print plain lines of progress even on a terminal, and wait for no key at the end",
    },
};

static const struct option_section result_section = OPTION_SECTION("Result", result_options);

#define PLAN offsetof(struct load_settings, plan)
#define MASTER offsetof(struct load_settings, master)

#define SHARED_SECTIONS                                                                            \
    {&server_section, PLAN}, {&request_section, PLAN}, {&lengths_section, PLAN},                   \
        {&load_section, PLAN}, {&ending_section, PLAN}, {&result_section, MASTER},                 \
        {&goal_section, MASTER + offsetof(struct master_config, goals)}, {&goodput_section, 0},    \
        {&early_stop_section, MASTER + offsetof(struct master_config, goals)},                     \
        {&output_section, MASTER + offsetof(struct master_config, outputs)},                       \
        {&prometheus_section, MASTER + offsetof(struct master_config, prometheus)},                \
        {&scrape_section, MASTER + offsetof(struct master_config, scrape)}, {&prelude_section, 0}, \
        {&tokenizer_section, offsetof(struct load_settings, workload)},                            \
        {&synthetic_section, PLAN}, {&dataset_section, 0}, {&conversation_section, PLAN},          \
        {&script_section, 0}, {&plain_section, 0}, {&sampling_section, PLAN},                      \
        {&attachment_section, offsetof(struct load_settings, attachments)},                        \
        {&connection_section, PLAN},                                                               \
    {                                                                                              \
        &certificate_section, offsetof(struct load_settings, certificates)                         \
    }

static const struct command_section run_sections[] = {
    SHARED_SECTIONS,
    {&local_section, 0},
    {&deadline_section, 0},
};

static const struct command_section master_sections[] = {
    SHARED_SECTIONS,
    {&cluster_section, MASTER},
    {&secret_section, offsetof(struct load_settings, secret)},
    {&deadline_section, 0},
};

/* They start their own workers, or wait for others. */
#define CAMPAIGN_SECTIONS                                                                     \
    {&campaign_section, 0}, SHARED_SECTIONS, {&local_section, 0}, {&cluster_section, MASTER}, \
        {&secret_section, offsetof(struct load_settings, secret)},                            \
    {                                                                                         \
        &deadline_section, 0                                                                  \
    }

static const struct command_section sweep_sections[] = {{&sweep_section, 0}, CAMPAIGN_SECTIONS};
static const struct command_section search_sections[] = {{&search_section, 0}, CAMPAIGN_SECTIONS};

static bool finish_run(struct options *options, struct error *error)
{
    return own_workers_finish(options, error) && load_finish(options, error);
}

static bool finish_master(struct options *options, struct error *error)
{
    return load_finish(options, error) && other_workers_finish(options, error);
}

const struct command run_syntax = {
    .name = "run",
    .summary = "Load-test a server from this machine, or from others over ssh",
    .usage = "-H URL [options]",
    .example = "-H http://127.0.0.1:8080 --chat --qps 20 -t 30s -p 256 -o 64 --json out.json",
    .sections = run_sections,
    .section_count = COUNT_OF(run_sections),
    .settings_size = sizeof(struct load_settings),
    .sibling = &master_syntax,
    .finish = finish_run,
};

const struct command master_syntax = {
    .name = "master",
    .summary = "Load-test a server with workers that are started separately",
    .usage = "-H URL --expect-workers N [options]",
    .example = "-H http://127.0.0.1:8080 -u 64 -t 5m --expect-workers 2",
    .sections = master_sections,
    .section_count = COUNT_OF(master_sections),
    .settings_size = sizeof(struct load_settings),
    .sibling = &run_syntax,
    .finish = finish_master,
};

const struct command sweep_syntax = {
    .name = "sweep",
    .summary = "Measure a server at several loads or lengths, and find its knee",
    .usage = "-H URL [options]",
    .example = "-H http://127.0.0.1:8080 --sweep-qps 5..40:5 -t 1m --html sweep.html",
    .sections = sweep_sections,
    .section_count = COUNT_OF(sweep_sections),
    .settings_size = sizeof(struct campaign_settings),
    .refused = campaign_refused,
    .sibling = &search_syntax,
    .finish = sweep_finish,
};

const struct command search_syntax = {
    .name = "search",
    .summary = "Find the highest rate or number of users that meets the thresholds",
    .usage = "-H URL --threshold LIMIT [options]",
    .example = "-H http://127.0.0.1:8080 --threshold 'ttft_ms.p99<500' --find users",
    .sections = search_sections,
    .section_count = COUNT_OF(search_sections),
    .settings_size = sizeof(struct campaign_settings),
    .refused = campaign_refused,
    .sibling = &sweep_syntax,
    .finish = search_finish,
};
