/* The tables with a row for each stage, model, turn, name, class, error, worker or change. */
#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "master/report/changes.h"
#include "master/report/html/markup.h"
#include "master/report/html/sections.h"

static const struct {
    size_t series;
    const char *p50;
    const char *p99;
} latencies[] = {
    {SERIES_TTFT_MS, "TTFT p50", "TTFT p99"},
    {SERIES_TPOT_MS, "TPOT p50", "TPOT p99"},
    {SERIES_E2E_MS, "E2E p50", "E2E p99"},
};

static bool has_columns(const struct result *result, size_t series)
{
    return series == SERIES_E2E_MS || stats_histogram(result->whole_run.stats, series);
}

static void write_columns(const struct result *result, struct buffer *out)
{
    markup_column(out, "ok", NULL);
    markup_column(out, "failed", NULL);
    markup_column(out, "requests", "/s");
    if (result_has_output(result)) {
        markup_column(out, "output", "tokens/s");
    }
    if (result_has_input(result)) {
        markup_column(out, "mean input", "tokens");
    }
    for (size_t i = 0; i < COUNT_OF(latencies); i++) {
        if (has_columns(result, latencies[i].series)) {
            markup_column(out, latencies[i].p50, "ms");
            markup_column(out, latencies[i].p99, "ms");
        }
    }
    markup_table_body(out);
}

static void write_cells(const struct result *result, const struct window *window,
                        struct buffer *out)
{
    markup_cell(out, markup_amount((double)stats_count(window->stats, SERIES_OK)));
    markup_alarm_cell(out, stats_count(window->stats, SERIES_FAILED));
    markup_cell(out, markup_figure(window_per_s(window, window->requests_series)));
    if (result_has_output(result)) {
        markup_cell(out, markup_figure(window_per_s(window, SERIES_OUTPUT_TOTAL)));
    }
    if (result_has_input(result)) {
        markup_cell(out, markup_figure(window_mean(window, SERIES_INPUT_TOKENS)));
    }
    for (size_t i = 0; i < COUNT_OF(latencies); i++) {
        if (has_columns(result, latencies[i].series)) {
            markup_cell(out, markup_figure(window_percentile(window, latencies[i].series, 50)));
            markup_cell(out, markup_figure(window_percentile(window, latencies[i].series, 99)));
        }
    }
}

static void write_stages(const struct result *result, struct buffer *out)
{
    if (result->stage_count == 0) {
        return;
    }
    struct buffer name = {0};
    buffer_append_text(out, "<section><h2>By stage</h2>\n");
    markup_table_begin(out, "stages", "Stage");
    markup_column(out, "from", "s");
    write_columns(result, out);
    for (size_t i = 0; i < result->stage_count; i++) {
        const struct window *window = &result->stages[i].window;
        buffer_clear(&name);
        wording_stage(result->plan, i, &name);
        out->failed |= name.failed;
        markup_row(out, buffer_text(&name), NULL);
        markup_cell(out, markup_amount(ns_to_s(window->start_ns)));
        write_cells(result, window, out);
    }
    markup_table_end(out);
    buffer_append_text(out, "</section>\n");
    buffer_free(&name);
}

void section_breakdowns(const struct result *result, struct buffer *out)
{
    static const struct {
        enum series_label label;
        const char *id;
        const char *heading;
        const char *column;
    } kinds[] = {
        {LABEL_MODEL, "models", "By model", "Model"},
        {LABEL_TURN, "turns", "By turn", "Turn"},
        {LABEL_NAME, "names", "By request", "Name"},
        {LABEL_USER, "classes", "By class of user", "Class"},
    };
    write_stages(result, out);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const struct breakdown *breakdown = result_main_breakdown(result, kinds[kind].label);
        if (breakdown->count == 0) {
            continue;
        }
        buffer_printf(out, "<section><h2>%s <small>%s</small></h2>\n", kinds[kind].heading,
                      result_main_window_name(result));
        markup_table_begin(out, kinds[kind].id, kinds[kind].column);
        write_columns(result, out);
        for (size_t i = 0; i < breakdown->count; i++) {
            markup_row(out, breakdown->parts[i].label, NULL);
            write_cells(result, &breakdown->parts[i].window, out);
        }
        markup_table_end(out);
        buffer_append_text(out, "</section>\n");
    }
}

