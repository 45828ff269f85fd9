#include "cli/compat/locust/csv_files.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/console.h"
#include "master/report/csv_cells.h"

#define SHARES "50%,66%,75%,80%,90%,95%,98%,99%,99.9%,99.99%,100%"
#define LARGEST_PLAIN_NUMBER 1e15

static const struct {
    const char *suffix;
    const char *header;
} layouts[LOCUST_CSV_COUNT] = {
    [LOCUST_CSV_STATS] =
        {"_stats.csv",
         "Type,Name,Request Count,Failure Count,Median Response Time,Average Response Time,Min "
         "Response Time,Max Response Time,Average Content Size,Requests/s,Failures/s," SHARES
         "\r\n"},
    [LOCUST_CSV_HISTORY] = {"_stats_history.csv",
                            "Timestamp,User Count,Type,Name,Requests/s,Failures/s," SHARES
                            ",Total Request Count,Total Failure Count,Total Median Response "
                            "Time,Total Average Response Time,Total Min Response Time,Total Max "
                            "Response Time,Total Average Content Size\r\n"},
    [LOCUST_CSV_FAILURES] = {"_failures.csv",
                             "Method,Name,Error,Occurrences,First Seen,Last Seen\r\n"},
    [LOCUST_CSV_EXCEPTIONS] = {"_exceptions.csv", "Count,Message,Traceback,Nodes\r\n"},
};

struct python_text locust_figure(double value)
{
    struct python_text figure = python_real(value);
    if (value == trunc(value) && fabs(value) < LARGEST_PLAIN_NUMBER) {
        snprintf(figure.text, sizeof figure.text, "%.0f", value);
    }
    return figure;
}

void locust_csv_end_row(struct buffer *out)
{
    out->size -= out->size > 0;
    buffer_append_text(out, "\r\n");
}

bool locust_csv_name(struct locust_csv *csv, const char *prefix, bool has_full_history)
{
    csv->has_full_history = has_full_history;
    for (size_t i = 0; i < LOCUST_CSV_COUNT; i++) {
        if (asprintf(&csv->paths[i], "%s%s", prefix, layouts[i].suffix) < 0) {
            csv->paths[i] = NULL;
            return false;
        }
    }
    return true;
}

void locust_csv_begin(struct locust_csv *csv, double started_unix_s)
{
    csv->started_unix_s = started_unix_s;
    for (size_t i = 0; i < LOCUST_CSV_COUNT && csv->paths[i]; i++) {
        enum spool_style style = i == LOCUST_CSV_HISTORY ? SPOOL_DURABLE : SPOOL_LATEST;
        csv->spools[i] = spool_open(csv->paths[i], style, &csv->failure);
        csv->has_failed |= !csv->spools[i];
        if (csv->spools[i]) {
            spool_add(csv->spools[i], span_of(layouts[i].header));
        }
    }
}

static void hand_over(struct spool *spool, struct buffer *text)
{
    if (spool && text->failed) {
        spool_fail(spool, "out of memory");
    } else if (spool) {
        spool_add(spool, buffer_span(text));
    }
    buffer_free(text);
}

static void write_totals(const struct locust_row *row, struct buffer *out)
{
    int64_t count = row->counts.total;
    buffer_printf(out, "%" PRId64 ",%" PRId64 ",%s,%s,%s,%s,%s,", count, row->failures,
                  locust_figure(locust_row_percentile(row, 0.5)).text,
                  python_real(locust_row_mean(row)).text, locust_figure(row->min).text,
                  locust_figure(row->max).text,
                  count > 0 ? python_real(row->size_sum / (double)count).text : "0");
}

/* `part` is the row, or its recent part. */
static void write_percentiles(const struct locust_row *row, const struct locust_row *part,
                              struct buffer *out)
{
    for (size_t i = 0; i < LOCUST_SHARE_COUNT; i++) {
        double value = trunc(locust_row_percentile(part, locust_shares[i]));
        buffer_printf(out, "%s,", row->counts.total > 0 ? locust_figure(value).text : "N/A");
    }
}

