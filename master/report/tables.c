#include "master/report/tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "master/report/answers.h"
#include "master/report/totals.h"
#include "master/report/wording.h"

void tables_write_label(const char *label, struct buffer *out)
{
    int characters = 0;
    for (const char *at = label; *at; at++) {
        characters += (*at & 0xC0) != 0x80;
    }
    bool is_long = characters > LABEL_WIDTH;
    buffer_printf(out, "%s%s%*s", label, is_long ? "\n" : "",
                  LABEL_WIDTH - (is_long ? 0 : characters), "");
}

void tables_write_rest(size_t count, size_t shown, struct buffer *out)
{
    if (count > shown) {
        buffer_printf(out, "  and %zu more, which --json lists\n", count - shown);
    }
}

/* Returns whether it marked a percentile. */
static bool write_metric(const struct histogram *histogram, const char *label, bool is_whole,
                         struct buffer *out)
{
    static const double percents[] = {50, 90, 95, 99, 100};
    const struct moments *moments = histogram_moments(histogram);
    bool has_mark = false;
    tables_write_label(label, out);
    buffer_printf(out, "%7s %7s", wording_count(moments->count).text,
                  wording_figure(moments_mean(moments)).text);
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        double value =
            percents[i] < 100 ? histogram_percentile(histogram, percents[i]) : moments->max;
        bool is_marked =
            percents[i] < 100 && confidence_has_few_samples(moments->count, percents[i]);
        struct figure figure = wording_figure(value);
        if (is_whole) {
            snprintf(figure.text, sizeof figure.text, "%.0f", value);
        }
        int padding = 7 - is_marked - (int)strlen(figure.text);
        buffer_printf(out, " %*s%s%s", padding > 0 ? padding : 0, "",
                      is_marked ? ANSWERS_FEW_MARK : "", figure.text);
        has_mark |= is_marked;
    }
    buffer_append_text(out, "\n");
    return has_mark;
}

static bool has_any(const struct stats *stats, size_t series)
{
    const struct histogram *histogram = stats_histogram(stats, series);
    return histogram && histogram_moments(histogram)->max > 0;
}

static bool is_worth_a_row(const struct stats *stats, size_t series)
{
    switch (series) {
    case SERIES_FIRST_ANSWER_MS:
        return has_any(stats, series) && has_any(stats, SERIES_REASONING_TOKENS);
    case SERIES_REASONING_TOKENS:
    case SERIES_CACHED_TOKENS:
        return has_any(stats, series);
    case SERIES_LATENCY_PER_TOKEN_MS:
        return has_any(stats, series) && !stats_histogram(stats, SERIES_TPOT_MS);
    default:
        return stats_histogram(stats, series) != NULL;
    }
}

void tables_write_percentiles(const struct result *result, struct buffer *out)
{
    static const struct {
        size_t series;
        const char *label;
        bool is_whole;
    } rows[] = {
        {SERIES_TTFT_MS, "First token, TTFT (ms)", false},
        {SERIES_FIRST_ANSWER_MS, "First answer token (ms)", false},
        {SERIES_ITL_MS, "Token gap, ITL (ms)", false},
        {SERIES_TPOT_MS, "Per token, TPOT (ms)", false},
        {SERIES_E2E_MS, "End to end (ms)", false},
        {SERIES_LATENCY_PER_TOKEN_MS, "  per output token (ms)", false},
        {SERIES_TTFT_FROM_DUE_MS, "TTFT from due (ms)", false},
        {SERIES_E2E_FROM_DUE_MS, "End to end from due (ms)", false},
        {SERIES_USER_TOKENS_PER_S, "Tokens/s per user", false},
        {SERIES_INPUT_TOKENS, "Input tokens", true},
        {SERIES_CACHED_TOKENS, "  cached", true},
        {SERIES_OUTPUT_TOKENS, "Output tokens", true},
        {SERIES_REASONING_TOKENS, "  reasoning", true},
        {SERIES_RESPONSE_BYTES, "Response size (bytes)", true},
        {SERIES_TASK_MS, "Whole task (ms)", false},
        {SERIES_SEND_LAG_MS, "Send lag (ms)", false},
        {SERIES_READ_LAG_MS, "Read lag (ms)", false},
    };
    const struct stats *steady = result->steady_state.stats;
    const struct stats *stats = steady ? steady : result->whole_run.stats;
    if (stats_count(stats, SERIES_OK) + stats_count(stats, SERIES_SCRIPT_TASKS) == 0) {
        buffer_printf(out, "\nNo request%s succeeded, so there are no latencies.\n",
                      steady ? " sent in steady state" : "");
        return;
    }
    buffer_printf(out, "\n%-*s%7s %7s %7s %7s %7s %7s %7s\n", LABEL_WIDTH,
                  result_window_title(result, result_main_window(result)), "count", "mean", "p50",
                  "p90", "p95", "p99", "max");
    bool has_mark = false;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        bool is_estimated = rows[i].series == SERIES_REASONING_TOKENS &&
                            stats_total(stats, SERIES_REASONING_ESTIMATED) > 0;
        if (is_worth_a_row(stats, rows[i].series)) {
            has_mark |= write_metric(stats_histogram(stats, rows[i].series),
                                     is_estimated ? "  reasoning (estimated)" : rows[i].label,
                                     rows[i].is_whole, out);
        }
    }
    for (size_t series = 0; series < catalog_count(result->catalog); series++) {
        if (catalog_is_custom(result->catalog, series) && stats_histogram(stats, series)) {
            has_mark |= write_metric(stats_histogram(stats, series),
                                     catalog_key(result->catalog, series)->name.data, false, out);
        }
    }
    buffer_append_text(out, has_mark ? ANSWERS_FEW_MARK " " ANSWERS_FEW_NOTE "\n" : "");
}

