#include "cli/compat/locust/arguments.h"

#include "cli/compat/locust/config_files.h"

static const struct command_section sections[] = {
    {&locust_run_section, 0},  {&locust_script_section, 0}, {&locust_cluster_section, 0},
    {&locust_idle_section, 0}, {&own_section, 0},
};

static bool check_roles(const struct options *options, const struct locust_arguments *arguments,
                        struct error *error)
{
    const char *master = options_origin(options, "master");
    const char *processes = options_origin(options, "processes");
    bool has_workers = options_given(options, "workers");
    if (arguments->is_master && arguments->is_worker) {
        return error_set(error, "%s and %s are two processes; keep one", master,
                         options_origin(options, "worker"));
    }
    if (arguments->is_master && (arguments->processes != 0 || has_workers)) {
        return error_set(error, "%s starts workers here, and %s waits for others; keep one",
                         has_workers ? options_origin(options, "workers") : processes, master);
    }
    return arguments->processes == 0 || !has_workers ||
           error_set(error, "%s and %s mean the same; keep one", processes,
                     options_origin(options, "workers"));
}

static bool finish(struct options *options, struct error *error)
{
    const struct locust_arguments *arguments = options_settings(options);
    if (!check_roles(options, arguments, error)) {
        return false;
    }
    if (arguments->is_worker) {
        return true;
    }
    if (arguments->urls.count == 0) {
        return error_set(error, "-H/--host is required; give the server's URL, as in -H "
                                "http://127.0.0.1:8000");
    }
    return !arguments->has_full_history || arguments->csv_prefix ||
           error_set(error, "%s needs --csv PREFIX; add it",
                     options_origin(options, "csv-full-history"));
}

const struct command locust_syntax = {
    .name = "compat locust",
    .summary = "Run the Fireworks script for Locust, with its flags, its variables and locust.conf",
    .usage = "-H URL [--config FILE] [options]",
    .example = "-H http://127.0.0.1:8000 --headless -u 16 -r 4 -t 1m --summary-file runs.csv",
    .operands = {"user-class"},
    .sections = sections,
    .section_count = COUNT_OF(sections),
    .settings_size = sizeof(struct locust_arguments),
    .refused = locust_refusals,
    .is_foreign = true,
    .read_files = locust_config_read,
    .finish = finish,
};
