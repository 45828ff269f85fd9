/* The servers' figures as tables: in the summary, Markdown, HTML and the series CSV. */
#include "master/report/tables.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "master/report/csv_cells.h"
#include "master/report/html/markup.h"
#include "master/report/markdown_text.h"
#include "master/report/server/rows.h"
#include "master/report/server/server_report.h"

/* A server's times are in seconds, so three decimals may show nothing of them. */
static bool is_tiny(double value)
{
    return value != 0 && fabs(value) < 0.1;
}

static struct figure figure_of(double value, bool is_count)
{
    struct figure figure = wording_figure(isfinite(value) ? value : NAN);
    if ((is_count || value == floor(value)) && fabs(value) < 1e14) {
        snprintf(figure.text, sizeof figure.text, "%.0f", value + 0.0);
    } else if (is_tiny(value)) {
        snprintf(figure.text, sizeof figure.text, "%.3g", value);
    }
    return figure;
}

static struct figure shown(const struct server_row *row)
{
    return figure_of(row->shown, row->is_count);
}

struct stage_row {
    char label[128];
    double values[SERVER_STAGE_COLUMNS];
};

static struct stage_row stage_row(const struct result *result, size_t stage, struct buffer *out)
{
    struct stage_row row;
    struct buffer label = {0};
    wording_stage(result->plan, stage, &label);
    text_sanitize(row.label, sizeof row.label, buffer_span(&label));
    out->failed |= label.failed;
    buffer_free(&label);
    server_stage_values(result, stage, row.values);
    return row;
}

static void write_summary_stages(const struct result *result, struct buffer *out)
{
    buffer_printf(out, "\n%-*s", LABEL_WIDTH, "Server, means by stage");
    for (size_t i = 0; i < SERVER_STAGE_COLUMNS; i++) {
        buffer_printf(out, " %8s", server_stage_titles[i]);
    }
    buffer_append_text(out, "\n");
    for (size_t stage = 0; stage < result->stage_count; stage++) {
        struct stage_row row = stage_row(result, stage, out);
        tables_write_label(row.label, out);
        for (size_t i = 0; i < SERVER_STAGE_COLUMNS; i++) {
            buffer_printf(out, " %8s", figure_of(row.values[i], false).text);
        }
        buffer_append_text(out, "\n");
    }
}

void server_write_summary(const struct result *result, struct buffer *out)
{
    struct server_table *table = server_table_new(result, out);
    if (!table) {
        return;
    }
    buffer_printf(out, "\n%-*s", LABEL_WIDTH, "Server metrics");
    if (table->has_leading) {
        buffer_printf(out, " %14s", result_main_window_name(result));
    }
    buffer_printf(out, " %14s\n", "whole run");
    for (size_t i = 0; i < table->whole.count; i++) {
        tables_write_label(table->whole.items[i].label, out);
        if (table->has_leading) {
            buffer_printf(out, " %14s", shown(&table->leading.items[i]).text);
        }
        buffer_printf(out, " %14s\n", shown(&table->whole.items[i]).text);
    }
    if (result->stage_count > 0) {
        write_summary_stages(result, out);
    }
    free(table);
}

static void write_markdown_cell(double value, bool is_count, struct buffer *out)
{
    if (isfinite(value)) {
        buffer_printf(out, " %s", figure_of(value, is_count).text);
    }
    buffer_append_text(out, " |");
}

static void write_markdown_label(const char *label, bool is_ours, struct buffer *out)
{
    buffer_append_text(out, "\n| ");
    if (is_ours) {
        buffer_append_text(out, label + strspn(label, " "));
    } else {
        markdown_code_cell(out, label);
    }
    buffer_append_text(out, " |");
}

static void write_markdown_stages(const struct result *result, struct buffer *out)
{
    buffer_append_text(out, "\n## Server metrics, means by stage\n\n| Stage |");
    for (size_t i = 0; i < SERVER_STAGE_COLUMNS; i++) {
        buffer_printf(out, " %s |", server_stage_titles[i]);
    }
    buffer_append_text(out, "\n|---|");
    for (size_t i = 0; i < SERVER_STAGE_COLUMNS; i++) {
        buffer_append_text(out, "--:|");
    }
    for (size_t stage = 0; stage < result->stage_count; stage++) {
        struct stage_row row = stage_row(result, stage, out);
        write_markdown_label(row.label, false, out);
        for (size_t i = 0; i < SERVER_STAGE_COLUMNS; i++) {
            write_markdown_cell(row.values[i], false, out);
        }
    }
    buffer_append_text(out, "\n");
}

