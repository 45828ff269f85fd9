#include "master/report/totals.h"

#include "common/base/clock.h"
#include "master/analysis/measure.h"

static struct total amount(const char *label, const char *own_label, double value, bool shows_zero)
{
    return (struct total){label, own_label, value, false, shows_zero || value > 0};
}

static struct total count(const char *label, const char *own_label, double value, bool shows_zero)
{
    return (struct total){label, own_label, value, true, shows_zero || value > 0};
}

struct totals totals_list(const struct result *result, const struct window *window)
{
#define FIGURE(name) measure_by_name(name, result, window)
    const struct stats *stats = window->stats;
    bool is_under_way = result->ending == ENDED_NOT_YET;
    return (struct totals){{
        amount("Requests/s", NULL, FIGURE("requests_per_s"), true),
        amount("Tasks/s", NULL, FIGURE("tasks.per_s"), false),
        amount("Inputs/s", NULL, plan_inputs(result->plan) > 1 ? FIGURE("inputs_per_s") : 0, false),
        amount("Seconds of audio/s", NULL, FIGURE("audio_seconds_per_s"), false),
        amount("Output tokens/s", NULL, FIGURE("output_tokens_per_s"), result_has_output(result)),
        amount("  in the busiest second", "Peak output tokens/s",
               FIGURE("peak_output_tokens_per_s"), false),
        amount("Input tokens/s", NULL, FIGURE("input_tokens_per_s"), result_has_input(result)),
        amount("Short replies (%)", NULL, 100 * FIGURE("short_reply_share"), false),
        count("Peak in flight", NULL, FIGURE("peak_in_flight"), true),
        amount("Duration (s)", NULL, ns_to_s(window->duration_ns), true),
        count("Requests sent", NULL, FIGURE("requests.sent"), true),
        count("  ok", "Requests ok", FIGURE("requests.ok"), true),
        count("  failed", "Requests failed", FIGURE("requests.failed"), true),
        count("  cut off", "Requests cut off", FIGURE("requests.cut_off"), false),
        count(is_under_way ? "  in flight, or lost" : "  lost with a worker", "Requests lost",
              FIGURE("requests.lost"), false),
        count("Turns skipped", NULL, stats_total(stats, SERIES_SKIPPED_TURNS), false),
        count("Tasks started", NULL, stats_total(stats, SERIES_SCRIPT_TASKS), false),
        count("  ended by an error", "Tasks failed", FIGURE("tasks.failed"), false),
    }};
}
