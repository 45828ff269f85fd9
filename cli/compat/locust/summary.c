#include "cli/compat/locust/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/compat/locust/csv_files.h"
#include "cli/compat/locust/server.h"
#include "master/report/csv_cells.h"
#include "master/report/output_file.h"

#define BLOCK_WIDTH 80
#define NAME_WIDTH ((int)sizeof "P99.9 Time To First Token" - 1)
#define LABEL_CAPACITY 96

/* A value of NULL is Python's None. */
static void add(struct locust_summary *summary, const char *name, const char *value)
{
    buffer_printf(&summary->block, "%-*s: %s\n", NAME_WIDTH, name, value ? value : "None");
    csv_text(&summary->csv_header, name);
    csv_text(&summary->csv_row, value ? value : "");
}

static void add_mean(struct locust_summary *summary, const char *name, const struct locust_row *row,
                     bool has_meaning)
{
    add(summary, name,
        has_meaning && row->counts.total > 0 ? python_real(locust_row_mean(row)).text : "");
}

static void add_percentiles(struct locust_summary *summary, const char *metric,
                            const struct locust_row *row)
{
    static const double percents[] = {50, 90, 99, 99.9};
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        char name[LABEL_CAPACITY];
        snprintf(name, sizeof name, "P%g %s", percents[i], metric);
        add(summary, name, locust_figure(locust_row_percentile(row, percents[i] / 100)).text);
    }
}

static void add_prompt_tokens(struct locust_summary *summary, const struct plan *plan,
                              const struct locust_row *row)
{
    if (row->counts.total == 0 && plan->prompt_tokens > 0) {
        add(summary, "Prompt Tokens", locust_figure((double)plan->prompt_tokens).text);
    } else {
        add_mean(summary, "Prompt Tokens", row, true);
    }
}

static void add_lengths(struct locust_summary *summary, const struct plan *plan)
{
    struct buffer label = {0};
    double mean = (double)plan->max_tokens;
    double spread = trunc(mean * plan->max_tokens_range);
    if (plan->max_tokens_distribution == LENGTH_UNIFORM) {
        buffer_printf(&label, "uniform(%.0f +/- %.0f)", mean, spread);
    } else if (plan->max_tokens_distribution == LENGTH_NORMAL) {
        buffer_printf(&label, "normal(%.0f, %.0f)", mean, spread);
    } else if (plan->max_tokens_distribution == LENGTH_EXPONENTIAL) {
        buffer_printf(&label, "exponential(%.0f)", mean);
    } else {
        buffer_printf(&label, "%.0f", mean);
    }
    if (plan->max_tokens_cap > 0) {
        buffer_printf(&label, " capped at %" PRId64, plan->max_tokens_cap);
    }
    add(summary, "Generation Tokens", buffer_text(&label));
    summary->block.failed |= label.failed;
    buffer_free(&label);
}

static void add_concurrency(struct locust_summary *summary, const struct plan *plan)
{
    static const char *const gaps[] = {[ARRIVAL_CONSTANT] = "constant",
                                       [ARRIVAL_UNIFORM] = "uniform",
                                       [ARRIVAL_EXPONENTIAL] = "exponential",
                                       [ARRIVAL_GAMMA] = "gamma"};
    char label[LABEL_CAPACITY];
    snprintf(label, sizeof label, "QPS %s %s", python_real(plan->qps).text,
             gaps[plan->qps_distribution]);
    add(summary, "Concurrency",
        plan_has_rate(plan) ? label : locust_figure((double)plan_users(plan)).text);
}

bool locust_summary_make(const struct locust_board *board, const struct plan *plan,
                         struct locust_summary *summary)
{
    const struct locust_row *rows = board->rows;
    const struct plan_setting *logprobs = &plan->settings[SETTING_LOGPROBS];
    int64_t count = rows[LOCUST_TOTAL_LATENCY].counts.total;
    *summary = (struct locust_summary){0};
    python_write_centred(" Summary ", '=', BLOCK_WIDTH, &summary->block);
    add(summary, "Provider", locust_provider_name(plan->provider));
    add(summary, "Model", plan->models.items[0]);
    add_prompt_tokens(summary, plan, &rows[LOCUST_PROMPT_TOKENS]);
    add_lengths(summary, plan);
    add(summary, "Stream", plan->stream ? "True" : "False");
    add(summary, "Temperature", python_real(plan->settings[SETTING_TEMPERATURE].value).text);
    add(summary, "Logprobs", logprobs->given ? locust_figure(logprobs->value).text : NULL);
    add_concurrency(summary, plan);
    add_mean(summary, "Time To First Token", &rows[LOCUST_TIME_TO_FIRST_TOKEN], plan->stream);
    add_mean(summary, "Latency Per Token", &rows[LOCUST_LATENCY_PER_TOKEN], plan->stream);
    add_mean(summary, "Num Tokens", &rows[LOCUST_NUM_TOKENS], true);
    add_mean(summary, "Total Latency", &rows[LOCUST_TOTAL_LATENCY], true);
    add(summary, "Num Requests", locust_figure((double)count).text);
    add(summary, "Qps", python_real(locust_board_rate(board, count)).text);
    add_percentiles(summary, "Time To First Token", &rows[LOCUST_TIME_TO_FIRST_TOKEN]);
    add_percentiles(summary, "Total Latency", &rows[LOCUST_TOTAL_LATENCY]);
    python_write_centred("", '=', BLOCK_WIDTH, &summary->block);
    locust_csv_end_row(&summary->csv_header);
    locust_csv_end_row(&summary->csv_row);
    return !summary->block.failed && !summary->csv_header.failed && !summary->csv_row.failed;
}

void locust_summary_free(struct locust_summary *summary)
{
    buffer_free(&summary->block);
    buffer_free(&summary->csv_header);
    buffer_free(&summary->csv_row);
}

/* An editor may have left a file with only a byte order mark, or without its last line break. */
static const char *opening_for(int fd, off_t size, const struct locust_summary *summary)
{
    char tail[sizeof BYTE_ORDER_MARK] = "";
    off_t tail_size = (off_t)min_i64(size, sizeof tail - 1);
    if (size > 0 && pread(fd, tail, (size_t)tail_size, size - tail_size) != tail_size) {
        return "";
    }
    if (size == 0 || (size == tail_size && strcmp(tail, BYTE_ORDER_MARK) == 0)) {
        return buffer_text(&summary->csv_header);
    }
    return tail[tail_size - 1] == '\n' || tail[tail_size - 1] == '\r' ? "" : "\r\n";
}

static bool append_to(int fd, const struct locust_summary *summary)
{
    (void)flock(fd, LOCK_EX); /* For runs that end together; some file systems have no locks. */
    struct stat status;
    if (fstat(fd, &status) != 0) {
        return false;
    }
    if (output_file_write_all(fd, span_of(opening_for(fd, status.st_size, summary))) &&
        output_file_write_all(fd, buffer_span(&summary->csv_row))) {
        return true;
    }
    int problem = errno;
    bool is_restored = ftruncate(fd, status.st_size) == 0; /* Half a row would read as numbers. */
    (void)is_restored;
    errno = problem;
    return false;
}

bool locust_summary_append(const struct locust_summary *summary, const char *path,
                           struct error *error)
{
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    int problem = fd >= 0 && append_to(fd, summary) ? 0 : errno;
    if (fd >= 0 && close(fd) != 0 && problem == 0) {
        problem = errno;
    }
    return problem == 0 ||
           error_set(error, "cannot write %s: %s; the summary is on standard output", path,
                     strerror(problem));
}
