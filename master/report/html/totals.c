/* Throughput and counts, and a script's counters and gauges, for both windows side by side. */
#include <math.h>

#include "common/base/clock.h"
#include "master/report/html/markup.h"
#include "master/report/html/sections.h"

#define MAX_TOTALS 16

struct total {
    const char *name;
    double value;
    bool is_shown;
    bool is_estimated;
    bool is_alarm; /* unless it is zero */
};

struct totals {
    struct total rows[MAX_TOTALS];
    bool are_counts;
};

static struct totals list_rates(const struct result *result, const struct window *window)
{
    double requests_per_s = window_per_s(window, window->requests_series);
    double audio_per_s = window_per_s(window, window->audio_series);
    double short_share = window_short_share(window);
    int64_t inputs = plan_inputs(result->plan);
    bool has_output = result_has_output(result);
    bool is_guess = window_is_estimated(window, SERIES_OUTPUT_ESTIMATED);
    return (struct totals){
        {
            {"Duration (s)", ns_to_s(window->duration_ns), .is_shown = true},
            {"Requests/s", requests_per_s, .is_shown = true},
            {"Tasks/s", window_per_s(window, SERIES_SCRIPT_TASKS),
             .is_shown = result->plan->script != NULL},
            {"Inputs/s", window_inputs_per_s(window, result->plan), .is_shown = inputs > 1},
            {"Seconds of audio/s", audio_per_s, .is_shown = audio_per_s > 0},
            {"Output tokens/s", window_per_s(window, SERIES_OUTPUT_TOTAL), has_output, is_guess,
             false},
            {"Peak output tokens/s", window->peak_output_tokens_per_s, has_output, is_guess, false},
            {"Input tokens/s", window_input_tokens_per_s(window, result->plan),
             result_has_input(result), window_is_estimated(window, SERIES_INPUT_ESTIMATED), false},
            {"Short replies (%)", 100 * short_share, .is_shown = short_share > 0},
        },
        false};
}

static struct total count_of(const struct window *window, const char *name, size_t series,
                             bool hides_zero, bool is_alarm)
{
    double count = (double)stats_count(window->stats, series);
    return (struct total){name, count, !hides_zero || count > 0, false, is_alarm};
}

static struct totals list_counts(const struct result *result, const struct window *window)
{
    double lost = (double)window_lost(window);
    return (struct totals){
        {
            count_of(window, "Requests sent", SERIES_SENT, false, false),
            count_of(window, "Ok", SERIES_OK, false, false),
            count_of(window, "Failed", SERIES_FAILED, false, true),
            count_of(window, "Cut off", SERIES_CUT_OFF, true, true),
            {result->ending == ENDED_NOT_YET ? "Still open, or lost" : "Lost with a worker", lost,
             lost > 0, false, true},
            count_of(window, "Sent again", SERIES_RESENT, true, false),
            count_of(window, "Turns skipped", SERIES_SKIPPED_TURNS, true, false),
            count_of(window, "Tasks started", SERIES_SCRIPT_TASKS, true, false),
            count_of(window, "Tasks ended by an error", SERIES_FAILED_TASKS, true, true),
            {"Peak in flight", (double)window->peak_in_flight, .is_shown = true},
            {"Output tokens", (double)stats_count(window->stats, SERIES_OUTPUT_TOTAL),
             result_has_output(result), window_is_estimated(window, SERIES_OUTPUT_ESTIMATED),
             false},
            {"Input tokens", window_input_tokens(window, result->plan), result_has_input(result),
             window_is_estimated(window, SERIES_INPUT_ESTIMATED), false},
        },
        true};
}

static void write_total(const struct totals *totals, size_t row, struct buffer *out)
{
    const struct total *total = &totals->rows[row];
    buffer_printf(out, "<td%s>%s%s</td>",
                  total->is_alarm && total->value > 0 ? " class=\"bad\"" : "",
                  total->is_estimated && !isnan(total->value) ? "<small>about</small> " : "",
                  (totals->are_counts ? markup_amount : markup_figure)(total->value).text);
}

