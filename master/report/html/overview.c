/* The top of the report: what ran, the verdict and the headline figures. */
#include <math.h>

#include "common/base/clock.h"
#include "master/report/html/markup.h"
#include "master/report/html/sections.h"

static void write_fact(const char *name, const char *text, struct buffer *out)
{
    buffer_printf(out, "<dt>%s</dt><dd>", name);
    markup_text(out, text);
    buffer_append_text(out, "</dd>\n");
}

static void write_title(const struct result *result, struct buffer *out)
{
    const struct plan *plan = result->plan;
    buffer_append_text(out, "<header>\n<p class=\"brand\"><b>Throng</b> load test");
    struct figure date = wording_date(result->started_unix_s);
    if (date.text[0] != '\0') {
        buffer_printf(out, "<time>%s</time>", date.text);
    }
    buffer_append_text(out, "</p>\n<h1>");
    if (plan->script && plan->script_name) {
        markup_text(out, plan->script_name);
    } else if (plan->work == WORK_HTTP || plan->models.count == 0) {
        buffer_append_text(out, "Plain HTTP");
    } else {
        markup_text(out, plan->models.items[0]);
        if (plan->models.count > 1) {
            buffer_printf(out, " and %zu more", plan->models.count - 1);
        }
    }
    buffer_append_text(out, "</h1>\n<dl>\n");
    write_fact("Server", buffer_text(&result->server), out);
    write_fact("Requests", buffer_text(&result->requests), out);
    write_fact("Load", buffer_text(&result->load), out);
    buffer_append_text(out, "</dl>\n</header>\n");
}

static void write_findings(const struct text_list *findings, struct buffer *out)
{
    for (size_t i = 0; i < findings->count; i++) {
        buffer_append_text(out, i == 0 ? "<ul><li>" : "<li>");
        markup_text(out, findings->items[i]);
        buffer_append_text(out, i + 1 == findings->count ? "</li></ul>" : "</li>");
    }
}

static void write_notice(const char *kind, const char *lead, const char *rest, struct buffer *out)
{
    buffer_printf(out, "<div class=\"notice %s\"><p><b>%s</b> %s</p></div>\n", kind, lead, rest);
}

static void write_verdict(const struct result *result, struct buffer *out)
{
    const struct stats *whole = result->whole_run.stats;
    if (result->ending == ENDED_WITHOUT_WORKERS) {
        write_notice("bad", "Incomplete.", "The run ended because no worker was left.", out);
    }
    if (stats_count(whole, SERIES_OK) == 0 &&
        (stats_count(whole, SERIES_SENT) > 0 || stats_samples(whole, SERIES_TASK_MS) == 0)) {
        write_notice("bad", "No request succeeded,", "so there are no latencies.", out);
    }
    buffer_printf(out, "<div id=\"verdict\" class=\"notice %s\"><p>%s</p>",
                  result->valid ? "good" : "bad",
                  result->valid ? "<b>Valid.</b> The generator kept up."
                                : "<b>Invalid.</b> The generator affected these figures.");
    write_findings(&result->reasons, out);
    buffer_append_text(out, "</div>\n");
    if (result->warnings.count > 0) {
        buffer_printf(out, "<div id=\"warnings\" class=\"notice warn\"><p><b>Warning%s</b></p>",
                      wording_plural((int64_t)result->warnings.count));
        write_findings(&result->warnings, out);
        buffer_append_text(out, "</div>\n");
    }
}

/* Leaves the tile's last line open. */
static void begin_tile(const char *title, bool is_bad, struct figure value, const char *unit,
                       struct buffer *out)
{
    buffer_printf(out, "<div class=\"tile\"><h3>%s</h3><p><b%s>%s</b> %s</p><p>", title,
                  is_bad ? " class=\"bad\"" : "", value.text, unit);
}

static void end_tile(struct buffer *out)
{
    buffer_append_text(out, "</p></div>\n");
}

static void write_latency_tile(const struct window *window, size_t series, const char *title,
                               struct buffer *out)
{
    double p50 = window_percentile(window, series, 50);
    begin_tile(title, false, markup_figure(p50), isnan(p50) ? "" : "ms p50", out);
    if (isnan(p50)) {
        buffer_append_text(out, "no samples");
    } else {
        buffer_printf(out, "p99 %s ms", markup_figure(window_percentile(window, series, 99)).text);
    }
    end_tile(out);
}

