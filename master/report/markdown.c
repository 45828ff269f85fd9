#include "master/report/markdown.h"

#include <inttypes.h>
#include <math.h>

#include "common/base/clock.h"
#include "master/report/answers.h"
#include "master/report/markdown_text.h"
#include "master/report/metadata.h"
#include "master/report/repeat_command.h"
#include "master/report/server/server_report.h"
#include "master/report/totals.h"
#include "master/report/wording.h"

#define MAX_ERRORS_SHOWN 20
#define MAX_WORKERS_SHOWN 32

static void write_cell(double value, struct buffer *out)
{
    if (!isfinite(value)) {
        buffer_append_text(out, " |");
    } else if (fabs(value) < 1e15 && (value == floor(value) || fabs(value) >= 100)) {
        buffer_printf(out, " %.0f |", value + 0.0);
    } else {
        buffer_printf(out, " %s |", wording_figure(value).text);
    }
}

static void write_cells(const double *values, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        write_cell(values[i], out);
    }
    buffer_append_text(out, "\n");
}

static void write_label(const char *label, struct buffer *out)
{
    buffer_append_text(out, "| ");
    markdown_code_cell(out, label);
    buffer_append_text(out, " |");
}

/* `columns` is a row of Markdown. Its first `texts` columns are set left, and the rest right. */
static void begin_table(const char *title, const char *window, const char *columns, size_t texts,
                        struct buffer *out)
{
    buffer_printf(out, "\n## %s%s%s\n\n%s\n|", title, window ? ", " : "", window ? window : "",
                  columns);
    size_t column = 0;
    for (const char *at = strchr(columns + 1, '|'); at; at = strchr(at + 1, '|')) {
        buffer_append_text(out, column++ < texts ? "---|" : "--:|");
    }
    buffer_append_text(out, "\n");
}

static void write_item(const char *lead, const char *text, struct buffer *out)
{
    buffer_printf(out, "- %s", lead);
    markdown_prose(out, text);
    buffer_append_text(out, "\n");
}

static void write_findings(const char *title, const struct text_list *findings, struct buffer *out)
{
    buffer_append_text(out, findings->count > 0 ? title : "");
    for (size_t i = 0; i < findings->count; i++) {
        write_item("", findings->items[i], out);
    }
}

static void write_start(const struct result *result, struct buffer *out)
{
    struct figure date = wording_date(result->started_unix_s);
    if (date.text[0] != '\0') {
        buffer_printf(out, "- **Started:** %s\n", date.text);
    }
}

static void write_heading(const struct result *result, struct buffer *out)
{
    static const char *const endings[] = {
        [ENDED_BY_SIGNAL] = "early, by a signal",
        [ENDED_BY_THRESHOLD] = "early, by a missed threshold",
        [ENDED_BY_PRECISION] = "once the figures were precise enough",
        [ENDED_WITHOUT_WORKERS] = "early, without workers",
        [ENDED_NOT_YET] = "unknown, since the record breaks off",
    };
    buffer_printf(out, "# Load test\n\n**Verdict: %s.** The generator %s.\n",
                  result->valid ? "valid" : "INVALID",
                  result->valid ? "kept up" : "affected these figures");
    write_findings("\n", &result->reasons, out);
    buffer_append_text(out, "\n## Run\n\n");
    write_item("**Server:** ", buffer_text(&result->server), out);
    write_item("**Requests:** ", buffer_text(&result->requests), out);
    write_item("**Load:** ", buffer_text(&result->load), out);
    if (result->steering_count > 0) {
        buffer_printf(out, "- **Changes from the terminal:** %zu, which `--json` lists\n",
                      result->steering_count);
    }
    const struct window *steady = &result->steady_state;
    if (steady->stats) {
        buffer_printf(out, "- **%s:** from %g s to %g s\n", result_window_title(result, steady),
                      ns_to_s(steady->start_ns), ns_to_s(steady->start_ns + steady->duration_ns));
    } else if (result->plan->stages.count == 0) {
        write_item("**No steady state, so the figures include the warm-up:** ",
                   buffer_text(&result->why_not_steady), out);
    }
    if (plan_is_paced(result->plan)) {
        buffer_printf(out, "- **Schedule:** %" PRId64 " due, %" PRId64 " missed\n",
                      result->schedule.due, result->missed);
    }
    write_start(result, out);
    if (endings[result->ending]) {
        write_item("**Ended:** ", endings[result->ending], out);
    }
    buffer_printf(out, "- **Seed:** %" PRId64 "\n", result->plan->seed);
    write_item("**Throng:** ", result->version, out);
    write_findings("\n## Warnings\n\n", &result->warnings, out);
}

