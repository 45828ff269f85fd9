#include "master/compare/comparison_report.h"

#include <math.h>
#include <stdio.h>

#include "master/report/json_building.h"
#include "master/report/markdown_text.h"
#include "master/report/summary.h"
#include "master/report/wording.h"

#define COMPARISON_FORMAT 1

static const struct {
    const char *key;
    const char *words;
} shifts[] = {
    [SHIFT_NOT_JUDGED] = {"not_judged", "not judged"},
    [SHIFT_NOISE] = {"noise", "noise"},
    [SHIFT_TOLERATED] = {"tolerated", "tolerated"},
    [SHIFT_BETTER] = {"better", "better"},
    [SHIFT_WORSE] = {"worse", "WORSE"},
};

/* A share changes by percentage points, since it often starts from nothing. */
static struct figure word_change(const struct difference *row, double rise)
{
    struct figure figure = {"?"};
    bool is_share = row->figure.measure.kind == MEASURE_SHARE;
    double percent = 100 * rise / (is_share ? 1 : fabs(row->before));
    if (fabs(percent) < 1e5) {
        snprintf(figure.text, sizeof figure.text, fabs(percent) < 100 ? "%+.1f%s" : "%+.0f%s",
                 percent, is_share ? "pt" : "%");
    }
    return figure;
}

struct row_words {
    struct figure before;
    struct figure after;
    struct figure change;
    char bounds[2 * sizeof(struct figure) + 8];
};

static struct row_words word_row(const struct difference *row)
{
    struct row_words words = {wording_figure(row->before), wording_figure(row->after),
                              word_change(row, row->after - row->before), ""};
    if (row->shift != SHIFT_NOT_JUDGED) {
        snprintf(words.bounds, sizeof words.bounds, "%s to %s",
                 word_change(row, row->bounds.low).text, word_change(row, row->bounds.high).text);
    }
    return words;
}

static const char *window_words(const struct comparison *comparison)
{
    return strcmp(comparison->window, "steady_state") == 0 ? "Steady state" : "Whole run";
}

static void write_outcome(const struct comparison *comparison, struct buffer *out)
{
    size_t count = comparison_regressions(comparison);
    if (comparison->obstacles.count > 0) {
        buffer_append_text(out, "These runs cannot be judged.");
    } else if (count > 0) {
        buffer_printf(out, "REGRESSION: %zu figure%s worse, beyond noise and by over %g%%.", count,
                      count == 1 ? " is" : "s are", 100 * comparison->tolerance);
    } else {
        size_t unjudged = 0;
        for (size_t i = 0; i < comparison->count; i++) {
            unjudged += comparison->rows[i].shift == SHIFT_NOT_JUDGED;
        }
        buffer_printf(out, "No figure is worse beyond noise and by over %g%%.",
                      100 * comparison->tolerance);
        if (unjudged > 0) {
            buffer_printf(out, " %zu could not be judged.", unjudged);
        }
    }
}

void comparison_write_text(const struct comparison *comparison, char *const paths[2],
                           struct buffer *out)
{
    summary_write_paragraph(out, "Before  ", paths[0]);
    summary_write_paragraph(out, "After   ", paths[1]);
    buffer_printf(out, "\n%-22s %8s %8s %8s %19s\n", window_words(comparison), "before", "after",
                  "change", "interval");
    for (const struct difference *row = comparison->rows;
         row < comparison->rows + comparison->count; row++) {
        struct row_words words = word_row(row);
        const char *name = row->figure.measure.name;
        buffer_printf(out, strlen(name) > 22 ? "%s\n%22s" : "%-22s%s", name, "");
        buffer_printf(out, " %8s %8s %8s %19s %s\n", words.before.text, words.after.text,
                      words.change.text, words.bounds, shifts[row->shift].words);
    }
    buffer_append_text(out, comparison->warnings.count > 0 ? "\nWarnings\n" : "");
    summary_write_findings(&comparison->warnings, out);
    buffer_append_text(out, "\n");
    write_outcome(comparison, out);
    buffer_append_text(out, "\n");
    summary_write_findings(&comparison->obstacles, out);
}

static void write_items(const struct text_list *findings, struct buffer *out)
{
    for (size_t i = 0; i < findings->count; i++) {
        buffer_append_text(out, "- ");
        markdown_prose(out, findings->items[i]);
        buffer_append_text(out, "\n");
    }
}

void comparison_write_markdown(const struct comparison *comparison, char *const paths[2],
                               struct buffer *out)
{
    buffer_append_text(out, "**");
    write_outcome(comparison, out);
    buffer_append_text(out, "**\n\n");
    write_items(&comparison->obstacles, out);
    write_items(&comparison->warnings, out);
    buffer_printf(out, "\n| %s | ", window_words(comparison));
    markdown_code_cell(out, paths[0]);
    buffer_append_text(out, " | ");
    markdown_code_cell(out, paths[1]);
    buffer_append_text(out, " | Change | Interval | |\n|---|--:|--:|--:|--:|---|\n");
    for (const struct difference *row = comparison->rows;
         row < comparison->rows + comparison->count; row++) {
        struct row_words words = word_row(row);
        buffer_append_text(out, "| ");
        markdown_code_cell(out, row->figure.measure.name);
        buffer_printf(out, " | %s | %s | %s | %s | %s |\n", words.before.text, words.after.text,
                      words.change.text, words.bounds, shifts[row->shift].words);
    }
}

static json_t *row_json(const struct difference *row)
{
    json_t *object = with(json_object(), "before", figure(row->before));
    object = with(object, "after", figure(row->after));
    object = with(object, "difference", figure(row->after - row->before));
    object = with(with(object, "low", figure(row->bounds.low)), "high", figure(row->bounds.high));
    object = with(object, "higher_is_better", json_boolean(row->figure.higher_is_better));
    return with(object, "outcome", json_string(shifts[row->shift].key));
}

void comparison_write_json(const struct comparison *comparison, char *const paths[2],
                           struct buffer *out)
{
    bool is_judged = comparison->obstacles.count == 0;
    json_t *figures = json_object();
    for (size_t i = 0; i < comparison->count; i++) {
        figures =
            with(figures, comparison->rows[i].figure.measure.name, row_json(&comparison->rows[i]));
    }
    json_t *root = with(json_object(), "format", json_integer(COMPARISON_FORMAT));
    root = with(with(root, "before", sanitized_json(paths[0])), "after", sanitized_json(paths[1]));
    root = with(root, "window", json_string(comparison->window));
    root = with(root, "tolerance", figure(comparison->tolerance));
    root = with(root, "regression",
                is_judged ? json_boolean(comparison_regressions(comparison) > 0) : json_null());
    root = with(root, "not_judged_because", sanitized_texts_json(&comparison->obstacles));
    root = with(root, "warnings", sanitized_texts_json(&comparison->warnings));
    json_building_write(with(root, "figures", figures), out);
}