static void write_rate_tiles(const struct result *result, struct buffer *out)
{
    const struct window *window = result_main_window(result);
    begin_tile("Requests", false, markup_figure(window_per_s(window, window->requests_series)),
               "/s", out);
    buffer_printf(out, "%s ok", markup_amount((double)stats_count(window->stats, SERIES_OK)).text);
    end_tile(out);
    struct figure input = markup_figure(window_input_tokens_per_s(window, result->plan));
    bool is_input_guessed = window_is_estimated(window, SERIES_INPUT_ESTIMATED);
    if (result_has_output(result)) {
        begin_tile("Output tokens", false, markup_figure(window_per_s(window, SERIES_OUTPUT_TOTAL)),
                   window_is_estimated(window, SERIES_OUTPUT_ESTIMATED) ? "/s, estimated" : "/s",
                   out);
        if (window_input_tokens_per_s(window, result->plan) > 0) {
            buffer_printf(out, "input %s%s/s", is_input_guessed ? "about " : "", input.text);
        }
        end_tile(out);
    } else if (result_has_input(result)) {
        begin_tile("Input tokens", false, input, is_input_guessed ? "/s, estimated" : "/s", out);
        end_tile(out);
    }
}

/* Of the whole run, as the exit code is, so that a failure in the warm-up is seen. */
static void write_failure_tile(const struct result *result, struct buffer *out)
{
    const struct stats *whole = result->whole_run.stats;
    double failed = (double)stats_count(whole, SERIES_FAILED);
    double ended = failed + (double)stats_count(whole, SERIES_OK);
    int64_t script_errors = stats_count(whole, SERIES_SCRIPT_ERRORS);
    begin_tile("Failed, whole run", failed > 0, markup_amount(failed), "", out);
    if (failed > 0) {
        buffer_printf(out, "%s%% ", markup_amount(100 * failed / ended).text);
    }
    buffer_printf(out, "of %s", markup_amount(ended).text);
    if (script_errors > 0) {
        buffer_printf(out, "</p><p class=\"bad\">%s script error%s",
                      markup_amount((double)script_errors).text, wording_plural(script_errors));
    }
    end_tile(out);
}

static void write_window(const struct result *result, struct buffer *out)
{
    const struct window *window = result_main_window(result);
    buffer_printf(out, "<p class=\"window\"><b>%s</b>, ", result_window_title(result, window));
    if (result->steady_state.stats) {
        buffer_printf(out, "from %.10g s to %.10g s", ns_to_s(window->start_ns),
                      ns_to_s(window->start_ns + window->duration_ns));
    } else {
        buffer_printf(out, "%s s", markup_figure(ns_to_s(window->duration_ns)).text);
    }
    const char *cause = wording_early_end(result->ending);
    buffer_printf(out, cause ? "; %s ended the run." : ".%s", cause ? cause : "");
    if (!result->steady_state.stats && result->plan->stages.count > 0) {
        buffer_append_text(out, " Each stage has its own figures below.");
    } else if (!result->steady_state.stats) {
        buffer_append_text(out, " No steady state: ");
        markup_text(out, buffer_text(&result->why_not_steady));
        buffer_append_text(out, ". The figures include the warm-up.");
    }
    buffer_append_text(out, "</p>\n");
}

void section_overview(const struct result *result, struct buffer *out)
{
    const struct window *window = result_main_window(result);
    const struct stats *whole = result->whole_run.stats;
    write_title(result, out);
    write_verdict(result, out);
    section_thresholds(result, out);
    write_window(result, out);
    buffer_append_text(out, "<div class=\"tiles\">\n");
    write_rate_tiles(result, out);
    if (stats_histogram(whole, SERIES_TTFT_MS)) {
        write_latency_tile(window, SERIES_TTFT_MS, "Time to first token", out);
    }
    if (stats_histogram(whole, SERIES_TPOT_MS)) {
        write_latency_tile(window, SERIES_TPOT_MS, "Time per output token", out);
    } else if (stats_histogram(whole, SERIES_TASK_MS)) {
        write_latency_tile(window, SERIES_TASK_MS, "Whole task", out);
    }
    write_latency_tile(window, SERIES_E2E_MS, "End to end", out);
    write_failure_tile(result, out);
    buffer_append_text(out, "</div>\n");
}
