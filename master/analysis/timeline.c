#include "master/analysis/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/util.h"
#include "common/stats/series.h"

void timeline_free(struct timeline *timeline)
{
    timeline_settle(timeline, (int64_t)timeline->capacity);
    free(timeline->rows);
    *timeline = (struct timeline){0};
}

static bool add_levels(struct timeline_row *row, const int32_t *levels, bool is_settled)
{
    int32_t *sums = is_settled ? NULL : interval_open_levels(&row->levels);
    int64_t total = 0;
    for (size_t tick = 0; tick < INTERVAL_TICKS; tick++) {
        total += levels[tick];
        if (sums) {
            sums[tick] = (int32_t)min_i64((int64_t)sums[tick] + levels[tick], INT32_MAX);
            row->peak_in_flight = max_i64(row->peak_in_flight, sums[tick]);
        }
    }
    row->mean_in_flight += (double)total / INTERVAL_TICKS;
    return is_settled || sums;
}

struct timeline_row *timeline_open(struct timeline *timeline, int64_t number)
{
    bool fits = array_reserve(&timeline->rows, &timeline->capacity, (size_t)number + 1,
                              sizeof *timeline->rows);
    return fits ? &timeline->rows[number] : NULL;
}

void timeline_row_add(struct timeline_row *row, size_t series, double amount)
{
    row->tasks += series == SERIES_SENT || series == SERIES_SCRIPT_TASKS ? amount
                  : series == SERIES_LATER_TURNS                         ? -amount
                                                                         : 0;
    row->sent += series == SERIES_SENT ? amount : 0;
    row->ok += series == SERIES_OK ? amount : 0;
    row->failed += series == SERIES_FAILED ? amount : 0;
    row->input_tokens += series == SERIES_INPUT_TOTAL ? amount : 0;
    row->completed += series == SERIES_COMPLETED ? amount : 0;
    row->lacking_inputs += series == SERIES_INPUTS_LACKING ? amount : 0;
    row->output_events += series == SERIES_OUTPUT_EVENTS ? amount : 0;
    row->output_tokens += series == SERIES_OUTPUT_TOTAL ? amount : 0;
}

bool timeline_add(struct timeline *timeline, const struct interval *interval)
{
    struct timeline_row *row = timeline_open(timeline, interval->number);
    if (!row) {
        return false;
    }
    for (size_t series = 0; series < SERIES_BUILT_IN_COUNT; series++) {
        double amount = stats_total(&interval->stats, series);
        if (amount != 0) {
            timeline_row_add(row, series, amount);
        }
    }
    const struct histogram *latencies = stats_histogram(&interval->stats, SERIES_E2E_MS);
    if (latencies) {
        moments_merge(&row->latency_ms, histogram_moments(latencies));
    }
    row->peak_in_flight = max_i64(row->peak_in_flight, interval->peak_in_flight);
    return !interval->levels ||
           add_levels(row, interval->levels, interval->number < timeline->levels_from);
}

static int64_t end_of_data(const struct timeline *timeline, int64_t until)
{
    return min_i64(until, (int64_t)timeline->capacity);
}

void timeline_settle(struct timeline *timeline, int64_t until)
{
    for (int64_t i = timeline->levels_from; i < end_of_data(timeline, until); i++) {
        free(timeline->rows[i].levels);
        timeline->rows[i].levels = NULL;
    }
    timeline->levels_from = max_i64(timeline->levels_from, until);
}

struct timeline_row timeline_mean(const struct timeline *timeline, int64_t from, int64_t until)
{
    struct timeline_row mean = {0};
    double count = (double)(until - from);
    for (int64_t i = from; i < end_of_data(timeline, until); i++) {
        const struct timeline_row *row = &timeline->rows[i];
        mean.mean_in_flight += row->mean_in_flight / count;
        mean.due += row->due / count;
        mean.tasks += row->tasks / count;
        mean.sent += row->sent / count;
        mean.ok += row->ok / count;
        mean.failed += row->failed / count;
        mean.input_tokens += row->input_tokens / count;
        mean.completed += row->completed / count;
        mean.lacking_inputs += row->lacking_inputs / count;
        mean.output_events += row->output_events / count;
        mean.output_tokens += row->output_tokens / count;
        moments_merge(&mean.latency_ms, &row->latency_ms);
        mean.peak_in_flight = max_i64(mean.peak_in_flight, row->peak_in_flight);
    }
    return mean;
}

double timeline_peak_output_tokens(const struct timeline *timeline, int64_t from, int64_t until)
{
    double peak = 0;
    for (int64_t i = from; i < end_of_data(timeline, until); i++) {
        peak = fmax(peak, timeline->rows[i].output_tokens);
    }
    return peak;
}