static void write_table(const struct result *result, const char *id, const char *title,
                        struct totals (*list)(const struct result *, const struct window *),
                        struct buffer *out)
{
    bool has_steady = result->steady_state.stats != NULL;
    struct totals leading = list(result, result_main_window(result));
    struct totals whole = list(result, &result->whole_run);
    markup_table_begin(out, id, title);
    if (has_steady) {
        markup_column(out, result_main_window_name(result), NULL);
    }
    markup_column(out, "whole run", NULL);
    markup_table_body(out);
    for (size_t row = 0; row < MAX_TOTALS; row++) {
        if (whole.rows[row].is_shown) {
            markup_row(out, whole.rows[row].name, NULL);
            if (has_steady) {
                write_total(&leading, row, out);
            }
            write_total(&whole, row, out);
        }
    }
    markup_table_end(out);
}

static void write_schedule(const struct result *result, struct buffer *out)
{
    const struct schedule_result *schedule = &result->schedule;
    if (schedule->due <= 1 || !(schedule->is_one_instant || plan_is_paced(result->plan))) {
        return;
    }
    buffer_printf(out, "<p class=\"hint\" id=\"schedule\">Schedule: %s due",
                  markup_amount((double)schedule->due).text);
    if (schedule->is_one_instant) {
        buffer_append_text(out, " at once");
    } else {
        buffer_printf(out, ", %s/s asked, %s/s sent", markup_figure(schedule->target_per_s).text,
                      markup_figure(schedule->achieved_per_s).text);
    }
    buffer_printf(out, ", %s missed.</p>\n", markup_amount((double)result->missed).text);
}

static void write_custom_cells(const struct window *window, size_t series, enum series_kind kind,
                               struct buffer *out)
{
    if (kind == SERIES_COUNTER) {
        markup_cell(out, markup_amount(stats_total(window->stats, series)));
        markup_cell(out, markup_figure(window_per_s(window, series)));
        return;
    }
    struct gauge_levels levels = window_gauge(window, series);
    markup_cell(out, markup_amount(levels.last));
    markup_cell(out, markup_amount(levels.mean));
    markup_cell(out, markup_amount(levels.min));
    markup_cell(out, markup_amount(levels.max));
}

static void write_custom_columns(enum series_kind kind, const char *window, struct buffer *out)
{
    static const char *const counter[] = {"total", "per second", NULL};
    static const char *const gauge[] = {"last", "mean", "min", "max", NULL};
    for (const char *const *name = kind == SERIES_COUNTER ? counter : gauge; *name; name++) {
        markup_column(out, *name, window);
    }
}

static void write_custom(const struct result *result, enum series_kind kind, struct buffer *out)
{
    bool has_steady = result->steady_state.stats != NULL;
    size_t count = 0;
    for (size_t series = 0; series < catalog_count(result->catalog); series++) {
        const struct series_key *key = catalog_key(result->catalog, series);
        if (key->kind != kind || !catalog_is_custom(result->catalog, series)) {
            continue;
        }
        if (count++ == 0) {
            markup_table_begin(out, kind == SERIES_COUNTER ? "counters" : "gauges",
                               kind == SERIES_COUNTER ? "Counter" : "Gauge");
            if (has_steady) {
                write_custom_columns(kind, result_main_window_name(result), out);
            }
            write_custom_columns(kind, "whole run", out);
            markup_table_body(out);
        }
        markup_row(out, key->name.data, NULL);
        if (has_steady) {
            write_custom_cells(&result->steady_state, series, kind, out);
        }
        write_custom_cells(&result->whole_run, series, kind, out);
    }
    if (count > 0) {
        markup_table_end(out);
    }
}

void section_totals(const struct result *result, struct buffer *out)
{
    buffer_append_text(out, "<section><h2>Totals</h2>\n");
    write_schedule(result, out);
    buffer_append_text(out, "<div class=\"pair\">\n");
    write_table(result, "rates", "Throughput", list_rates, out);
    write_table(result, "counts", "Counts", list_counts, out);
    buffer_append_text(out, "</div>\n");
    write_custom(result, SERIES_COUNTER, out);
    write_custom(result, SERIES_GAUGE, out);
    buffer_append_text(out, "</section>\n");
}
