#include "master/points.h"

#include <math.h>

size_t points_count(const struct result *result)
{
    const struct history *history = result->history;
    int64_t span_ns = history ? result->history_until_ns - history->from * INTERVAL_NS : 0;
    return span_ns > 0 ? (size_t)divide_up(span_ns, history->length * INTERVAL_NS) : 0;
}

struct span_of_point {
    int64_t from;
    int64_t until;
    double length_s;
};

static struct span_of_point span_at(const struct result *result, size_t point)
{
    const struct history *history = result->history;
    int64_t from = history->from + (int64_t)point * history->length;
    int64_t until_ns = min_i64((from + history->length) * INTERVAL_NS, result->history_until_ns);
    return (struct span_of_point){from, divide_up(until_ns, INTERVAL_NS),
                                  ns_to_s(until_ns - from * INTERVAL_NS)};
}

void points_read(const struct result *result, size_t first, size_t count, struct time_point *points)
{
    const struct gauges *gauges = result->whole_run.gauges;
    double users =
        count > 0 ? gauges_change(gauges, SERIES_USERS, 0, span_at(result, first).from) : 0;
    for (size_t i = 0; i < count; i++) {
        struct span_of_point span = span_at(result, first + i);
        struct timeline_row mean = timeline_mean(result->timeline, span.from, span.until);
        double scale = (double)(span.until - span.from) / span.length_s;
        users += gauges_change(gauges, SERIES_USERS, span.from, span.until);
        points[i] = (struct time_point){
            .start_s = span.from,
            .length_s = span.length_s,
            .due_per_s = plan_is_paced(result->plan) ? mean.due * scale : NAN,
            .tasks_per_s = mean.tasks * scale,
            .sent_per_s = mean.sent * scale,
            .ok_per_s = mean.ok * scale,
            .failed_per_s = mean.failed * scale,
            .completed_per_s = mean.completed * scale,
            .input_tokens_per_s = mean.input_tokens * scale,
            .output_tokens_per_s = mean.output_tokens * scale,
            .mean_in_flight = mean.mean_in_flight * scale,
            .peak_in_flight = mean.peak_in_flight,
            .users = plan_has_rate(result->plan) ? NAN : users,
        };
    }
}

bool points_have_histogram(const struct result *result, size_t series)
{
    return result->history && history_keeps(result->catalog, series) &&
           stats_histogram(result->whole_run.stats, series);
}

struct histogram *points_histogram(const struct result *result, size_t series, size_t point)
{
    return history_slice(result->history, series, point);
}

void points_read_custom(const struct result *result, size_t series, size_t first, size_t count,
                        double *values)
{
    const struct gauges *gauges = result->whole_run.gauges;
    bool is_gauge = catalog_key(result->catalog, series)->kind == SERIES_GAUGE;
    bool is_set = !is_gauge;
    double level = count > 0 ? gauges_change(gauges, series, 0, span_at(result, first).from) : 0;
    for (size_t i = 0; i < count; i++) {
        struct span_of_point span = span_at(result, first + i);
        double change = gauges_change(gauges, series, span.from, span.until);
        level += change;
        is_set = is_set || !isnan(gauges_levels(gauges, series, 0, span.until).last);
        values[i] = !is_gauge ? change / span.length_s : is_set ? gauges_tidy(level) : NAN;
    }
}
