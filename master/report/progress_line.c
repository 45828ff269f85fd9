#include "master/report/progress_line.h"

#include <inttypes.h>
#include <math.h>

#include "common/base/console.h"
#include "common/stats/series.h"
#include "master/report/wording.h"
#include "master/result.h"

#define LOGGED_EVERY_S 5

void progress_line_start(const struct plan *plan, int64_t workers)
{
    struct buffer line = {0};
    wording_load(plan, &line);
    console_note("Starting %s, on %" PRId64 " worker%s, with seed %" PRId64 ".", buffer_text(&line),
                 workers, wording_plural(workers), plan->seed);
    buffer_free(&line);
}

void progress_line_show(const struct progress *progress)
{
    static const char *const phases[] = {
        [PHASE_WARMING_UP] = "warm-up", [PHASE_STEADY] = "steady",     [PHASE_SENDING] = "sending",
        [PHASE_PAUSED] = "paused",      [PHASE_DRAINING] = "draining",
    };
    if (!console_is_terminal() && progress->elapsed_s > 1 &&
        progress->elapsed_s % LOGGED_EVERY_S != 0) {
        return;
    }
    const struct plan *plan = progress->plan;
    struct buffer line = {0};
    buffer_printf(&line, "%" PRId64, progress->elapsed_s);
    if (plan->run_time_ns > 0 && progress->phase != PHASE_DRAINING) {
        buffer_printf(&line, "/%g", ns_to_s(plan->run_time_ns));
    }
    size_t stage = 0;
    while (stage < plan->stages.count &&
           plan_stage_start_ns(plan, stage) < progress->elapsed_s * NS_PER_S) {
        stage++;
    }
    if (stage > 0 && progress->phase != PHASE_DRAINING) {
        buffer_printf(&line, "s stage %zu/%zu: ", stage, plan->stages.count);
    } else {
        buffer_printf(&line, "s %s: ", phases[progress->phase]);
    }
    buffer_printf(&line, "%" PRId64, stats_count(progress->whole, SERIES_OK));
    if (plan->num_requests > 0 && !plan_has_long_tasks(plan)) {
        buffer_printf(&line, "/%" PRId64, plan->num_requests);
    }
    /* What has not ended yet, which is only lost if it stays so. Some may just wait for a count. */
    int64_t in_flight = min_i64(window_lost(&(struct window){.stats = progress->whole}),
                                progress->last_interval.peak_in_flight);
    double scaled = progress->last_interval.output_events *
                    window_tokens_per_event(&(struct window){.stats = progress->whole});
    bool generates = plan->work == WORK_GENERATE;
    buffer_printf(&line, " ok, %" PRId64 " failed, %" PRId64 " in flight, %.0f %s",
                  stats_count(progress->whole, SERIES_FAILED), in_flight,
                  generates ? fmax(progress->last_interval.output_tokens, scaled)
                            : progress->last_interval.completed * (double)plan_inputs(plan) -
                                  progress->last_interval.lacking_inputs,
                  generates                 ? "tok/s"
                  : plan->work == WORK_HTTP ? "req/s"
                                            : "inputs/s");
    const struct histogram *latency =
        stats_histogram(progress->recent, plan->stream ? SERIES_TTFT_MS : SERIES_E2E_MS);
    if (stats_count(progress->whole, SERIES_SCRIPT_ERRORS) > 0) {
        buffer_printf(&line, ", %" PRId64 " script errors",
                      stats_count(progress->whole, SERIES_SCRIPT_ERRORS));
    }
    if (latency) {
        buffer_printf(&line, ", %s %s ms", plan->stream ? "TTFT" : "latency",
                      wording_figure(histogram_percentile(latency, 50)).text);
    }
    console_progress("%s", buffer_text(&line));
    buffer_free(&line);
}

void progress_line_responses(const struct text_list *responses, int64_t omitted)
{
    for (size_t i = 0; i < responses->count; i++) {
        console_passage(span_of(responses->items[i]));
    }
    if (omitted > 0) {
        console_note("(%" PRId64 " more came too fast to show.)", omitted);
    }
}
