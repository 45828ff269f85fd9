#include "master/master.h"

#include <inttypes.h>

#include "common/base/console.h"
#include "master/audience.h"
#include "master/export/prometheus.h"
#include "master/report/progress_line.h"
#include "master/report/publish.h"
#include "master/run.h"
#include "master/terminal/terminal.h"

struct master {
    struct fleet fleet;
    struct run run;
    struct prometheus *prometheus;
    struct terminal *terminal;
    struct audience *audience; /* never NULL */
    bool wants_terminal;
};

static bool steer(void *context, enum steering_kind kind, double value, struct error *error)
{
    return coordinator_steer(((struct fleet *)context)->coordinator, kind, value, error);
}

static struct load_target tell_target(void *context)
{
    return coordinator_target(((struct fleet *)context)->coordinator);
}

static void stop(void *context)
{
    coordinator_interrupt(((struct fleet *)context)->coordinator);
}

static void on_start(struct run *run, const struct plan *plan, int64_t workers)
{
    struct master *master = CONTAINER_OF(run, struct master, run);
    if (!run->config->quiet) {
        progress_line_start(plan, workers);
    }
    if (master->wants_terminal) {
        master->terminal = terminal_open(
            master->fleet.loop, &(struct terminal_hooks){steer, tell_target, stop, &master->fleet});
    }
}

static void on_progress(struct run *run, const struct progress *progress)
{
    struct master *master = CONTAINER_OF(run, struct master, run);
    if (master->prometheus) {
        prometheus_update(master->prometheus, progress);
    }
    if (master->terminal) {
        terminal_update(master->terminal, progress);
    } else if (!run->config->quiet) {
        progress_line_show(progress);
    }
}

static void on_interrupt(struct fleet *fleet)
{
    terminal_show_stop(CONTAINER_OF(fleet, struct master, fleet)->terminal);
}

static bool open_all(struct master *master, struct error *error)
{
    const struct master_config *config = master->run.config;
    if (!fleet_open(&master->fleet, config, error)) {
        return false;
    }
    if (config->prometheus.is_on &&
        !(master->prometheus =
              prometheus_open(master->fleet.loop, &config->prometheus, master->audience, error))) {
        return false;
    }
    master->run.keeps_history = master->wants_terminal || publish_needs_history(&config->outputs);
    master->run.is_watched = master->wants_terminal || master->prometheus;
    return run_open(&master->run, error) && fleet_summon(&master->fleet, error);
}

static void explain_exit_code(const struct result *result, enum exit_code code,
                              double max_error_rate)
{
    int64_t ok = stats_count(result->whole_run.stats, SERIES_OK);
    int64_t failed = stats_count(result->whole_run.stats, SERIES_FAILED);
    if (result_judgement(result) != EXIT_CODE_DONE) {
        publish_explain_judgement(result);
    } else if (result->goals.forbids_script_errors && result_script_failed(result, 0)) {
        console_error("the script failed %" PRId64
                      " times; to allow some, add a threshold on tasks.failed",
                      stats_count(result->whole_run.stats, SERIES_SCRIPT_ERRORS));
    } else if (code == EXIT_CODE_REQUESTS_FAILED && result_script_failed(result, max_error_rate)) {
        console_error("the script failed %" PRId64 " times in %" PRId64
                      " tasks; --max-error-rate allows %g%%",
                      stats_count(result->whole_run.stats, SERIES_SCRIPT_ERRORS),
                      window_tasks(&result->whole_run), 100 * max_error_rate);
    } else if (code == EXIT_CODE_REQUESTS_FAILED && ok == 0) {
        console_error("no request succeeded");
    } else if (code == EXIT_CODE_REQUESTS_FAILED) {
        console_error("%" PRId64 " of %" PRId64
                      " requests failed (%.3g%%); --max-error-rate allows %g%%",
                      failed, ok + failed, 100 * (double)failed / (double)(ok + failed),
                      100 * max_error_rate);
    }
}

enum exit_code master_run(const struct plan *plan, const struct master_config *config,
                          json_t *settings)
{
    struct error error;
    if (!fleet_check(plan, config, &error)) {
        console_error("%s", error.message);
        return EXIT_CODE_USAGE;
    }
    struct audience nobody = {0};
    struct master master = {
        .audience = config->audience ? config->audience : &nobody,
        .run = {.fleet = &master.fleet,
                .plan = plan,
                .config = config,
                .settings = settings,
                .on_start = on_start,
                .on_progress = on_progress},
        .fleet = {.on_interrupt = on_interrupt},
        .wants_terminal = !config->is_headless && !config->quiet &&
                          !publish_takes_standard_output(&config->outputs) && terminal_is_usable(),
    };
    enum exit_code code = EXIT_CODE_COULD_NOT_START;
    bool has_run = open_all(&master, &error) && loop_run(master.fleet.loop, &error);
    bool had_terminal = master.terminal != NULL;
    terminal_close(&master.terminal);
    const struct result *result = run_conclude(&master.run, has_run, &code, &error);
    prometheus_close(&master.prometheus);
    fleet_release(&master.fleet);
    bool has_journal = journal_close(&master.run.journal, result);
    struct output_config outputs = config->outputs;
    outputs.requests = journal_written_path(&master.run.journal.requests);
    const char *record_path = journal_written_path(&master.run.journal.record);
    if (!result) {
        console_error("%s", error.message);
        if (config->failure) {
            *config->failure = error;
        }
    } else if (publish_result(result, settings, &outputs, record_path) && has_journal) {
        code = result_exit_code(result, config->max_error_rate);
        explain_exit_code(result, code, config->max_error_rate);
    } else {
        code = EXIT_CODE_INCOMPLETE;
    }
    console_catch_up();
    if (result && master.audience->on_result) {
        code = master.audience->on_result(master.audience, result, code);
    }
    /* Last, so that the files are there even if nobody ever leaves it. */
    if (result && had_terminal && !master.fleet.was_told_to_leave) {
        terminal_browse(result);
    }
    run_close(&master.run);
    fleet_close(&master.fleet);
    return code;
}