static void write_totals(const struct result *result, struct buffer *out)
{
    struct totals chosen = totals_list(result, result_main_window(result));
    struct totals whole = totals_list(result, &result->whole_run);
    size_t windows = result->steady_state.stats ? 2 : 1;
    begin_table("Throughput", NULL,
                windows == 1                ? "| Figure | Whole run |"
                : result->window_was_chosen ? "| Figure | Chosen window | Whole run |"
                                            : "| Figure | Steady state | Whole run |",
                1, out);
    for (size_t i = 0; i < COUNT_OF(whole.rows); i++) {
        const struct total *row = &whole.rows[i];
        if (row->is_shown) {
            buffer_printf(out, "| %s |", row->own_label ? row->own_label : row->label);
            write_cells((double[]){chosen.rows[i].value, row->value}, windows, out);
        }
    }
}

static void write_thresholds(const struct result *result, struct buffer *out)
{
    if (result->threshold_count > 0) {
        begin_table("Thresholds", result_main_window_name(result),
                    "| Threshold | Outcome | Value |", 3, out);
    }
    for (size_t i = 0; i < result->threshold_count; i++) {
        write_label(result->thresholds[i].text, out);
        buffer_append_text(out, result->thresholds[i].is_met ? " met | " : " **missed** | ");
        answers_describe_threshold(&result->thresholds[i], out);
        buffer_append_text(out, " |\n");
    }
}

static void write_answers(const struct result *result, struct buffer *out)
{
    struct answers answers = answers_list(result);
    if (answers.count > 0) {
        begin_table("Main figures", result_main_window_name(result),
                    "| Figure | Value | 95% from | to | \xC2\xB1 |", 1, out);
    }
    for (const struct answer *row = answers.rows; row < answers.rows + answers.count; row++) {
        buffer_printf(out, "| %s | %s | %s | %s | %s |\n", row->label, row->value.text,
                      row->low.text, row->high.text, row->margin.text);
    }
    if (plan_has_goodput(result->plan)) {
        buffer_append_text(out, "\nA good request takes at most: ");
        answers_describe_goodput(result->plan, out);
        buffer_append_text(out, ".\n");
    }
}

static void write_metric(const struct window *window, enum series_kind kind, size_t series,
                         struct buffer *out)
{
    if (kind == SERIES_COUNTER) {
        double values[] = {stats_total(window->stats, series), window_per_s(window, series)};
        write_cells(values, COUNT_OF(values), out);
    } else if (kind == SERIES_GAUGE) {
        struct gauge_levels levels = window_gauge(window, series);
        double values[] = {levels.last, levels.mean, levels.min, levels.max};
        write_cells(values, COUNT_OF(values), out);
    } else {
        const struct moments *moments = histogram_moments(stats_histogram(window->stats, series));
        double values[] = {(double)moments->count,
                           moments_mean(moments),
                           moments->min,
                           window_percentile(window, series, 50),
                           window_percentile(window, series, 90),
                           window_percentile(window, series, 95),
                           window_percentile(window, series, 99),
                           moments->max};
        write_cells(values, COUNT_OF(values), out);
    }
}

static void write_metrics(const struct result *result, enum series_kind kind, const char *title,
                          const char *columns, struct buffer *out)
{
    const struct window *window = result_main_window(result);
    bool is_first = true;
    for (size_t series = 0; series < catalog_count(result->catalog); series++) {
        const struct series_key *key = catalog_key(result->catalog, series);
        bool is_custom = catalog_is_custom(result->catalog, series);
        bool is_shown = kind == SERIES_HISTOGRAM ? (is_custom || series < SERIES_BUILT_IN_COUNT) &&
                                                       stats_histogram(window->stats, series)
                                                 : is_custom;
        if (key->kind != kind || !is_shown) {
            continue;
        }
        if (is_first) {
            begin_table(title, result_main_window_name(result), columns, 1, out);
        }
        is_first = false;
        write_label(key->name.data, out);
        write_metric(window, kind, series, out);
    }
}

#define PART_COLUMNS                                                                        \
    " | Ok | Failed | Requests/s | Output tokens/s | TTFT p50 (ms) | TTFT p99 (ms) | TPOT " \
    "p50 (ms) | E2E p50 (ms) | E2E p99 (ms) |"

static void write_part(const char *label, const struct window *window, struct buffer *out)
{
    double values[] = {
        stats_total(window->stats, SERIES_OK),
        stats_total(window->stats, SERIES_FAILED),
        window_per_s(window, window->requests_series),
        window_per_s(window, SERIES_OUTPUT_TOTAL),
        window_percentile(window, SERIES_TTFT_MS, 50),
        window_percentile(window, SERIES_TTFT_MS, 99),
        window_percentile(window, SERIES_TPOT_MS, 50),
        window_percentile(window, SERIES_E2E_MS, 50),
        window_percentile(window, SERIES_E2E_MS, 99),
    };
    write_label(label, out);
    write_cells(values, COUNT_OF(values), out);
}

