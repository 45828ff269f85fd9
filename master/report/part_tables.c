/* The summary's tables with a row for each model, turn, class, name or stage. */
#include <math.h>

#include "master/report/tables.h"
#include "master/report/wording.h"

#define MAX_PARTS_SHOWN 32

static struct figure percentile_of(const struct window *window, size_t series, double percent)
{
    return wording_figure(window_percentile(window, series, percent));
}

static void write_part(const struct plan *plan, const struct window_part *part, struct buffer *out)
{
    const struct window *window = &part->window;
    double mean_input = window_mean(window, SERIES_INPUT_TOKENS);
    size_t latency = plan->stream ? SERIES_TTFT_MS : SERIES_E2E_MS;
    double tokens_per_s = plan_yields_text(plan) ? window_per_s(window, SERIES_OUTPUT_TOTAL)
                                                 : window_input_tokens_per_s(window, plan);
    tables_write_label(part->label, out);
    buffer_printf(
        out, "%7s %7s %7s %7s %7s %7s", wording_count(stats_count(window->stats, SERIES_OK)).text,
        wording_count(stats_count(window->stats, SERIES_FAILED)).text,
        wording_figure(window->label == LABEL_TURN ? mean_input
                                                   : window_per_s(window, window->requests_series))
            .text,
        wording_figure(tokens_per_s).text, percentile_of(window, latency, 50).text,
        percentile_of(window, latency, 99).text);
    if (plan->stream) {
        buffer_printf(out, " %7s", percentile_of(window, SERIES_TPOT_MS, 50).text);
    }
    buffer_append_text(out, "\n");
}

static void write_breakdown(const struct result *result, enum series_label label, const char *title,
                            struct buffer *out)
{
    const struct plan *plan = result->plan;
    const struct breakdown *breakdown = result_main_breakdown(result, label);
    if (breakdown->count == 0) {
        return;
    }
    bool is_turns = label == LABEL_TURN;
    buffer_printf(out, "\n%*s %7s %7s %15s%s\n", LABEL_WIDTH + 15, "", is_turns ? "mean" : "",
                  plan_yields_text(plan) ? "output" : "input",
                  plan->stream ? "TTFT (ms)" : "end to end (ms)", plan->stream ? "    TPOT" : "");
    buffer_printf(out, "%s, %-*s%7s %7s %7s %7s %7s %7s%s\n", title,
                  LABEL_WIDTH - 2 - (int)strlen(title), result_main_window_name(result), "ok",
                  "failed", is_turns ? "input" : "req/s", "tok/s", "p50", "p99",
                  plan->stream ? "     p50" : "");
    for (size_t i = 0; i < breakdown->count && i < MAX_PARTS_SHOWN; i++) {
        write_part(plan, &breakdown->parts[i], out);
    }
    tables_write_rest(breakdown->count, MAX_PARTS_SHOWN, out);
}

/* A script's requests, and stages, differ in more ways, so their tables have both latencies. */
static void write_wide_heading(const struct result *result, const char *title, const char *when,
                               struct buffer *out)
{
    const struct stats *whole = result->whole_run.stats;
    bool has_tokens = stats_total(whole, SERIES_OUTPUT_TOTAL) > 0;
    bool has_ttft = stats_histogram(whole, SERIES_TTFT_MS) != NULL;
    buffer_printf(out, "\n%*s%s%s%14s\n", LABEL_WIDTH + 21, "", has_tokens ? " output" : "",
                  has_ttft ? "     TTFT (ms)" : "", "E2E (ms)");
    buffer_printf(out, "%s%s %-*s%7s%7s%7s%s%s%7s%7s\n", title, *when ? "," : " ",
                  LABEL_WIDTH - 2 - (int)strlen(title), when, "ok", "failed", "req/s",
                  has_tokens ? "  tok/s" : "", has_ttft ? "    p50    p99" : "", "p50", "p99");
}

static void write_wide_row(const struct result *result, const char *label,
                           const struct window *window, struct buffer *out)
{
    const struct stats *whole = result->whole_run.stats;
    tables_write_label(label, out);
    buffer_printf(out, " %6s %6s %6s", wording_count(stats_count(window->stats, SERIES_OK)).text,
                  wording_count(stats_count(window->stats, SERIES_FAILED)).text,
                  wording_figure(window_per_s(window, window->requests_series)).text);
    if (stats_total(whole, SERIES_OUTPUT_TOTAL) > 0) {
        buffer_printf(out, " %6s", wording_figure(window_per_s(window, SERIES_OUTPUT_TOTAL)).text);
    }
    if (stats_histogram(whole, SERIES_TTFT_MS)) {
        buffer_printf(out, " %6s %6s", percentile_of(window, SERIES_TTFT_MS, 50).text,
                      percentile_of(window, SERIES_TTFT_MS, 99).text);
    }
    buffer_printf(out, " %6s %6s\n", percentile_of(window, SERIES_E2E_MS, 50).text,
                  percentile_of(window, SERIES_E2E_MS, 99).text);
}

static void write_wide_breakdown(const struct result *result, enum series_label label,
                                 const char *title, struct buffer *out)
{
    const struct breakdown *breakdown = result_main_breakdown(result, label);
    if (breakdown->count > 0) {
        write_wide_heading(result, title, result_main_window_name(result), out);
    }
    for (size_t i = 0; i < breakdown->count && i < MAX_PARTS_SHOWN; i++) {
        write_wide_row(result, breakdown->parts[i].label, &breakdown->parts[i].window, out);
    }
    tables_write_rest(breakdown->count, MAX_PARTS_SHOWN, out);
}

static void write_stages(const struct result *result, struct buffer *out)
{
    struct buffer label = {0};
    if (result->stage_count > 0) {
        write_wide_heading(result, "Stages", "", out);
    }
    for (size_t i = 0; i < result->stage_count; i++) {
        buffer_clear(&label);
        wording_stage(result->plan, i, &label);
        write_wide_row(result, buffer_text(&label), &result->stages[i].window, out);
        out->failed |= label.failed;
    }
    buffer_free(&label);
}

void tables_write_parts(const struct result *result, struct buffer *out)
{
    write_stages(result, out);
    write_wide_breakdown(result, LABEL_NAME, "Requests", out);
    write_wide_breakdown(result, LABEL_USER, "Users", out);
    write_breakdown(result, LABEL_MODEL, "Models", out);
    write_breakdown(result, LABEL_TURN, "Turns", out);
}
