/* A sweep or a search as a page with charts. */
#include <math.h>
#include <stdio.h>

#include "common/version.h"
#include "master/capacity/report/study_report.h"
#include "master/capacity/report/study_table.h"
#include "master/report/answers.h"
#include "master/report/html/chart.h"
#include "master/report/html/markup.h"
#include "master/report/html/page.h"
#include "master/report/metadata.h"

#define MAX_LINES 3
/* A larger grid is read from the table. */
#define MAX_CURVES 24

struct plot {
    const char *title;
    const char *unit;
    const char *names[MAX_LINES];
    enum point_figure figures[MAX_LINES];
};

static const struct plot latency_plots[] = {
    {"End to end", "ms", {"p50", "p90", "p99"}, {POINT_E2E_P50, POINT_E2E_P90, POINT_E2E_P99}},
    {"Time to first token",
     "ms",
     {"p50", "p90", "p99"},
     {POINT_TTFT_P50, POINT_TTFT_P90, POINT_TTFT_P99}},
};

static const struct plot other_plots[] = {
    {"Requests", "per second", {"served", "good"}, {POINT_REQUESTS_PER_S, POINT_GOODPUT_PER_S}},
    {"Time per output token",
     "ms",
     {"p50", "p90", "p99"},
     {POINT_TPOT_P50, POINT_TPOT_P90, POINT_TPOT_P99}},
    {"Output tokens", "per second", {"output"}, {POINT_OUTPUT_PER_S}},
    {"Cost", "per million tokens", {"output", "input"}, {POINT_OUTPUT_COST, POINT_INPUT_COST}},
};

static void write_plot(const struct plot *plot, const struct curve *curve, const char *axis_id,
                       struct buffer *out)
{
    double values[MAX_LINES][SWEEP_MAX_POINTS];
    struct chart_line lines[MAX_LINES];
    size_t count = 0;
    for (; count < MAX_LINES && plot->names[count]; count++) {
        lines[count] =
            (struct chart_line){plot->names[count], (enum chart_style)count, values[count]};
        for (size_t i = 0; i < curve->count; i++) {
            values[count][i] = curve->points[i]->figures[plot->figures[count]];
        }
    }
    chart_write(&(struct chart){axis_id, plot->title, plot->unit, lines, count, curve->count}, out);
}

/* `figure` places the points, or with POINT_FIGURE_COUNT the study's own axis does. */
static void write_axis(const struct study *study, const struct curve *curve, const char *id,
                       const char *title, enum point_figure figure, struct buffer *out)
{
    double places[SWEEP_MAX_POINTS];
    struct text_list labels = {0};
    struct chart_note mark = {.label = study->terms->is_search ? "capacity" : "knee"};
    size_t marks = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const struct point *point = curve->points[i];
        struct buffer label = {0};
        places[i] = figure < POINT_FIGURE_COUNT ? fmax(point->figures[figure], 0)
                                                : point->spot.at[study_axis(study)];
        buffer_printf(&label, "#%zu: ", study_number(study, point));
        study_describe(study, &point->spot, &label);
        buffer_printf(&label, " (%s)", outcome_name(point->outcome));
        out->failed |= label.failed || !text_list_add(&labels, buffer_span(&label));
        buffer_free(&label);
        if (study_singles_out(study, point)) {
            mark.from = mark.until = places[i];
            marks = 1;
        }
    }
    if (!out->failed) {
        chart_write_axis(&(struct chart_axis){id, title, CHART_LINEAR, places, curve->count, &mark,
                                              marks, (const char *const *)labels.items},
                         out);
    }
    text_list_free(&labels);
}

static void write_curve(const struct study *study, const struct curve *all, size_t number,
                        struct buffer *out)
{
    static const char *const axis_titles[] = {"Requests sent per second", "Users", "Prompt tokens",
                                              "Output tokens asked for"};
    enum dimension axis = study_axis(study);
    /* An invalid point shows the generator, and not the server. */
    struct curve curve = {0};
    for (size_t i = 0; i < all->count; i++) {
        if (all->points[i]->outcome != OUTCOME_INVALID) {
            curve.points[curve.count++] = all->points[i];
        }
    }
    if (curve.count == 0) {
        return;
    }
    char by_load[32];
    char by_throughput[32];
    snprintf(by_load, sizeof by_load, "load-%zu", number);
    snprintf(by_throughput, sizeof by_throughput, "throughput-%zu", number);
    bool is_of_load = axis <= DIMENSION_USERS;
    bool has_tokens = curve.points[0]->figures[POINT_OUTPUT_PER_S] > 0;
    buffer_printf(out, "<section><h2>%s <small>",
                  is_of_load ? "Latency against throughput" : "By length");
    for (enum dimension other = axis + 1; other < DIMENSION_COUNT; other++) {
        if (study_varies(study, other)) {
            dimension_describe(other, curve.points[0]->spot.at[other], out);
            buffer_append_text(out, " &nbsp;");
        }
    }
    buffer_printf(
        out, "</small></h2>\n<p class=\"hint\">Each dot is one run.%s%s</p>\n",
        !is_of_load ? ""
        : study->terms->is_search
            ? " A dashed line marks the highest load that passed."
            : " A dashed line marks the knee, past which latency grows faster than throughput.",
        curve.count < all->count ? " Invalid runs are left out." : "");
    write_axis(study, &curve, by_load, axis_titles[axis], POINT_FIGURE_COUNT, out);
    if (is_of_load) {
        write_axis(study, &curve, by_throughput,
                   has_tokens ? "Output tokens served per second" : "Requests served per second",
                   has_tokens ? POINT_OUTPUT_PER_S : POINT_REQUESTS_PER_S, out);
    }
    buffer_append_text(out, "<div class=\"charts\">\n");
    for (size_t i = 0; i < COUNT_OF(latency_plots); i++) {
        write_plot(&latency_plots[i], &curve, is_of_load ? by_throughput : by_load, out);
    }
    for (size_t i = 0; i < COUNT_OF(other_plots); i++) {
        write_plot(&other_plots[i], &curve, by_load, out);
    }
    buffer_append_text(out, "</div></section>\n");
}

