#include "master/report/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "master/report/answers.h"
#include "master/report/changes.h"
#include "master/report/server/server_report.h"
#include "master/report/tables.h"
#include "master/report/wording.h"

#define WIDTH 80
#define MAX_ERRORS_SHOWN 10
#define MAX_WORKERS_SHOWN 16
#define MAX_CHANGES_SHOWN 40

void summary_write_paragraph(struct buffer *out, const char *lead, const char *text)
{
    char clean[1024];
    text_sanitize(clean, sizeof clean, span_of(text));
    size_t indent = strlen(lead);
    size_t column = indent;
    buffer_append_text(out, lead);
    for (const char *word = clean; *word != '\0';) {
        size_t size = strcspn(word, " ");
        if (column > indent && column + 1 + size >= WIDTH) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        buffer_printf(out, "%s%.*s", column > indent ? " " : "", (int)size, word);
        column += size + (column > indent);
        word += size + (word[size] == ' ');
    }
    buffer_append_text(out, "\n");
}

static void write_heading(const struct result *result, struct buffer *out)
{
    struct buffer text = {0};
    summary_write_paragraph(out, "Server    ", buffer_text(&result->server));
    summary_write_paragraph(out, "Requests  ", buffer_text(&result->requests));
    buffer_append_text(&text, buffer_text(&result->load));
    const char *cause = wording_early_end(result->ending);
    buffer_printf(&text, "%s%s", cause ? "; ended by " : "", cause ? cause : "");
    summary_write_paragraph(out, "Load      ", buffer_text(&text));
    out->failed |= text.failed;
    if (plan_has_goodput(result->plan)) {
        buffer_clear(&text);
        buffer_append_text(&text, "at most ");
        answers_describe_goodput(result->plan, &text);
        summary_write_paragraph(out, "Good      ", buffer_text(&text));
        out->failed |= text.failed;
    }
    buffer_printf(out, "Seed      %" PRId64 "\n", result->plan->seed);
    buffer_clear(&text);
    const struct window *steady = &result->steady_state;
    if (steady->stats) {
        buffer_printf(&text, "from %g s to %g s", ns_to_s(steady->start_ns),
                      ns_to_s(steady->start_ns + steady->duration_ns));
    } else if (result->plan->stages.count > 0) {
        buffer_append_text(&text, "none; each stage has its own figures below");
    } else {
        buffer_printf(&text, "no steady state: %s. The figures include the warm-up.",
                      buffer_text(&result->why_not_steady));
    }
    summary_write_paragraph(out, result->window_was_chosen ? "Window    " : "Steady    ",
                            buffer_text(&text));
    out->failed |= text.failed;
    buffer_free(&text);
}

static void write_errors(const struct result *result, bool of_script, struct buffer *out)
{
    size_t errors[WINDOW_MAX_ERRORS];
    size_t count = window_list_errors(&result->whole_run, result->catalog, of_script, errors);
    if (count > 0) {
        buffer_printf(out, "\n%s in the whole run\n", of_script ? "Script errors" : "Errors");
    }
    for (size_t i = 0; i < count && i < MAX_ERRORS_SHOWN; i++) {
        const struct series_key *key = catalog_key(result->catalog, errors[i]);
        char lead[64];
        snprintf(lead, sizeof lead, of_script ? "%7" PRId64 "  %.0s" : "%7" PRId64 "  %-15.15s  ",
                 stats_count(result->whole_run.stats, errors[i]), key->name.data);
        summary_write_paragraph(out, lead, key->labels[LABEL_MESSAGE].data);
    }
    tables_write_rest(count, MAX_ERRORS_SHOWN, out);
}

