#include "master/analysis/batches.h"

void batches_free(struct batches *batches)
{
    for (size_t i = 0; i < BATCHES_MAX; i++) {
        stats_free(&batches->items[i]);
        packed_stats_free(&batches->added[i]);
    }
    batches->doublings = 0;
}

bool batches_reach(struct batches *batches, int64_t intervals)
{
    bool ok = true;
    for (; intervals > BATCHES_MAX * batches_length(batches); batches->doublings++) {
        for (size_t i = 1; i < BATCHES_MAX; i++) {
            ok &= stats_merge(&batches->items[i / 2], &batches->items[i]);
            stats_free(&batches->items[i]);
            ok &= packed_stats_absorb(&batches->added[i / 2], &batches->added[i]);
        }
    }
    return ok;
}

static bool is_unlabelled(const void *catalog, size_t series)
{
    return series < catalog_count(catalog) &&
           (series < SERIES_BUILT_IN_COUNT || catalog_is_custom(catalog, series));
}

bool batches_add(struct batches *batches, const struct catalog *catalog, int64_t offset,
                 const struct stats *stats)
{
    return batches_reach(batches, offset + 1) &&
           packed_stats_add(&batches->added[offset / batches_length(batches)], stats, is_unlabelled,
                            catalog);
}

bool batches_unpack(struct batches *batches)
{
    bool ok = true;
    for (size_t i = 0; i < BATCHES_MAX; i++) {
        ok &= packed_stats_unpack(&batches->added[i], &batches->items[i]);
        packed_stats_free(&batches->added[i]);
    }
    return ok;
}

bool batches_copy(struct batches *into, const struct batches *from)
{
    bool ok = true;
    into->doublings = from->doublings;
    for (size_t i = 0; ok && i < BATCHES_MAX; i++) {
        ok = stats_merge(&into->items[i], &from->items[i]) &&
             packed_stats_unpack(&from->added[i], &into->items[i]);
    }
    return ok;
}