static void write_curves(const struct study *study, struct buffer *out)
{
    struct curve curve = {0};
    if (study->terms->is_search) {
        /* Its probes are one curve, but for the one that only served to guess. */
        struct sweep_terms terms = {.finds_users = study_axis(study) == DIMENSION_USERS};
        terms.values[DIMENSION_QPS].count = !terms.finds_users;
        size_t cursor = search_is_scout(&study->terms->search, &study->points[0]);
        sweep_next_curve(&terms, study->points, study->count, &cursor, &curve);
        write_curve(study, &curve, 0, out);
        return;
    }
    for (size_t cursor = 0, number = 0;
         number < MAX_CURVES &&
         sweep_next_curve(&study->terms->sweep, study->points, study->count, &cursor, &curve);
         number++) {
        write_curve(study, &curve, number, out);
    }
}

static void write_table(const struct study *study, struct buffer *out)
{
    const struct text_list *thresholds = &study->goals->thresholds;
    struct study_table table;
    study_table_make(study, &table);
    buffer_append_text(out, "<section><h2>Runs</h2>\n");
    markup_table_begin(out, "points", "Run");
    markup_column(out, "Outcome", NULL);
    for (size_t i = 0; i < table.column_count; i++) {
        markup_column(out, table.columns[i].title, table.columns[i].unit);
    }
    for (size_t i = 0; i < thresholds->count; i++) {
        struct buffer title = {0};
        markup_text(&title, thresholds->items[i]);
        markup_column(out, "Threshold", buffer_text(&title));
        out->failed |= title.failed;
        buffer_free(&title);
    }
    markup_table_body(out);
    for (size_t row = 0; row < study->count; row++) {
        const struct point *point = table.rows[row];
        char name[24];
        snprintf(name, sizeof name, "#%zu", study_number(study, point));
        markup_row(out, name, NULL);
        markup_cell(out, study_table_outcome(study, point));
        for (size_t i = 0; i < table.column_count; i++) {
            struct figure cell = study_table_cell(&table.columns[i], point);
            markup_cell(out, strcmp(cell.text, "-") == 0 ? markup_figure(NAN) : cell);
        }
        for (size_t i = 0; i < thresholds->count; i++) {
            buffer_printf(out, "<td%s>%s</td>", point->thresholds[i].is_met ? "" : " class=\"bad\"",
                          markup_figure(point->thresholds[i].value).text);
        }
    }
    markup_table_end(out);
    if (study_table_has_whole_runs(study)) {
        buffer_append_text(out, "<p class=\"hint\">" STUDY_WHOLE_RUN_MARK " " STUDY_WHOLE_RUN_NOTE
                                "</p>\n");
    }
    if (study_table_has_few_samples(study, &table)) {
        buffer_append_text(out,
                           "<p class=\"hint\">" ANSWERS_FEW_MARK " " ANSWERS_FEW_NOTE "</p>\n");
    }
}

static void write_notice(enum remark_kind kind, const char *lead, const char *text,
                         struct buffer *out)
{
    buffer_printf(out, "<div class=\"notice %s\"><p><b>%s:</b> ",
                  kind == REMARK_ANSWER    ? "good"
                  : kind == REMARK_PROBLEM ? "bad"
                                           : "warn",
                  lead);
    markup_text(out, text);
    buffer_append_text(out, "</p></div>\n");
}

static void write_fact(const char *name, const struct buffer *text, struct buffer *out)
{
    buffer_printf(out, "<dt>%s</dt><dd>", name);
    markup_text(out, buffer_text(text));
    buffer_append_text(out, "</dd>\n");
    out->failed |= text->failed;
}

void study_write_html(const struct study *study, struct buffer *out)
{
    bool is_search = study->terms->is_search;
    struct buffer text = {0};
    buffer_printf(&text, "Throng %s: %s", is_search ? "search" : "sweep",
                  buffer_text(&study->server));
    page_begin(buffer_text(&text), out);
    out->failed |= text.failed;
    buffer_clear(&text);
    buffer_printf(out,
                  "<header>\n<p class=\"brand\"><b>Throng</b> load test</p>\n<h1>%s</h1>\n<dl>\n",
                  is_search ? "Search for capacity" : "Sweep");
    write_fact("Server", &study->server, out);
    write_fact("Requests", &study->requests, out);
    study_describe_runs(study, &text);
    write_fact("Runs", &text, out);
    buffer_free(&text);
    buffer_append_text(out, "</dl>\n</header>\n");
    study_list_answers(study, write_notice, out);
    buffer_append_text(out,
                       "<noscript><p class=\"hint\">The charts need JavaScript.</p></noscript>\n");
    write_curves(study, out);
    write_table(study, out);
    study_list_remarks(study, write_notice, out);
    buffer_append_text(out, "</section>\n");
    metadata_write_html(json_object_get(study->points[0].result, "plan"), out);
    buffer_append_text(out, "<footer>Measured with Throng " THRONG_VERSION
                            ". A dash is a figure that does not exist.</footer>\n");
    page_end(out);
}