static void write_workers(const struct result *result, struct buffer *out)
{
    int width = (int)strlen("Workers");
    for (size_t i = 0; i < result->worker_count && i < MAX_WORKERS_SHOWN; i++) {
        width = (int)max_i64(width, (int64_t)strlen(result->workers[i].name));
    }
    width = (int)max_i64(width, 23);
    buffer_printf(out, "\n%-*s %7s %7s %7s %11s\n", width, "Workers", "users", "sent", "CPU %",
                  "clock (ms)");
    for (size_t i = 0; i < result->worker_count && i < MAX_WORKERS_SHOWN; i++) {
        const struct worker_result *worker = &result->workers[i];
        buffer_printf(out, "%-*s %7" PRId64 " %7" PRId64 " %7s %11s%s\n", width, worker->name,
                      worker->users, worker->sent, wording_figure(worker->cpu_percent).text,
                      wording_figure(worker->clock_uncertainty_ms).text,
                      worker->lost ? "  LOST" : "");
    }
    tables_write_rest(result->worker_count, MAX_WORKERS_SHOWN, out);
}

static void write_changes(const struct result *result, struct buffer *out)
{
    size_t count;
    struct change *changes = changes_list(result, &count);
    out->failed |= !changes;
    buffer_append_text(out, count > 0 ? "\nChanges\n" : "");
    for (size_t i = 0; changes && i < count && i < MAX_CHANGES_SHOWN; i++) {
        buffer_printf(out, "%8.1f s  %s\n", ns_to_s(changes[i].run_ns), changes[i].text);
    }
    tables_write_rest(count, MAX_CHANGES_SHOWN, out);
    free(changes);
}

static void write_answers(const struct result *result, struct buffer *out)
{
    struct answers answers = answers_list(result);
    if (answers.has_bounds) {
        buffer_printf(out, "\n%-*s %10s %10s %10s %10s\n", LABEL_WIDTH, "95% confidence", "value",
                      "from", "to", "+/-");
    } else if (answers.count > 0) {
        buffer_printf(out, "\nIn the %s\n", result_main_window_name(result));
    }
    for (const struct answer *row = answers.rows; row < answers.rows + answers.count; row++) {
        buffer_printf(out, "%-*s %10s", LABEL_WIDTH, row->label, row->value.text);
        if (row->low.text[0] != '\0') {
            buffer_printf(out, " %10s %10s", row->low.text, row->high.text);
        }
        buffer_printf(out, "%*s\n", row->margin.text[0] != '\0' ? 11 : 0, row->margin.text);
    }
}

static void write_thresholds(const struct result *result, struct buffer *out)
{
    struct buffer text = {0};
    if (result->threshold_count > 0) {
        buffer_printf(out, "\nThresholds, on the %s\n", result_main_window_name(result));
    }
    for (size_t i = 0; i < result->threshold_count; i++) {
        const struct threshold_result *threshold = &result->thresholds[i];
        buffer_clear(&text);
        buffer_printf(&text, "%s: ", threshold->text);
        answers_describe_threshold(threshold, &text);
        summary_write_paragraph(out, threshold->is_met ? "  met     " : "  MISSED  ",
                                buffer_text(&text));
        out->failed |= text.failed;
    }
    buffer_free(&text);
}

void summary_write_findings(const struct text_list *findings, struct buffer *out)
{
    for (size_t i = 0; i < findings->count; i++) {
        summary_write_paragraph(out, "  - ", findings->items[i]);
    }
}

static void write_judgement(const struct result *result, struct buffer *out)
{
    buffer_append_text(out, result->warnings.count > 0 ? "\nWarnings\n" : "");
    summary_write_findings(&result->warnings, out);
    write_thresholds(result, out);
    buffer_append_text(out, result->valid
                                ? "\nVerdict: valid. The generator kept up.\n"
                                : "\nVerdict: INVALID. The generator affected these figures.\n");
    summary_write_findings(&result->reasons, out);
}

void summary_write_caveats(const struct result *result, struct buffer *out)
{
    write_errors(result, false, out);
    write_changes(result, out);
    write_judgement(result, out);
}

void summary_write(const struct result *result, struct buffer *out)
{
    buffer_append_text(out, "\n");
    write_heading(result, out);
    tables_write_percentiles(result, out);
    tables_write_totals(result, out);
    write_answers(result, out);
    tables_write_custom(result, out);
    tables_write_parts(result, out);
    server_write_summary(result, out);
    write_errors(result, false, out);
    write_errors(result, true, out);
    write_workers(result, out);
    write_changes(result, out);
    write_judgement(result, out);
}
