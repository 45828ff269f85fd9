#include "common/stats/packed_stats.h"

#include <string.h>

/* Pieces pile up to twice their merged size and this much, and are then merged. */
#define LOOSE_BYTES 2048

/* A histogram's two sets of counts follow it. Without a count, the sum is a series' total. */
struct piece_head {
    struct moments moments;
    size_t series;
    uint32_t sizes[2];
};

void packed_stats_free(struct packed_stats *packed)
{
    buffer_free(&packed->pieces);
    *packed = (struct packed_stats){0};
}

static void append_histogram(struct buffer *pieces, size_t series,
                             const struct histogram *histogram)
{
    struct piece_head head = {.moments = *histogram_moments(histogram), .series = series};
    size_t head_at = pieces->size;
    buffer_append(pieces, &head, sizeof head);
    for (int sign = HISTOGRAM_POSITIVE; sign <= HISTOGRAM_NEGATIVE; sign++) {
        size_t before = pieces->size;
        histogram_write_counts(histogram, (enum histogram_sign)sign, pieces);
        head.sizes[sign] = (uint32_t)(pieces->size - before);
    }
    if (!pieces->failed) {
        memcpy(pieces->data + head_at, &head, sizeof head);
    }
}

static void append_series(struct buffer *pieces, const struct stats *stats, size_t series)
{
    const struct histogram *histogram = stats_histogram(stats, series);
    struct piece_head head = {.moments = {.sum = stats_total(stats, series)}, .series = series};
    if (histogram) {
        append_histogram(pieces, series, histogram);
    } else if (head.moments.sum != 0) {
        buffer_append(pieces, &head, sizeof head);
    }
}

static bool unpack_piece(const struct piece_head *head, const char *counts, struct stats *into)
{
    if (head->moments.count == 0) {
        return head->moments.sum == 0 || stats_add(into, head->series, head->moments.sum);
    }
    struct histogram *histogram = stats_open_histogram(into, head->series);
    return histogram &&
           histogram_merge_encoded(histogram, &head->moments, (struct span){counts, head->sizes[0]},
                                   (struct span){counts + head->sizes[0], head->sizes[1]});
}

bool packed_stats_unpack(const struct packed_stats *packed, struct stats *into)
{
    bool ok = !packed->pieces.failed;
    for (size_t at = 0; ok && at < packed->pieces.size;) {
        struct piece_head head;
        memcpy(&head, packed->pieces.data + at, sizeof head);
        ok = unpack_piece(&head, packed->pieces.data + at + sizeof head, into);
        at += sizeof head + head.sizes[0] + head.sizes[1];
    }
    return ok;
}

static void merge_pieces(struct packed_stats *packed)
{
    struct stats all = {0};
    bool ok = packed_stats_unpack(packed, &all);
    packed_stats_free(packed);
    for (size_t series = 0; ok && series < all.capacity; series++) {
        append_series(&packed->pieces, &all, series);
    }
    stats_free(&all);
    packed->pieces.failed |= !ok;
}

static bool tighten(struct packed_stats *packed)
{
    if (packed->merged_size > 0 && packed->pieces.size > 2 * packed->merged_size + LOOSE_BYTES) {
        merge_pieces(packed);
    }
    if (packed->merged_size == 0) {
        packed->merged_size = packed->pieces.size;
    }
    buffer_shrink(&packed->pieces);
    return !packed->pieces.failed;
}

bool packed_stats_add(struct packed_stats *packed, const struct stats *stats,
                      bool (*is_wanted)(const void *context, size_t series), const void *context)
{
    for (size_t series = 0; series < stats->capacity; series++) {
        if (!is_wanted || is_wanted(context, series)) {
            append_series(&packed->pieces, stats, series);
        }
    }
    return tighten(packed);
}

bool packed_stats_add_histogram(struct packed_stats *packed, size_t series,
                                const struct histogram *histogram)
{
    append_histogram(&packed->pieces, series, histogram);
    return tighten(packed);
}

bool packed_stats_absorb(struct packed_stats *into, struct packed_stats *from)
{
    if (into->pieces.size == 0 && !into->pieces.failed) {
        packed_stats_free(into);
        *into = *from;
        *from = (struct packed_stats){0};
    } else {
        buffer_append(&into->pieces, buffer_text(&from->pieces), from->pieces.size);
        into->pieces.failed |= from->pieces.failed;
        packed_stats_free(from);
    }
    return tighten(into);
}
