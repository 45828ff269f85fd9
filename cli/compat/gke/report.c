#include "cli/compat/gke/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/compat/gke/files.h"
#include "cli/compat/gke/google.h"
#include "cli/compat/gke/monitoring.h"
#include "cli/compat/gke/page.h"
#include "cli/compat/gke/recount.h"
#include "cli/compat/request_figures.h"
#include "common/base/console.h"

/* A dummy prompt whose true length is further from --max-input-length gets a warning. */
#define DUMMY_TOLERANCE 0.1
#define DUMMY_TOLERANCE_TOKENS 5

struct gke_report {
    struct audience audience;
    struct screen *screen;
    const struct gke_arguments *arguments;
    const struct text_list *models;
    struct gke_recount *recount;
    struct gke_page page;
    struct gke_files files;
    struct gke_monitoring monitoring;
    int64_t uncounted;
    bool is_out_of_memory;
    int64_t start_unix_ns;
    char name_of_all[32];
    /* Each model, and then all together. */
    struct gke_tally tallies[PLAN_MAX_MODELS + 1];
    struct gke_outcome outcomes[PLAN_MAX_MODELS + 1];
};

static struct gke_report *report_of(struct audience *audience)
{
    return CONTAINER_OF(audience, struct gke_report, audience);
}

static struct gke_tally *tally_of_all(struct gke_report *report)
{
    return &report->tallies[report->models->count];
}

/* Returns how many are to be reported. All models share the machine, and so the cost of a token. */
static size_t list_outcomes(struct gke_report *report)
{
    const struct gke_arguments *arguments = report->arguments;
    const struct text_list *models = report->models;
    for (size_t i = 0; i <= models->count; i++) {
        report->outcomes[i] = (struct gke_outcome){
            .arguments = arguments,
            .model = i < models->count ? models->items[i] : report->name_of_all,
            .tally = &report->tallies[i],
            .cost = gke_tally_cost(tally_of_all(report), arguments->machine_cost_per_h),
            .start_unix_ns = report->start_unix_ns,
        };
    }
    return models->count + arguments->aggregates;
}

static void on_sample(void *context, size_t model, const struct gke_sample *sample, bool is_counted)
{
    struct gke_report *report = context;
    gke_tally_succeed(&report->tallies[model], sample);
    gke_tally_succeed(tally_of_all(report), sample);
    gke_page_add(&report->page, sample);
    report->uncounted += !is_counted;
}

static void on_start(struct audience *audience, const struct plan *plan, int64_t start_ns)
{
    (void)plan;
    report_of(audience)->start_unix_ns = clock_wall_ns() + start_ns - clock_monotonic_ns();
}

static void take_failure(struct gke_report *report, size_t model, const struct request_entry *entry)
{
    enum gke_error error = gke_error_of(entry->texts[ENTRY_ERROR_KIND]);
    struct span message = entry->texts[ENTRY_ERROR];
    bool is_known = error != GKE_UNKNOWN_ERROR;
    report->tallies[model].errors[error]++;
    tally_of_all(report)->errors[error]++;
    screen_say(report->screen, "%s%s %.*s", is_known ? gke_error_name(error) : "Unknown error",
               is_known ? ":" : "", (int)message.size, message.data);
}

static void take_success(struct gke_report *report, size_t model, const struct request_entry *entry)
{
    const struct gke_arguments *arguments = report->arguments;
    const struct request_details *details = &entry->details;
    struct gke_sample sample = {
        .input_tokens = (double)(arguments->uses_dummy_text ? arguments->max_input_tokens
                                                            : details->planned_input_tokens),
        .output_tokens = request_number(entry, ENTRY_OUTPUT_TOKENS),
        .latency_s = ns_to_s(details->end_ns),
        .ttft_s = gke_streams(arguments) ? ns_to_s(details->first_event_ns) : NAN,
    };
    report->is_out_of_memory |= !gke_recount_submit(report->recount, model, &sample, details->text);
}

static void on_request(struct audience *audience, const char *worker,
                       const struct request_entry *entry)
{
    (void)worker;
    struct gke_report *report = report_of(audience);
    const struct text_list *models = report->models;
    size_t model = models->count - 1;
    while (model > 0 && !span_is(entry->texts[ENTRY_MODEL], models->items[model])) {
        model--;
    }
    gke_tally_attempt(&report->tallies[model], entry->numbers[ENTRY_SENT_S], request_end_s(entry));
    gke_tally_attempt(tally_of_all(report), entry->numbers[ENTRY_SENT_S], request_end_s(entry));
    if (request_is_ok(entry)) {
        take_success(report, model, entry);
    } else if (request_has_failed(entry)) {
        take_failure(report, model, entry);
    }
}

static void on_progress(struct audience *audience, const struct progress *progress)
{
    (void)progress;
    gke_recount_collect(report_of(audience)->recount);
}

static void write_metrics(struct audience *audience, const struct progress *progress,
                          struct buffer *page)
{
    gke_page_write(&report_of(audience)->page,
                   progress ? progress->last_interval.mean_in_flight : 0, page);
}