static void write_stages(const struct result *result, struct buffer *out)
{
    if (result->stage_count > 0) {
        begin_table("Stages", NULL, "| Stage" PART_COLUMNS, 1, out);
    }
    for (size_t i = 0; i < result->stage_count; i++) {
        struct buffer label = {0};
        wording_stage(result->plan, i, &label);
        write_part(buffer_text(&label), &result->stages[i].window, out);
        out->failed |= label.failed;
        buffer_free(&label);
    }
}

static void write_breakdown(const struct result *result, enum series_label label, const char *title,
                            const char *columns, struct buffer *out)
{
    const struct breakdown *breakdown = result_main_breakdown(result, label);
    if (breakdown->count > 0) {
        begin_table(title, result_main_window_name(result), columns, 1, out);
    }
    for (size_t i = 0; i < breakdown->count; i++) {
        write_part(breakdown->parts[i].label, &breakdown->parts[i].window, out);
    }
}

static void write_rest(size_t count, size_t shown, struct buffer *out)
{
    if (count > shown) {
        buffer_printf(out, "\nAnd %zu more, which `--json` lists.\n", count - shown);
    }
}

static void write_errors(const struct result *result, bool of_script, struct buffer *out)
{
    size_t errors[WINDOW_MAX_ERRORS];
    size_t count = window_list_errors(&result->whole_run, result->catalog, of_script, errors);
    if (count > 0) {
        begin_table(of_script ? "Script errors" : "Errors", "whole run",
                    "| Kind | Message | Count |", 2, out);
    }
    for (size_t i = 0; i < count && i < MAX_ERRORS_SHOWN; i++) {
        const struct series_key *key = catalog_key(result->catalog, errors[i]);
        buffer_append_text(out, "| ");
        markdown_code_cell(out, key->name.data);
        buffer_append_text(out, " ");
        write_label(key->labels[LABEL_MESSAGE].data, out);
        write_cells((double[]){stats_total(result->whole_run.stats, errors[i])}, 1, out);
    }
    write_rest(count, MAX_ERRORS_SHOWN, out);
}

static void write_workers(const struct result *result, struct buffer *out)
{
    if (result->worker_count > 0) {
        begin_table("Workers", NULL,
                    "| Worker | State | Users | Sent | CPU (%) | Clock uncertainty (ms) |", 2, out);
    }
    for (size_t i = 0; i < result->worker_count && i < MAX_WORKERS_SHOWN; i++) {
        const struct worker_result *worker = &result->workers[i];
        double values[] = {(double)worker->users, (double)worker->sent, worker->cpu_percent,
                           worker->clock_uncertainty_ms};
        write_label(worker->name, out);
        buffer_printf(out, " %s |", worker_state_name(worker->state));
        write_cells(values, COUNT_OF(values), out);
    }
    write_rest(result->worker_count, MAX_WORKERS_SHOWN, out);
}

static void write_command(const struct result *result, json_t *settings, struct buffer *out)
{
    struct buffer command = {0};
    struct buffer notes = {0};
    repeat_command_write(result, settings, &command, &notes);
    buffer_append_text(out, "\n## To repeat it\n\n");
    markdown_block(out, "sh", buffer_span(&command));
    buffer_append_text(out, "\n");
    markdown_prose(out, buffer_text(&notes));
    buffer_append_text(out, "\n");
    out->failed |= command.failed || notes.failed;
    buffer_free(&command);
    buffer_free(&notes);
}

void markdown_write(const struct result *result, json_t *settings, struct buffer *out)
{
    write_heading(result, out);
    write_thresholds(result, out);
    write_answers(result, out);
    write_totals(result, out);
    write_metrics(result, SERIES_HISTOGRAM, "Percentiles",
                  "| Metric | Count | Mean | Min | p50 | p90 | p95 | p99 | Max |", out);
    write_metrics(result, SERIES_COUNTER, "Counters", "| Metric | Total | Per second |", out);
    write_metrics(result, SERIES_GAUGE, "Gauges", "| Metric | Last | Mean | Min | Max |", out);
    write_stages(result, out);
    write_breakdown(result, LABEL_NAME, "Requests", "| Name" PART_COLUMNS, out);
    write_breakdown(result, LABEL_USER, "Users", "| Class" PART_COLUMNS, out);
    write_breakdown(result, LABEL_MODEL, "Models", "| Model" PART_COLUMNS, out);
    write_breakdown(result, LABEL_TURN, "Turns", "| Turn" PART_COLUMNS, out);
    server_write_markdown(result, out);
    write_errors(result, false, out);
    write_errors(result, true, out);
    write_workers(result, out);
    metadata_write_markdown(settings, out);
    write_command(result, settings, out);
}