void server_write_markdown(const struct result *result, struct buffer *out)
{
    struct server_table *table = server_table_new(result, out);
    if (!table) {
        return;
    }
    buffer_append_text(out, "\n## Server metrics\n\n| Figure |");
    if (table->has_leading) {
        buffer_printf(out, " %s |", result_window_title(result, &result->steady_state));
    }
    buffer_printf(out, " Whole run |\n|---|--:|%s", table->has_leading ? "--:|" : "");
    for (size_t i = 0; i < table->whole.count; i++) {
        const struct server_row *row = &table->whole.items[i];
        write_markdown_label(row->label,
                             !span_starts_with(span_of(row->key), "server_metrics.named."), out);
        if (table->has_leading) {
            write_markdown_cell(table->leading.items[i].shown, row->is_count, out);
        }
        write_markdown_cell(row->shown, row->is_count, out);
    }
    buffer_append_text(out, "\n");
    if (result->stage_count > 0) {
        write_markdown_stages(result, out);
    }
    free(table);
}

static void write_html_cell(const struct server_row *row, struct buffer *out)
{
    markup_cell(out, is_tiny(row->shown)
                         ? shown(row)
                         : markup_amount(row->is_count ? round(row->shown) : row->shown));
}

static void write_html_stages(const struct result *result, struct buffer *out)
{
    markup_table_begin(out, "server-stages", "Means by stage");
    for (size_t i = 0; i < SERVER_STAGE_COLUMNS; i++) {
        markup_column(out, server_stage_titles[i], NULL);
    }
    markup_table_body(out);
    for (size_t stage = 0; stage < result->stage_count; stage++) {
        struct stage_row row = stage_row(result, stage, out);
        markup_row(out, row.label, NULL);
        for (size_t i = 0; i < SERVER_STAGE_COLUMNS; i++) {
            markup_cell(out, markup_amount(row.values[i]));
        }
    }
    markup_table_end(out);
}

void server_write_html(const struct result *result, struct buffer *out)
{
    struct server_table *table = server_table_new(result, out);
    if (!table) {
        return;
    }
    buffer_append_text(out, "<section><h2>Server metrics</h2>\n<p class=\"hint\">As the server "
                            "reports them, so with the load of any other client.</p>\n");
    markup_table_begin(out, "server-metrics", "Figure");
    if (table->has_leading) {
        markup_column(out, result_main_window_name(result), NULL);
    }
    markup_column(out, "whole run", NULL);
    markup_table_body(out);
    for (size_t i = 0; i < table->whole.count; i++) {
        const char *label = table->whole.items[i].label;
        markup_row(out, label + strspn(label, " "), NULL);
        if (table->has_leading) {
            write_html_cell(&table->leading.items[i], out);
        }
        write_html_cell(&table->whole.items[i], out);
    }
    markup_table_end(out);
    if (result->stage_count > 0) {
        write_html_stages(result, out);
    }
    buffer_append_text(out, "</section>\n");
    free(table);
}

/* A point may take its figures from a longer period, so totals would be counted twice. */
static bool is_total(const struct server_row *row)
{
    return row->is_count || span_ends_with(span_of(row->key), ".total");
}

void server_write_series(const struct result *result, const struct time_point *point,
                         struct buffer *out)
{
    struct server_rows *rows = result->server_readings ? malloc(sizeof *rows) : NULL;
    if (!rows) {
        out->failed |= result->server_readings != NULL;
        return;
    }
    struct server_figures figures =
        server_figures_at(result, point ? (double)point->start_s : 0, point ? point->length_s : 0);
    server_rows_list(&figures, rows);
    for (const struct server_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (point && !is_total(row)) {
            csv_number(out, row->value);
        } else if (!is_total(row)) {
            csv_text(out, row->key);
        }
    }
    free(rows);
}
