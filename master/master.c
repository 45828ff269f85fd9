#include "master/master.h"

#include <inttypes.h>

#include "common/base/console.h"
#include "common/base/random.h"
#include "master/audience.h"
#include "master/export/prometheus.h"
#include "master/fleet.h"
#include "master/journal.h"
#include "master/report/progress_line.h"
#include "master/report/publish.h"
#include "master/scrape/scrape.h"
#include "master/terminal/terminal.h"

struct master {
    const struct plan *plan;
    const struct master_config *config;
    struct fleet fleet;
    struct coordinator *coordinator;
    struct journal journal;
    struct prometheus *prometheus;
    struct scrape *scrape;
    struct terminal *terminal;
    struct audience *audience; /* never NULL */
    bool wants_terminal;
};

static void send_to_worker(void *context, struct span peer, struct span message)
{
    link_send(((struct master *)context)->fleet.link, peer, message);
}

static void note(void *context, const char *text)
{
    (void)context;
    console_note("%s", text);
}

static bool steer(void *context, enum steering_kind kind, double value, struct error *error)
{
    return coordinator_steer(((struct master *)context)->coordinator, kind, value, error);
}

static struct load_target tell_target(void *context)
{
    return coordinator_target(((struct master *)context)->coordinator);
}

static void stop(void *context)
{
    coordinator_interrupt(((struct master *)context)->coordinator);
}

static bool may_start(void *context)
{
    return scrape_prepare(((struct master *)context)->scrape);
}

static void on_start(void *context, const struct plan *plan, int64_t workers, int64_t lead_ns)
{
    struct master *master = context;
    master->fleet.has_started = true;
    if (!master->config->quiet) {
        progress_line_start(plan, workers);
    }
    if (master->wants_terminal) {
        master->terminal = terminal_open(
            master->fleet.loop, &(struct terminal_hooks){steer, tell_target, stop, master});
    }
    int64_t start_ns = loop_now_ns(master->fleet.loop) + lead_ns;
    scrape_begin(master->scrape, start_ns);
    if (master->audience->on_start) {
        master->audience->on_start(master->audience, plan, start_ns);
    }
}

static void on_progress(void *context, const struct progress *progress)
{
    struct master *master = context;
    scrape_collect(master->scrape);
    journal_add_progress(&master->journal, progress);
    if (master->audience->on_progress) {
        master->audience->on_progress(master->audience, progress);
    }
    if (master->prometheus) {
        prometheus_update(master->prometheus, progress);
    }
    if (master->terminal) {
        terminal_update(master->terminal, progress);
    } else if (!master->config->quiet) {
        progress_line_show(progress);
    }
}

static void on_responses(void *context, const struct text_list *responses, int64_t omitted)
{
    (void)context;
    progress_line_responses(responses, omitted);
}

static void on_report(void *context, const char *worker, const struct report *report)
{
    struct master *master = context;
    struct audience *audience = master->audience;
    journal_add_report(&master->journal, worker, report);
    struct span packed = buffer_span(&report->requests);
    for (struct request_entry entry;
         audience->on_request && request_entry_unpack(&packed, &entry);) {
        audience->on_request(audience, worker, &entry);
    }
}

static void on_end(void *context)
{
    loop_stop(((struct master *)context)->fleet.loop);
}

static void on_interrupt(struct fleet *fleet)
{
    terminal_show_stop(CONTAINER_OF(fleet, struct master, fleet)->terminal);
}

static bool open_all(struct master *master, struct error *error)
{
    if (!fleet_open(&master->fleet, master->config, error)) {
        return false;
    }
    const struct master_config *config = master->config;
    if (config->prometheus.is_on &&
        !(master->prometheus =
              prometheus_open(master->fleet.loop, &config->prometheus, master->audience, error))) {
        return false;
    }
    if (!scrape_open(&master->scrape, master->plan, &config->scrape, error)) {
        return false;
    }
    bool is_watched = master->wants_terminal || master->prometheus;
    struct coordinator_setup setup = {
        .loop = master->fleet.loop,
        .plan = master->plan,
        .config = config,
        .keeps_history = master->wants_terminal || publish_needs_history(&config->outputs),
        .shows_result = is_watched || config->record_path,
        .shows_parts = is_watched,
        .server_readings = scrape_readings(master->scrape),
        .send = send_to_worker,
        .note = note,
        .may_start = may_start,
        .on_start = on_start,
        .on_progress = on_progress,
        .on_responses = on_responses,
        .on_report = on_report,
        .on_end = on_end,
        .context = master,
    };
    if (!random_fresh(&setup.run_id)) {
        return error_from_errno(error, "cannot draw a run id");
    }
    master->coordinator = coordinator_new(&setup);
    if (!master->coordinator) {
        return error_out_of_memory(error);
    }
    master->fleet.coordinator = master->coordinator;
    return fleet_summon(&master->fleet, error);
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
        .plan = plan,
        .config = config,
        .journal = journal_start(config, settings),
        .fleet = {.on_interrupt = on_interrupt},
        .wants_terminal = !config->is_headless && !config->quiet &&
                          !publish_takes_standard_output(&config->outputs) && terminal_is_usable(),
    };
    enum exit_code code = EXIT_CODE_COULD_NOT_START;
    const struct result *result = NULL;
    bool has_run = open_all(&master, &error) && loop_run(master.fleet.loop, &error);
    bool had_terminal = master.terminal != NULL;
    terminal_close(&master.terminal);
    scrape_finish(master.scrape, master.fleet.was_told_to_leave);
    if (has_run) {
        result = coordinator_conclude(master.coordinator, link_refused_messages(master.fleet.link),
                                      &code, &error);
    }
    prometheus_close(&master.prometheus);
    fleet_release(&master.fleet);
    bool has_journal = journal_close(&master.journal, result);
    if (!result) {
        console_error("%s", error.message);
    } else if (publish_result(result, settings, &config->outputs, config->record_path) &&
               has_journal) {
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
    coordinator_destroy(&master.coordinator);
    scrape_destroy(&master.scrape);
    fleet_close(&master.fleet);
    return code;
}
