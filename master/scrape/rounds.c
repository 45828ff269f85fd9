#include "master/scrape/rounds.h"

#include <math.h>
#include <stdlib.h>

#include "master/scrape/page_lines.h"

/* After so many rounds in which only others answered, the figures go on without a server. */
#define PATIENCE_ROUNDS 3
/* No server restarts this often; these are several behind one address. */
#define ERRATIC_FALLS 3
#define ERRATIC_PAGES 32

struct series {
    size_t column;
    uint64_t key;
    const struct wanted_metric *metric; /* that `value` is of; NULL if not on this page */
    double value;
    double last; /* a counter's latest finite value; NaN if it has none */
};

struct server {
    struct series *series;
    size_t count;
    size_t capacity;
    size_t hint;   /* pages keep their order */
    bool is_known; /* so a counter that appears has begun at 0 */
    bool has_answered;
    int misses;
    int64_t falls;
    uint32_t recent_falls; /* a bit for each page */
};

_Static_assert(ERRATIC_PAGES == 8 * sizeof(uint32_t), "a bit for each page");

struct rounds {
    const struct wanted *wanted;
    struct levels levels;
    struct snapshot pending; /* its counters */
    size_t count;
    struct server servers[];
};

struct rounds *rounds_new(const struct wanted *wanted, size_t servers)
{
    struct rounds *rounds = calloc(1, sizeof *rounds + servers * sizeof *rounds->servers);
    if (rounds) {
        rounds->wanted = wanted;
        rounds->pending = snapshot_empty();
        rounds->count = servers;
    }
    return rounds;
}

void rounds_destroy(struct rounds **rounds)
{
    for (size_t i = 0; *rounds && i < (*rounds)->count; i++) {
        free((*rounds)->servers[i].series);
    }
    free(*rounds);
    *rounds = NULL;
}

static struct series *find_series(struct server *server, const struct identity *identity,
                                  double value, struct error *error)
{
    for (size_t step = 0; step < server->count; step++) {
        size_t at = (server->hint + step) % server->count;
        if (server->series[at].key == identity->key &&
            server->series[at].column == identity->column) {
            server->hint = at + 1;
            return &server->series[at];
        }
    }
    if (server->count == ROUNDS_MAX_SERIES) {
        error_set(error, "its metrics have more than %d label sets", ROUNDS_MAX_SERIES);
        return NULL;
    }
    if (!array_reserve(&server->series, &server->capacity, server->count + 1,
                       sizeof *server->series)) {
        error_out_of_memory(error);
        return NULL;
    }
    server->series[server->count] =
        (struct series){.column = identity->column,
                        .key = identity->key,
                        .last = server->is_known && isfinite(value) ? 0 : NAN};
    return &server->series[server->count++];
}

static bool take_sample(struct server *server, const struct wanted_metric *metric,
                        struct page_line line, struct span type, struct error *error)
{
    struct identity identity = identity_begin(metric, type);
    for (struct span name, value; page_next_label(&line.labels, &name, &value);) {
        identity_add_label(&identity, name, value);
    }
    if (!identity_counts(&identity)) {
        return true;
    }
    struct series *series = find_series(server, &identity, line.value, error);
    if (series && (!series->metric || metric < series->metric)) {
        series->metric = metric;
        series->value = line.value;
    }
    return series != NULL;
}

static bool read_page(const struct wanted *wanted, struct server *server, struct span page,
                      struct error *error)
{
    /* TGI's is empty until its first request. */
    bool is_metrics = page.size == 0;
    struct page_line declared = {.name = span_of("")};
    for (size_t i = 0; i < server->count; i++) {
        server->series[i].metric = NULL;
    }
    for (struct page_line line; page_next_line(&page, &line); is_metrics = true) {
        if (line.type.size > 0) {
            declared = line;
            continue;
        }
        struct span type = span_equals(declared.name, line.name) ? declared.type : span_of("");
        for (size_t i = 0; i < wanted->count; i++) {
            if (span_is(line.name, wanted->items[i].name) &&
                !take_sample(server, &wanted->items[i], line, type, error)) {
                return false;
            }
        }
    }
    return is_metrics || error_set(error, "the reply is not in Prometheus's text format");
}

static bool has_fallen(const struct series *series)
{
    return series->metric && column_is_counter(series->column) && !column_is_sum(series->column) &&
           isfinite(series->value) && series->value < series->last;
}

/* When one counter falls, none of that page's growth counts. So ratios stay true, and the total of
 * another replica is not taken for growth since a restart. */
static void book_page(struct rounds *rounds, struct server *server)
{
    bool fell = false;
    for (size_t i = 0; i < server->count; i++) {
        fell |= has_fallen(&server->series[i]);
    }
    server->falls += fell;
    server->recent_falls = server->recent_falls << 1 | fell;
    rounds->pending.is_erratic |= __builtin_popcount(server->recent_falls) >= ERRATIC_FALLS;
    for (size_t i = 0; i < server->count; i++) {
        struct series *series = &server->series[i];
        double *growth = &rounds->pending.values[series->column];
        if (!series->metric) {
            series->last = fell ? 0 : series->last;
        } else if (!column_is_counter(series->column)) {
            levels_add(&rounds->levels, rounds->wanted, series->column, series->value);
        } else if (isfinite(series->value)) {
            *growth = (isnan(*growth) ? 0 : *growth) +
                      (fell || isnan(series->last) ? 0 : series->value - series->last);
            series->last = series->value;
        }
    }
}

bool rounds_take_page(struct rounds *rounds, size_t number, struct span page, struct error *error)
{
    struct server *server = &rounds->servers[number];
    if (!read_page(rounds->wanted, server, page, error)) {
        return false;
    }
    book_page(rounds, server);
    server->is_known = server->has_answered = true;
    server->misses = 0;
    return true;
}

bool rounds_close(struct rounds *rounds, bool is_last, struct snapshot *snapshot)
{
    int64_t answers = 0;
    for (size_t i = 0; i < rounds->count; i++) {
        answers += rounds->servers[i].has_answered;
    }
    bool awaits_one = false;
    for (size_t i = 0; i < rounds->count; i++) {
        struct server *server = &rounds->servers[i];
        if (answers > 0 && server->is_known && !server->has_answered) {
            server->is_known = ++server->misses <= PATIENCE_ROUNDS && !is_last;
            /* What it counts while it is left out belongs to no snapshot. */
            server->count = server->is_known ? server->count : 0;
            awaits_one |= server->is_known;
        }
        server->has_answered = false;
    }
    bool is_due = answers > 0 && !awaits_one;
    if (is_due) {
        *snapshot = rounds->pending;
        snapshot->servers = answers;
        levels_write(&rounds->levels, rounds->wanted, snapshot);
        rounds->pending = snapshot_empty();
    }
    rounds->levels = (struct levels){0};
    return is_due;
}

int64_t rounds_falls(const struct rounds *rounds, size_t server)
{
    return rounds->servers[server].falls;
}
