#include "master/run.h"

#include "common/base/console.h"
#include "common/base/random.h"
#include "master/audience.h"
#include "master/report/progress_line.h"

static void send_to_worker(void *context, struct span peer, struct span message)
{
    link_send(((struct run *)context)->fleet->link, peer, message);
}

static void note(void *context, const char *text)
{
    (void)context;
    console_note("%s", text);
}

static bool may_start(void *context)
{
    return scrape_prepare(((struct run *)context)->scrape);
}

static void on_start(void *context, const struct plan *plan, int64_t workers, int64_t lead_ns)
{
    struct run *run = context;
    struct audience *audience = run->config->audience;
    run->fleet->has_started = true;
    run->on_start(run, plan, workers);
    int64_t start_ns = loop_now_ns(run->fleet->loop) + lead_ns;
    scrape_begin(run->scrape, start_ns);
    if (audience && audience->on_start) {
        audience->on_start(audience, plan, start_ns);
    }
}

static void on_progress(void *context, const struct progress *progress)
{
    struct run *run = context;
    struct audience *audience = run->config->audience;
    scrape_collect(run->scrape);
    journal_add_progress(&run->journal, progress);
    if (audience && audience->on_progress) {
        audience->on_progress(audience, progress);
    }
    run->on_progress(run, progress);
}

static void on_responses(void *context, const struct text_list *responses, int64_t omitted)
{
    (void)context;
    progress_line_responses(responses, omitted);
}

static void on_report(void *context, const char *worker, const struct report *report)
{
    struct run *run = context;
    struct audience *audience = run->config->audience;
    journal_add_report(&run->journal, worker, report);
    struct span packed = buffer_span(&report->requests);
    for (struct request_entry entry;
         audience && audience->on_request && request_entry_unpack(&packed, &entry);) {
        audience->on_request(audience, worker, &entry);
    }
}

static void on_end(void *context)
{
    loop_stop(((struct run *)context)->fleet->loop);
}

bool run_open(struct run *run, struct error *error)
{
    struct fleet *fleet = run->fleet;
    run->journal = journal_start(run->config, run->settings);
    run->refused_before = fleet->link ? link_refused_messages(fleet->link) : 0;
    if (!scrape_open(&run->scrape, run->plan, &run->config->scrape, error)) {
        return false;
    }
    struct coordinator_setup setup = {
        .loop = fleet->loop,
        .plan = run->plan,
        .config = run->config,
        .interlude = run->interlude,
        .keeps_history = run->keeps_history,
        .shows_result = run->is_watched || run->config->record_path,
        .shows_parts = run->is_watched,
        .server_readings = scrape_readings(run->scrape),
        .send = send_to_worker,
        .note = note,
        .may_start = may_start,
        .on_start = on_start,
        .on_progress = on_progress,
        .on_responses = on_responses,
        .on_report = on_report,
        .on_end = on_end,
        .context = run,
    };
    if (!random_fresh(&setup.run_id)) {
        return error_from_errno(error, "cannot draw a run id");
    }
    fleet->coordinator = coordinator_new(&setup);
    return fleet->coordinator || error_out_of_memory(error);
}

const struct result *run_conclude(struct run *run, bool has_run, enum exit_code *code,
                                  struct error *error)
{
    struct fleet *fleet = run->fleet;
    scrape_finish(run->scrape, fleet->was_told_to_leave);
    if (!has_run) {
        return NULL;
    }
    int64_t refused = link_refused_messages(fleet->link) - run->refused_before;
    return coordinator_conclude(fleet->coordinator, refused, code, error);
}

void run_close(struct run *run)
{
    coordinator_destroy(&run->fleet->coordinator);
    scrape_destroy(&run->scrape);
}