void locust_csv_add_history(struct locust_csv *csv, const struct locust_board *board, int64_t now_s,
                            int64_t users)
{
    if (!csv->spools[LOCUST_CSV_HISTORY]) {
        return;
    }
    struct buffer text = {0};
    struct locust_lines lines = locust_board_lines(board);
    for (size_t i = csv->has_full_history ? 0 : lines.count - 1; i < lines.count; i++) {
        const struct locust_line *line = &lines.items[i];
        struct locust_row recent;
        text.failed |= !locust_row_recent(line->row, now_s, &recent);
        buffer_printf(&text, "%" PRId64 ",%" PRId64 ",%s,", (int64_t)csv->started_unix_s + now_s,
                      users, line->type);
        csv_text(&text, line->name);
        buffer_printf(&text, "%f,%f,", locust_board_recent_rate(board, recent.counts.total, now_s),
                      locust_board_recent_rate(board, recent.failures, now_s));
        write_percentiles(line->row, csv->has_full_history ? &recent : line->row, &text);
        write_totals(line->row, &text);
        locust_csv_end_row(&text);
        locust_row_free(&recent);
    }
    hand_over(csv->spools[LOCUST_CSV_HISTORY], &text);
}

static void write_stats(const struct locust_board *board, struct buffer *out)
{
    buffer_append_text(out, layouts[LOCUST_CSV_STATS].header);
    struct locust_lines lines = locust_board_lines(board);
    for (const struct locust_line *line = lines.items; line < lines.items + lines.count; line++) {
        const struct locust_row *row = line->row;
        csv_text(out, line->type);
        csv_text(out, line->name);
        write_totals(row, out);
        buffer_printf(out, "%s,%s,", python_real(locust_board_rate(board, row->counts.total)).text,
                      python_real(locust_board_rate(board, row->failures)).text);
        write_percentiles(row, row, out);
        locust_csv_end_row(out);
    }
}

static void write_time(double unix_s, struct buffer *out)
{
    time_t whole_s = (time_t)llround(floor(unix_s));
    struct tm parts;
    char text[40];
    bool is_known =
        gmtime_r(&whole_s, &parts) && strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts) > 0;
    csv_text(out, is_known ? text : "");
}

static void write_failures(const struct locust_board *board, double started_unix_s,
                           struct buffer *out)
{
    buffer_append_text(out, layouts[LOCUST_CSV_FAILURES].header);
    for (size_t i = 0; i < board->error_count; i++) {
        const struct locust_error *error = &board->errors[i];
        csv_text(out, "POST");
        csv_text(out, board->path);
        csv_text(out, error->message);
        csv_number(out, (double)error->count);
        write_time(started_unix_s + error->first_s, out);
        write_time(started_unix_s + error->last_s, out);
        locust_csv_end_row(out);
    }
}

void locust_csv_refresh(struct locust_csv *csv, const struct locust_board *board)
{
    if (csv->paths[LOCUST_CSV_STATS]) {
        struct buffer text = {0};
        write_stats(board, &text);
        hand_over(csv->spools[LOCUST_CSV_STATS], &text);
        write_failures(board, csv->started_unix_s, &text);
        hand_over(csv->spools[LOCUST_CSV_FAILURES], &text);
    }
}

bool locust_csv_close(struct locust_csv *csv)
{
    bool ok = !csv->has_failed;
    if (!ok) {
        console_error("%s", csv->failure.message);
    }
    for (size_t i = 0; i < LOCUST_CSV_COUNT; i++) {
        if (csv->spools[i] && !spool_close(&csv->spools[i], &csv->failure)) {
            console_error("%s", csv->failure.message);
            ok = false;
        }
        free(csv->paths[i]);
    }
    *csv = (struct locust_csv){0};
    return ok;
}
