#include "master/analysis/history.h"

#include <stdlib.h>

#include "common/stats/packed_stats.h"

struct history_column {
    size_t series;
    struct packed_stats *cells; /* each holds only series 0 */
    size_t capacity;
    struct histogram *open; /* more of the newest slice, where nearly all samples go */
    size_t open_slice;
};

struct history history_for(int64_t from, int64_t until)
{
    struct history history = {.from = from, .length = 1};
    while (until - from > history.length * HISTORY_MAX_SLICES) {
        history.length *= 2;
    }
    return history;
}

void history_free(struct history *history)
{
    for (size_t at = 0; at < history->count; at++) {
        struct history_column *column = &history->columns[at];
        for (size_t i = 0; i < column->capacity; i++) {
            packed_stats_free(&column->cells[i]);
        }
        free(column->cells);
        histogram_destroy(&column->open);
    }
    free(history->columns);
    *history = (struct history){0};
}

bool history_keeps(const struct catalog *catalog, size_t series)
{
    return series <= SERIES_E2E_FROM_DUE_MS || series == SERIES_TASK_MS ||
           series == SERIES_SEND_LAG_MS || series == SERIES_READ_LAG_MS ||
           (catalog_is_custom(catalog, series) &&
            catalog_key(catalog, series)->kind == SERIES_HISTOGRAM);
}

static bool add_piece(struct history_column *column, size_t slice,
                      const struct histogram *histogram)
{
    return array_reserve(&column->cells, &column->capacity, slice + 1, sizeof *column->cells) &&
           packed_stats_add_histogram(&column->cells[slice], 0, histogram);
}

static bool close_slice(struct history_column *column)
{
    bool ok = !column->open || add_piece(column, column->open_slice, column->open);
    histogram_destroy(&column->open);
    return ok;
}

static bool halve(struct history_column *column)
{
    bool ok = true;
    column->open_slice /= 2;
    for (size_t i = 1; i < column->capacity; i++) {
        ok &= packed_stats_absorb(&column->cells[i / 2], &column->cells[i]);
    }
    return ok;
}

bool history_reach(struct history *history, int64_t until)
{
    bool ok = true;
    for (; until - history->from > history->length * HISTORY_MAX_SLICES; history->length *= 2) {
        for (size_t i = 0; i < history->count; i++) {
            ok &= halve(&history->columns[i]);
        }
    }
    return ok;
}

static struct history_column *find_column(const struct history *history, size_t series)
{
    for (size_t i = 0; i < history->count; i++) {
        if (history->columns[i].series == series) {
            return &history->columns[i];
        }
    }
    return NULL;
}

/* With that slice open, unless a later one is. */
static struct history_column *column_for(struct history *history, size_t series, size_t slice)
{
    struct history_column *column = find_column(history, series);
    if (!column &&
        array_reserve(&history->columns, &history->capacity, history->count + 1, sizeof *column)) {
        column = &history->columns[history->count++];
        column->series = series;
    }
    if (column && (!column->open || slice > column->open_slice)) {
        column->open = close_slice(column) ? histogram_new() : NULL;
        column->open_slice = slice;
    }
    return column && column->open ? column : NULL;
}

static size_t slice_of(const struct history *history, int64_t interval)
{
    return (size_t)((interval - history->from) / history->length);
}

bool history_add(struct history *history, const struct catalog *catalog,
                 const struct interval *interval)
{
    bool ok = history_reach(history, interval->number + 1);
    size_t slice = slice_of(history, interval->number);
    for (size_t series = 0; ok && series < interval->stats.capacity; series++) {
        const struct histogram *samples = stats_histogram(&interval->stats, series);
        if (samples && history_keeps(catalog, series)) {
            struct history_column *column = column_for(history, series, slice);
            ok = column && (slice == column->open_slice ? histogram_merge(column->open, samples)
                                                        : add_piece(column, slice, samples));
        }
    }
    return ok;
}

struct histogram *history_slice(const struct history *history, size_t series, size_t slice)
{
    const struct history_column *column = find_column(history, series);
    struct stats unpacked = {0};
    struct histogram *all = stats_open_histogram(&unpacked, 0);
    bool has_cell = column && slice < column->capacity;
    bool is_open = column && column->open && slice == column->open_slice;
    bool ok = all && (!has_cell || packed_stats_unpack(&column->cells[slice], &unpacked)) &&
              (!is_open || histogram_merge(all, column->open));
    if (ok) {
        unpacked.cells[0].histogram = NULL;
    }
    stats_free(&unpacked);
    return ok ? all : NULL;
}
