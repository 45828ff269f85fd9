#include "cli/compat/locust/tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TYPE_WIDTH 8
#define FIGURES_WIDTH 80
#define WIDEST_NAME 80
#define COUNT_WIDTH 18
#define AT_THE_END (-1)

int locust_name_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0
               ? (int)max_i64(min_i64(size.ws_col - FIGURES_WIDTH, WIDEST_NAME), 0)
               : WIDEST_NAME;
}

static void write_rule(const int *widths, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        for (int dash = 0; dash < widths[i]; dash++) {
            buffer_append_text(out, "-");
        }
        buffer_append_text(out, i + 1 < count ? "|" : "\n");
    }
}

static void write_figures(const struct locust_row *row, struct buffer *out)
{
    char failures[48];
    snprintf(failures, sizeof failures, "%" PRId64 "(%.2f%%)", row->failures,
             (double)row->failures / (double)max_i64(row->counts.total, 1) * 100);
    buffer_printf(out, "%7" PRId64 " %12s |%7.0f %7.0f %7.0f%7.0f |", row->counts.total, failures,
                  trunc(locust_row_mean(row)), trunc(row->min), trunc(row->max),
                  trunc(locust_row_percentile(row, 0.5)));
}

static void write_rates(const struct locust_board *board, const struct locust_row *row,
                        int64_t now_s, struct buffer *out)
{
    if (now_s == AT_THE_END) {
        buffer_printf(out, " %7.2f %11.2f\n", locust_board_rate(board, row->counts.total),
                      locust_board_rate(board, row->failures));
        return;
    }
    struct locust_row recent;
    out->failed |= !locust_row_recent(row, now_s, &recent);
    buffer_printf(out, " %7.2f %11.2f\n",
                  locust_board_recent_rate(board, recent.counts.total, now_s),
                  locust_board_recent_rate(board, recent.failures, now_s));
    locust_row_free(&recent);
}

void locust_write_live_table(const struct locust_board *board, int64_t now_s, int name_width,
                             struct buffer *out)
{
    int width = (int)max_i64(name_width - 4, 0);
    const int widths[] = {TYPE_WIDTH, width, 7, 13, 7, 7, 7, 7, 8, 11};
    buffer_printf(out, "%-*s %-*s %7s %12s |%7s %7s %7s%7s | %7s %11s\n", TYPE_WIDTH, "Type", width,
                  "Name", "# reqs", "# fails", "Avg", "Min", "Max", "Med", "req/s", "failures/s");
    write_rule(widths, COUNT_OF(widths), out);
    struct locust_lines lines = locust_board_lines(board);
    for (size_t i = 0; i < lines.count; i++) {
        const struct locust_line *line = &lines.items[i];
        if (i + 1 == lines.count) {
            write_rule(widths, COUNT_OF(widths), out);
        }
        buffer_printf(out, "%-*s %-*s ", TYPE_WIDTH, line->type, width, line->name);
        write_figures(line->row, out);
        write_rates(board, line->row, now_s, out);
    }
    buffer_append_text(out, "\n");
}

static void write_percentile_line(const struct locust_line *line, int name_width,
                                  struct buffer *out)
{
    buffer_printf(out, "%-*s %-*s   ", TYPE_WIDTH, line->type, name_width, line->name);
    for (size_t i = 0; i < LOCUST_SHARE_COUNT; i++) {
        buffer_printf(out, "%6.0f ", trunc(locust_row_percentile(line->row, locust_shares[i])));
    }
    buffer_printf(out, "%6" PRId64 "\n", line->row->counts.total);
}

static void write_percentiles(const struct locust_board *board, int name_width, struct buffer *out)
{
    int widths[3 + LOCUST_SHARE_COUNT] = {TYPE_WIDTH, name_width, 8};
    buffer_printf(out, "Response time percentiles (approximated)\n%-*s %-*s   ", TYPE_WIDTH, "Type",
                  name_width, "Name");
    for (size_t i = 0; i < LOCUST_SHARE_COUNT; i++) {
        buffer_printf(out, "%5g%% ", 100 * locust_shares[i]);
        widths[3 + i] = 6;
    }
    buffer_append_text(out, "# reqs\n");
    write_rule(widths, COUNT_OF(widths), out);
    struct locust_lines lines = locust_board_lines(board);
    for (size_t i = 0; i < lines.count; i++) {
        if (i + 1 == lines.count) {
            write_rule(widths, COUNT_OF(widths), out);
        }
        if (lines.items[i].row->counts.total > 0) {
            write_percentile_line(&lines.items[i], name_width, out);
        }
    }
    buffer_append_text(out, "\n");
}

static void write_errors(const struct locust_board *board, int name_width, struct buffer *out)
{
    const int widths[] = {COUNT_WIDTH, FIGURES_WIDTH + name_width - COUNT_WIDTH - 1};
    buffer_printf(out, "Error report\n%-*s %-100s\n", COUNT_WIDTH, "# occurrences", "Error");
    write_rule(widths, COUNT_OF(widths), out);
    for (size_t i = 0; i < board->error_count; i++) {
        char name[640];
        snprintf(name, sizeof name, "POST %s: %s", board->path, board->errors[i].message);
        buffer_printf(out, "%-*" PRId64 " %-100s\n", COUNT_WIDTH, board->errors[i].count, name);
    }
    write_rule(widths, COUNT_OF(widths), out);
    buffer_append_text(out, "\n");
}

void locust_write_final_tables(const struct locust_board *board, int name_width, struct buffer *out)
{
    locust_write_live_table(board, AT_THE_END, name_width, out);
    write_percentiles(board, name_width, out);
    if (board->error_count > 0) {
        write_errors(board, name_width, out);
    }
}
