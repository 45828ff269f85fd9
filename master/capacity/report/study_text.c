/* A sweep or a search for a terminal, and as Markdown. */
#include <stdio.h>

#include "master/capacity/report/study_report.h"
#include "master/capacity/report/study_table.h"
#include "master/report/answers.h"
#include "master/report/markdown_text.h"
#include "master/report/metadata.h"
#include "master/report/summary.h"

#define WIDTH 80

static int wider(int width, const char *text)
{
    return (int)max_i64(width, (int64_t)strlen(text));
}

/* Leaves 0 for a column that has no room. */
static void fit_columns(const struct study *study, const struct study_table *table, int room,
                        int *widths)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct study_column *column = &table->columns[i];
        widths[i] = wider(wider(0, column->title), column->unit);
        for (size_t row = 0; row < study->count; row++) {
            widths[i] = wider(widths[i], study_table_cell(column, table->rows[row]).text);
        }
        room -= ++widths[i];
    }
    for (int importance = 1; room < 0 && importance <= POINT_FIGURE_COUNT; importance++) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (table->columns[i].importance == importance) {
                room += widths[i];
                widths[i] = 0;
            }
        }
    }
}

static void write_table(const struct study *study, struct buffer *out)
{
    struct study_table table;
    int widths[STUDY_MAX_COLUMNS] = {0};
    int number_width = study->count < 100 ? 2 : 4;
    int outcome_width = wider(0, "Outcome");
    study_table_make(study, &table);
    for (size_t row = 0; row < study->count; row++) {
        outcome_width = wider(outcome_width, study_table_outcome(study, table.rows[row]).text);
    }
    fit_columns(study, &table, WIDTH - number_width - 2 - outcome_width, widths);
    for (int line = 0; line < 2; line++) {
        buffer_printf(out, "\n%*s", number_width, line == 0 ? "#" : "");
        for (size_t i = 0; i < table.column_count; i++) {
            const struct study_column *column = &table.columns[i];
            buffer_printf(out, "%*s", widths[i],
                          widths[i] == 0 ? ""
                          : line == 0    ? column->title
                                         : column->unit);
        }
        buffer_append_text(out, line == 0 ? "  Outcome" : "\n");
    }
    for (size_t row = 0; row < study->count; row++) {
        const struct point *point = table.rows[row];
        buffer_printf(out, "%*zu", number_width, study_number(study, point));
        for (size_t i = 0; i < table.column_count; i++) {
            if (widths[i] > 0) {
                buffer_printf(out, "%*s", widths[i],
                              study_table_cell(&table.columns[i], point).text);
            }
        }
        buffer_printf(out, "  %s\n", study_table_outcome(study, point).text);
    }
    if (study_table_has_whole_runs(study)) {
        buffer_append_text(out, STUDY_WHOLE_RUN_MARK " " STUDY_WHOLE_RUN_NOTE "\n");
    }
    if (study_table_has_few_samples(study, &table)) {
        buffer_append_text(out, ANSWERS_FEW_MARK " " ANSWERS_FEW_NOTE "\n");
    }
}

static void write_line(enum remark_kind kind, const char *lead, const char *text,
                       struct buffer *out)
{
    char padded[24];
    snprintf(padded, sizeof padded, "%-*s ", kind == REMARK_POINT ? 3 : 10, lead);
    summary_write_paragraph(out, padded, text);
}

static void list_facts(const struct study *study, remark_writer *write, struct buffer *out)
{
    struct buffer text = {0};
    write(REMARK_ANSWER, "Server", buffer_text(&study->server), out);
    write(REMARK_ANSWER, "Requests", buffer_text(&study->requests), out);
    study_describe_runs(study, &text);
    write(REMARK_ANSWER, "Runs", buffer_text(&text), out);
    for (size_t i = 0; i < study->goals->thresholds.count; i++) {
        write(REMARK_ANSWER, "Threshold", study->goals->thresholds.items[i], out);
    }
    out->failed |= text.failed;
    buffer_free(&text);
}

void study_write_summary(const struct study *study, struct buffer *out)
{
    buffer_append_text(out, "\n");
    list_facts(study, write_line, out);
    write_table(study, out);
    buffer_append_text(out, "\n");
    size_t before = out->size;
    study_list_remarks(study, write_line, out);
    buffer_append_text(out, out->size > before ? "\n" : "");
    study_list_answers(study, write_line, out);
}

/* A site would make a link of "#3". */
static void write_item(enum remark_kind kind, const char *lead, const char *text,
                       struct buffer *out)
{
    buffer_printf(out, "- **%s%s:** ", kind == REMARK_POINT ? "Run " : "",
                  lead + (kind == REMARK_POINT));
    markdown_prose(out, text);
    buffer_append_text(out, "\n");
}

void study_write_markdown(const struct study *study, struct buffer *out)
{
    struct study_table table;
    study_table_make(study, &table);
    buffer_printf(out, "# Throng %s\n\n", study->terms->is_search ? "search" : "sweep");
    list_facts(study, write_item, out);
    study_list_answers(study, write_item, out);
    buffer_append_text(out, "\n| Run |");
    for (size_t i = 0; i < table.column_count; i++) {
        buffer_printf(out, " %s %s |", table.columns[i].title, table.columns[i].unit);
    }
    buffer_append_text(out, " Outcome |\n|--:|");
    for (size_t i = 0; i < table.column_count; i++) {
        buffer_append_text(out, "--:|");
    }
    buffer_append_text(out, "---|\n");
    for (size_t row = 0; row < study->count; row++) {
        buffer_printf(out, "| %zu |", study_number(study, table.rows[row]));
        for (size_t i = 0; i < table.column_count; i++) {
            buffer_printf(out, " %s |", study_table_cell(&table.columns[i], table.rows[row]).text);
        }
        buffer_printf(out, " %s |\n", study_table_outcome(study, table.rows[row]).text);
    }
    buffer_append_text(out, study_table_has_whole_runs(study) ? "\n\\" STUDY_WHOLE_RUN_MARK
                                                                " " STUDY_WHOLE_RUN_NOTE "\n\n"
                                                              : "\n");
    if (study_table_has_few_samples(study, &table)) {
        buffer_append_text(out, "\\" ANSWERS_FEW_MARK " " ANSWERS_FEW_NOTE "\n\n");
    }
    study_list_remarks(study, write_item, out);
    metadata_write_markdown(json_object_get(study->points[0].result, "plan"), out);
}