/* Whole numbers without decimals, and large ones within their column. */
static void write_amount(double value, struct buffer *out)
{
    if (value == floor(value) && fabs(value) < 1e10) {
        buffer_printf(out, " %10.0f", value);
    } else {
        buffer_printf(out, " %10s", wording_figure(value).text);
    }
}

static void write_custom_kind(const struct result *result, enum series_kind kind,
                              struct buffer *out)
{
    const struct window *window = result_main_window(result);
    bool is_first = true;
    for (size_t series = 0; series < catalog_count(result->catalog); series++) {
        const struct series_key *key = catalog_key(result->catalog, series);
        if (key->kind != kind || !catalog_is_custom(result->catalog, series)) {
            continue;
        }
        if (is_first && kind == SERIES_GAUGE) {
            buffer_printf(out, "\nGauges, %-16s %10s %10s %10s %10s\n",
                          result_main_window_name(result), "last", "mean", "min", "max");
        } else if (is_first) {
            buffer_printf(out, "\nCounters, %-14s %10s %10s\n", result_main_window_name(result),
                          "total", "per s");
        }
        is_first = false;
        struct gauge_levels levels = window_gauge(window, series);
        double gauge[] = {levels.last, levels.mean, levels.min, levels.max};
        double counter[] = {stats_total(window->stats, series), window_per_s(window, series)};
        tables_write_label(key->name.data, out);
        for (size_t i = 0; i < (kind == SERIES_GAUGE ? COUNT_OF(gauge) : COUNT_OF(counter)); i++) {
            write_amount((kind == SERIES_GAUGE ? gauge : counter)[i], out);
        }
        buffer_append_text(out, "\n");
    }
}

void tables_write_custom(const struct result *result, struct buffer *out)
{
    write_custom_kind(result, SERIES_COUNTER, out);
    write_custom_kind(result, SERIES_GAUGE, out);
}

static void write_total(const struct total *total, struct buffer *out)
{
    if (total->is_count) {
        buffer_printf(out, " %14.0f", total->value);
    } else {
        buffer_printf(out, " %14s", wording_figure(total->value).text);
    }
}

static void write_schedule(const struct result *result, struct buffer *out)
{
    const struct schedule_result *schedule = &result->schedule;
    if (schedule->is_one_instant && schedule->due > 1) {
        buffer_printf(out, "Schedule: %" PRId64 " due at once, %" PRId64 " missed\n", schedule->due,
                      result->missed);
    } else if (plan_is_paced(result->plan) && schedule->due > 1) {
        buffer_printf(out, "Schedule: %" PRId64 " due, %s/s asked, %s/s sent, %" PRId64 " missed\n",
                      schedule->due, wording_figure(schedule->target_per_s).text,
                      wording_figure(schedule->achieved_per_s).text, result->missed);
    }
}

void tables_write_totals(const struct result *result, struct buffer *out)
{
    bool has_steady = result->steady_state.stats != NULL;
    struct totals leading = totals_list(result, result_main_window(result));
    struct totals whole = totals_list(result, &result->whole_run);
    buffer_printf(out, "\n%-*s%*s %14s\n", LABEL_WIDTH, "Throughput", has_steady ? 15 : 0,
                  has_steady ? result_main_window_name(result) : "", "whole run");
    for (size_t i = 0; i < TOTALS_COUNT; i++) {
        if (whole.rows[i].is_shown) {
            buffer_printf(out, "%-*s", LABEL_WIDTH, whole.rows[i].label);
            if (has_steady) {
                write_total(&leading.rows[i], out);
            }
            write_total(&whole.rows[i], out);
            buffer_append_text(out, "\n");
        }
    }
    write_schedule(result, out);
}
