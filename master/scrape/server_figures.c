#include "master/scrape/server_figures.h"

#include <math.h>

#include "common/base/clock.h"

/* Growth over a longer gap cannot be divided among windows. */
#define LONGEST_DIVIDED_PERIODS 3

struct sums {
    const struct readings *readings;
    int64_t covered_ns;
    double sum[COLUMN_COUNT];
    int64_t count[COLUMN_PREFIX_HITS];
    double min[COLUMN_PREFIX_HITS];
    double max[COLUMN_PREFIX_HITS];
};

static size_t first_from(const struct readings *readings, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = readings->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (readings->items[middle].time_ns < time_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void add_reading(struct sums *sums, const struct reading *reading, bool is_within,
                        double share)
{
    for (size_t i = 0; i < reading->cell_count; i++) {
        struct reading_cell cell = sums->readings->cells[reading->first_cell + i];
        if (column_is_counter(cell.column)) {
            sums->sum[cell.column] += share * cell.value;
        } else if (is_within) {
            bool is_first = sums->count[cell.column]++ == 0;
            sums->sum[cell.column] += cell.value;
            sums->min[cell.column] = fmin(cell.value, is_first ? NAN : sums->min[cell.column]);
            sums->max[cell.column] = fmax(cell.value, is_first ? NAN : sums->max[cell.column]);
        }
    }
}

static void add_up(struct sums *sums, int64_t from_ns, int64_t until_ns, bool is_whole,
                   struct server_figures *figures)
{
    const struct readings *readings = sums->readings;
    bool is_resolved = until_ns - from_ns >= readings->period_ns;
    for (size_t i = is_whole ? 0 : first_from(readings, from_ns); i < readings->count; i++) {
        const struct reading *reading = &readings->items[i];
        int64_t before_ns = i > 0 ? reading[-1].time_ns : reading->time_ns;
        if (!is_whole && before_ns >= until_ns) {
            break;
        }
        int64_t span_ns = reading->time_ns - before_ns;
        int64_t overlap_ns =
            max_i64(min_i64(reading->time_ns, until_ns) - max_i64(before_ns, from_ns), 0);
        bool counts = span_ns > 0 &&
                      (is_whole ||
                       (is_resolved && (overlap_ns == span_ns ||
                                        span_ns / LONGEST_DIVIDED_PERIODS <= readings->period_ns)));
        double share = !counts ? 0 : is_whole ? 1 : (double)overlap_ns / (double)span_ns;
        bool is_within = reading->time_ns >= from_ns && reading->time_ns < until_ns;
        add_reading(sums, reading, is_within, share);
        sums->covered_ns += counts ? overlap_ns : 0;
        figures->readings += is_within;
        if (is_within || (counts && overlap_ns > 0)) {
            figures->servers = fmin(figures->servers, (double)reading->servers);
        }
    }
}

static struct server_level level_of(const struct sums *sums, size_t column)
{
    int64_t count = sums->count[column];
    return count > 0 ? (struct server_level){sums->sum[column] / (double)count, sums->min[column],
                                             sums->max[column]}
                     : (struct server_level){NAN, NAN, NAN};
}

/* Servers make some counters only when they first grow, so one that came later was 0 until then. */
static double growth_of(const struct sums *sums, size_t column)
{
    const struct readings *readings = sums->readings;
    return readings->has[column] && !readings->is_erratic && sums->covered_ns > 0
               ? sums->sum[column]
               : NAN;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static void derive_speculation(const struct sums *sums, struct server_figures *figures)
{
    const bool *has = sums->readings->has;
    double drafts = growth_of(sums, COLUMN_DRAFTS);
    double draft_tokens = growth_of(sums, COLUMN_DRAFT_TOKENS);
    double accepted = growth_of(sums, COLUMN_ACCEPTED_TOKENS);
    /* llama.cpp has these counters also when it does not speculate. */
    bool speculates = drafts > 0 || draft_tokens > 0;
    figures->drafts = speculates ? drafts : NAN;
    figures->draft_tokens = speculates ? draft_tokens : NAN;
    figures->accepted_tokens = speculates ? accepted : NAN;
    figures->acceptance_rate = has[COLUMN_DRAFT_TOKENS]
                                   ? ratio(accepted, draft_tokens)
                                   : level_of(sums, COLUMN_RECENT_ACCEPTANCE_RATE).mean;
    figures->acceptance_length = has[COLUMN_DRAFTS]
                                     ? 1 + ratio(accepted, drafts)
                                     : level_of(sums, COLUMN_RECENT_ACCEPTANCE_LENGTH).mean;
    for (size_t position = 0; position < SERVER_MAX_POSITIONS; position++) {
        size_t column = COLUMN_ACCEPTED_AT + position;
        figures->acceptance_at[position] = ratio(growth_of(sums, column), drafts);
        figures->position_count = has[column] ? position + 1 : figures->position_count;
    }
}

static struct server_named derive_named(const struct sums *sums, size_t number)
{
    const bool *has = sums->readings->has;
    struct server_named named = {
        sums->readings->named.items[number], NAMED_MISSING, {NAN, NAN, NAN}, NAN, NAN};
    /* A summary's quantiles look like a gauge, so this comes first. */
    if (has[COLUMN_NAMED_SUM + number] && has[COLUMN_NAMED_COUNT + number]) {
        named.kind = NAMED_HISTOGRAM;
        named.total = growth_of(sums, COLUMN_NAMED_COUNT + number);
        named.level.mean = ratio(growth_of(sums, COLUMN_NAMED_SUM + number), named.total);
    } else if (has[COLUMN_NAMED_GROWTH + number]) {
        named.kind = NAMED_COUNTER;
        named.total = growth_of(sums, COLUMN_NAMED_GROWTH + number);
        named.per_s = ratio(named.total, ns_to_s(sums->covered_ns));
    } else if (has[COLUMN_NAMED_LEVEL + number]) {
        named.kind = NAMED_GAUGE;
        named.level = level_of(sums, COLUMN_NAMED_LEVEL + number);
    }
    return named;
}

struct server_figures server_figures_between(const struct readings *readings, int64_t from_ns,
                                             int64_t until_ns, bool is_whole)
{
    static const struct readings none;
    struct sums sums = {.readings = readings ? readings : &none};
    struct server_figures figures = {.servers = NAN, .named_count = sums.readings->named.count};
    add_up(&sums, from_ns, until_ns, is_whole, &figures);
    figures.covered_s = ns_to_s(sums.covered_ns);
    figures.queued_requests = level_of(&sums, COLUMN_QUEUED);
    figures.running_requests = level_of(&sums, COLUMN_RUNNING);
    figures.kv_cache_usage = level_of(&sums, COLUMN_KV_CACHE_USAGE);
    figures.slot_usage = level_of(&sums, COLUMN_SLOT_USAGE);
    double hits = growth_of(&sums, COLUMN_PREFIX_HITS);
    figures.prefix_cache_hit_rate =
        ratio(hits, sums.readings->has[COLUMN_PREFIX_QUERIES]
                        ? growth_of(&sums, COLUMN_PREFIX_QUERIES)
                        : hits + growth_of(&sums, COLUMN_PREFIX_MISSES));
    derive_speculation(&sums, &figures);
    for (size_t i = 0; i < figures.named_count; i++) {
        figures.named[i] = derive_named(&sums, i);
    }
    return figures;
}

struct server_figures server_figures_of(const struct result *result, const struct window *window)
{
    return server_figures_between(result->server_readings, window->start_ns,
                                  window->start_ns + window->duration_ns, window_is_whole(window));
}

struct server_figures server_figures_at(const struct result *result, double start_s,
                                        double length_s)
{
    const struct readings *readings = result->server_readings;
    int64_t from_ns = s_to_ns(start_s);
    int64_t length_ns = s_to_ns(length_s);
    if (readings && length_ns < readings->period_ns) {
        from_ns -= from_ns % readings->period_ns;
        length_ns = readings->period_ns;
    }
    return server_figures_between(readings, from_ns, from_ns + length_ns, false);
}