static void write_errors(const struct result *result, bool of_script, struct buffer *out)
{
    const struct stats *steady = result->steady_state.stats;
    size_t errors[WINDOW_MAX_ERRORS];
    size_t count = window_list_errors(&result->whole_run, result->catalog, of_script, errors);
    if (count == 0) {
        return;
    }
    buffer_printf(out, "<section><h2>%s</h2>\n", of_script ? "Script errors" : "Errors");
    markup_table_begin(out, of_script ? "script-errors" : "errors", "Kind");
    buffer_append_text(out, "<th class=\"text\">Message</th>");
    if (steady) {
        markup_column(out, result_main_window_name(result), NULL);
    }
    markup_column(out, "whole run", NULL);
    markup_table_body(out);
    for (size_t i = 0; i < count; i++) {
        const struct series_key *key = catalog_key(result->catalog, errors[i]);
        markup_row(out, key->name.data, NULL);
        markup_text_cell(out, key->labels[LABEL_MESSAGE].data);
        if (steady) {
            markup_alarm_cell(out, stats_count(steady, errors[i]));
        }
        markup_alarm_cell(out, stats_count(result->whole_run.stats, errors[i]));
    }
    markup_table_end(out);
    buffer_append_text(out, "</section>\n");
}

void section_errors(const struct result *result, struct buffer *out)
{
    write_errors(result, false, out);
    write_errors(result, true, out);
}

void section_workers(const struct result *result, struct buffer *out)
{
    static const char *const columns[][2] = {
        {"users", NULL},          {"sent", NULL},         {"ok", NULL},
        {"failed", NULL},         {"mean TTFT", "ms"},    {"mean E2E", "ms"},
        {"max send lag", "ms"},   {"max read lag", "ms"}, {"CPU", "% of a core"},
        {"clock", "&plusmn; ms"},
    };
    buffer_append_text(out, "<section><h2>By worker <small>whole run</small></h2>\n");
    markup_table_begin(out, "workers", "Worker");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        markup_column(out, columns[i][0], columns[i][1]);
    }
    markup_column(out, "state", NULL);
    markup_table_body(out);
    for (size_t i = 0; i < result->worker_count; i++) {
        const struct worker_result *worker = &result->workers[i];
        const double figures[] = {worker->mean_ttft_ms,    worker->mean_e2e_ms,
                                  worker->max_send_lag_ms, worker->max_read_lag_ms,
                                  worker->cpu_percent,     worker->clock_uncertainty_ms};
        markup_row(out, worker->name, NULL);
        markup_cell(out, markup_amount((double)worker->users));
        markup_cell(out, markup_amount((double)worker->sent));
        markup_cell(out, markup_amount((double)worker->ok));
        markup_alarm_cell(out, worker->failed);
        for (size_t column = 0; column < COUNT_OF(figures); column++) {
            markup_cell(out, markup_figure(figures[column]));
        }
        buffer_printf(out, "<td%s>%s</td>", worker->lost ? " class=\"bad\"" : "",
                      worker_state_name(worker->lost ? WORKER_LOST : worker->state));
    }
    markup_table_end(out);
    buffer_append_text(out, "</section>\n");
}

void section_changes(const struct result *result, struct buffer *out)
{
    size_t count;
    struct change *changes = changes_list(result, &count);
    out->failed |= !changes;
    if (changes && count > 0) {
        buffer_append_text(out, "<section><h2>Changes during the run</h2>\n");
        markup_table_begin(out, "changes", "Time");
        buffer_append_text(out, "<th class=\"text\">Change</th>");
        markup_table_body(out);
        for (size_t i = 0; i < count; i++) {
            buffer_printf(out, "\n<tr><th>%.1f s</th>", ns_to_s(changes[i].run_ns));
            markup_text_cell(out, changes[i].text);
        }
        markup_table_end(out);
        buffer_append_text(out, "</section>\n");
    }
    free(changes);
}
