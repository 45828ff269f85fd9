#include "cli/compat/locust/row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"

static bool count(struct locust_counts *counts, struct locust_bucket added)
{
    size_t at = 0;
    for (size_t end = counts->bucket_count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (counts->buckets[middle].value < added.value) {
            at = middle + 1;
        } else {
            end = middle;
        }
    }
    if (at == counts->bucket_count || counts->buckets[at].value != added.value) {
        if (!array_reserve(&counts->buckets, &counts->capacity, counts->bucket_count + 1,
                           sizeof added)) {
            return false;
        }
        memmove(&counts->buckets[at + 1], &counts->buckets[at],
                (counts->bucket_count++ - at) * sizeof added);
        counts->buckets[at] = (struct locust_bucket){added.value, 0};
    }
    counts->buckets[at].count += added.count;
    counts->total += added.count;
    return true;
}

void locust_row_free(struct locust_row *row)
{
    free(row->counts.buckets);
    for (size_t i = 0; i < COUNT_OF(row->recent); i++) {
        free(row->recent[i].counts.buckets);
    }
    *row = (struct locust_row){0};
}

static bool add_recent(struct locust_row *row, int64_t number, struct locust_bucket added,
                       bool has_failed)
{
    struct locust_second *second = &row->recent[(size_t)number % COUNT_OF(row->recent)];
    if (number < second->number) {
        return true;
    }
    if (number > second->number) {
        second->number = number;
        second->failures = second->counts.total = 0;
        second->counts.bucket_count = 0;
    }
    second->failures += has_failed;
    return count(&second->counts, added);
}

bool locust_row_add(struct locust_row *row, double at_s, double value, double size, bool has_failed)
{
    struct locust_bucket added = {locust_round(value), 1};
    row->min = row->counts.total > 0 ? fmin(row->min, value) : value;
    row->max = fmax(row->max, value);
    row->sum += value;
    row->size_sum += size;
    row->failures += has_failed;
    return count(&row->counts, added) && add_recent(row, llround(floor(at_s)), added, has_failed);
}

double locust_round(double value)
{
    double step = value < 100 ? 1 : value < 1000 ? 10 : value < 10000 ? 100 : 1000;
    return nearbyint(value / step) * step;
}

double locust_row_mean(const struct locust_row *row)
{
    return row->counts.total > 0 ? row->sum / (double)row->counts.total : 0;
}

double locust_row_percentile(const struct locust_row *row, double share)
{
    const struct locust_counts *counts = &row->counts;
    int64_t index = min_i64((int64_t)((double)counts->total * share), counts->total - 1);
    for (size_t i = 0; i < counts->bucket_count; i++) {
        index -= counts->buckets[i].count;
        if (index < 0) {
            return fmax(row->min, fmin(counts->buckets[i].value, row->max));
        }
    }
    return 0;
}

bool locust_row_recent(const struct locust_row *row, int64_t now_s, struct locust_row *recent)
{
    *recent = (struct locust_row){.min = row->min, .max = row->max};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(row->recent); i++) {
        const struct locust_second *second = &row->recent[i];
        if (second->number < now_s - LOCUST_WINDOW_S || second->number >= now_s) {
            continue;
        }
        recent->failures += second->failures;
        for (size_t at = 0; ok && at < second->counts.bucket_count; at++) {
            ok = count(&recent->counts, second->counts.buckets[at]);
        }
    }
    return ok;
}
