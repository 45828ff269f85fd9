#include "cli/compat/vllm/report.h"

#include <stdlib.h>

#include "cli/compat/vllm/block.h"
#include "cli/compat/vllm/files.h"
#include "common/base/clock.h"
#include "common/base/console.h"

struct vllm_report {
    struct audience audience;
    struct stand_in stand_in;
    struct vllm_tally tally;
    int64_t start_ns;
};

static struct vllm_report *report_of(struct audience *audience)
{
    return CONTAINER_OF(audience, struct vllm_report, audience);
}

static void on_start(struct audience *audience, const struct plan *plan, int64_t start_ns)
{
    (void)plan;
    struct vllm_report *report = report_of(audience);
    struct buffer text = {0};
    report->start_ns = start_ns;
    vllm_write_opening(report->stand_in.arguments, &text);
    screen_show(report->stand_in.screen, &text);
}

static void on_request(struct audience *audience, const char *worker,
                       const struct request_entry *entry)
{
    (void)worker;
    vllm_tally_add(&report_of(audience)->tally, entry);
}

static bool publish(const struct stand_in *stand_in, const struct vllm_run *run,
                    struct error *error)
{
    json_t *figures = vllm_figures(run);
    if (!figures) {
        return error_out_of_memory(error);
    }
    struct buffer text = {0};
    vllm_write_block(run, figures, &text);
    screen_show(stand_in->screen, &text);
    bool ok = vllm_files_save(stand_in, figures, run->end_unix_s, error);
    json_decref(figures);
    return ok;
}

static enum exit_code on_result(struct audience *audience, const struct result *result,
                                enum exit_code code)
{
    struct vllm_report *report = report_of(audience);
    const struct window *whole = &result->whole_run;
    struct error error;
    vllm_tally_sort(&report->tally);
    struct vllm_run run = {
        .arguments = options_settings(report->stand_in.arguments),
        .tally = &report->tally,
        .plan = &report->stand_in.native->plan,
        .server = server_figures_of(result, whole),
        .lost = window_lost(whole),
        .audio_s = stats_total(whole->stats, whole->audio_series),
        .start_monotonic_s = ns_to_s(report->start_ns),
        .start_unix_s = ns_to_s(clock_wall_ns() - (clock_monotonic_ns() - report->start_ns)),
        .end_unix_s = ns_to_s(clock_wall_ns()),
    };
    if (!publish(&report->stand_in, &run, &error)) {
        console_error("%s", error.message);
        return EXIT_CODE_INCOMPLETE;
    }
    return code;
}

struct audience *vllm_report_open(const struct stand_in *stand_in, struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(stand_in->arguments);
    struct plan *plan = &stand_in->native->plan;
    if (!vllm_files_check(stand_in, error)) {
        return NULL;
    }
    struct vllm_report *report = malloc(sizeof *report);
    if (!report) {
        error_out_of_memory(error);
        return NULL;
    }
    plan->lists_events = plan->stream;
    plan->lists_texts = arguments->saves_details && plan_yields_text(plan);
    stand_in->native->master.scrape.is_optional = true;
    *report = (struct vllm_report){
        .audience = {.on_start = on_start, .on_request = on_request, .on_result = on_result},
        .stand_in = *stand_in,
        .tally = {.chats = plan->chat, .is_paced = plan_is_paced(plan)},
    };
    return &report->audience;
}

void vllm_report_close(struct audience *audience)
{
    vllm_tally_free(&report_of(audience)->tally);
    free(report_of(audience));
}