/* What a lost worker had in flight never comes as a request. */
static void count_lost_attempts(struct gke_report *report, const struct result *result)
{
    const struct text_list *models = report->models;
    const struct breakdown *by_model = &result->whole_run_by[LABEL_MODEL];
    tally_of_all(report)->attempted = stats_count(result->whole_run.stats, SERIES_SENT);
    if (models->count == 1) {
        report->tallies[0].attempted = tally_of_all(report)->attempted;
    }
    for (size_t i = 0; i < models->count; i++) {
        for (size_t part = 0; part < by_model->count; part++) {
            if (strcmp(by_model->parts[part].label, models->items[i]) == 0) {
                report->tallies[i].attempted =
                    stats_count(&by_model->parts[part].stats, SERIES_SENT);
            }
        }
    }
}

static json_t *ask_for_server_metrics(struct gke_report *report, const struct gke_tally *tally)
{
    return gke_scrapes(report->arguments)
               ? gke_monitoring_ask(&report->monitoring,
                                    ns_to_s(report->start_unix_ns) + tally->last_end_s,
                                    gke_tally_duration_s(tally))
               : json_object();
}

static void show(struct gke_report *report, struct gke_outcome *outcome)
{
    struct buffer text = {0};
    gke_layout_lines(outcome, &text);
    screen_show(report->screen, &text);
    outcome->server_metrics = ask_for_server_metrics(report, outcome->tally);
    gke_monitoring_write(outcome->server_metrics, &text);
    screen_show(report->screen, &text);
}

static enum exit_code on_result(struct audience *audience, const struct result *result,
                                enum exit_code code)
{
    struct gke_report *report = report_of(audience);
    gke_recount_finish(report->recount);
    count_lost_attempts(report, result);
    size_t count = list_outcomes(report);
    for (size_t i = 0; i <= report->models->count; i++) {
        report->is_out_of_memory |= !gke_tally_is_whole(&report->tallies[i]);
    }
    if (report->is_out_of_memory) {
        console_error("out of memory, so the figures would lack requests");
        return EXIT_CODE_INCOMPLETE;
    }
    if (report->uncounted > 0) {
        console_note("Warning: the tokenizer did not count %" PRId64 " replies, so their output "
                     "lengths are the server's, or estimates.",
                     report->uncounted);
    }
    for (size_t i = 0; i < count; i++) {
        show(report, &report->outcomes[i]);
    }
    bool is_saved =
        !report->arguments->saves_json || gke_files_save(&report->files, report->outcomes, count);
    return is_saved ? code : EXIT_CODE_INCOMPLETE;
}

static void announce(const struct gke_report *report, const struct load_settings *native)
{
    const struct gke_arguments *arguments = report->arguments;
    struct buffer text = {0};
    buffer_append_text(&text, "Models to benchmark: [");
    for (size_t i = 0; i < report->models->count; i++) {
        buffer_printf(&text, "%s'%s'", i > 0 ? ", " : "", report->models->items[i]);
    }
    buffer_printf(&text, "]\nStarting Prometheus Server on port %" PRId64 "\n",
                  native->master.prometheus.port);
    screen_show(report->screen, &text);
    double miss = fabs((double)(native->plan.padded_tokens - arguments->max_input_tokens));
    if (arguments->uses_dummy_text &&
        miss >
            fmax(DUMMY_TOLERANCE * (double)arguments->max_input_tokens, DUMMY_TOLERANCE_TOKENS)) {
        console_note("Warning: the dummy prompt is reported as %" PRId64 " tokens, as the original "
                     "does, but the tokenizer makes %" PRId64 " of it.",
                     arguments->max_input_tokens, native->plan.padded_tokens);
    }
}

static bool prepare(struct gke_report *report, const struct stand_in *stand_in, struct error *error)
{
    const struct gke_arguments *arguments = report->arguments;
    struct load_settings *native = stand_in->native;
    snprintf(report->name_of_all, sizeof report->name_of_all, "ALL-%zu-MODELS",
             report->models->count);
    native->plan.lists_texts = true;
    native->master.scrape.find_token = gke_scrapes(arguments) ? google_find_token : NULL;
    report->recount = gke_recount_new(&native->plan, on_sample, report, error);
    return report->recount &&
           (gke_files_init(&report->files, stand_in) || error_out_of_memory(error)) &&
           (!arguments->saves_json ||
            gke_files_check(&report->files, report->outcomes, list_outcomes(report), error));
}

struct audience *gke_report_open(const struct stand_in *stand_in, struct error *error)
{
    struct gke_report *report = calloc(1, sizeof *report);
    if (!report) {
        error_out_of_memory(error);
        return NULL;
    }
    report->audience =
        (struct audience){on_start, on_request, on_progress, write_metrics, on_result};
    report->screen = stand_in->screen;
    report->arguments = options_settings(stand_in->arguments);
    report->models = &stand_in->native->plan.models;
    report->monitoring = (struct gke_monitoring){
        .backend = &gke_backends[report->arguments->backend], .native = stand_in->native};
    report->start_unix_ns = clock_wall_ns();
    if (!prepare(report, stand_in, error)) {
        gke_report_close(&report->audience);
        return NULL;
    }
    announce(report, stand_in->native);
    return &report->audience;
}

void gke_report_close(struct audience *audience)
{
    struct gke_report *report = report_of(audience);
    gke_recount_destroy(&report->recount);
    for (size_t i = 0; i <= report->models->count; i++) {
        gke_tally_free(&report->tallies[i]);
        json_decref(report->outcomes[i].server_metrics);
    }
    gke_files_free(&report->files);
    free(report);
}
