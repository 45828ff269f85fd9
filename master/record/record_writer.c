#include "master/record/record_writer.h"

#include <zlib.h>

#include "master/record/entries.h"
#include "master/record/put.h"
#include "master/record/schema.h"
#include "master/record/server_items.h"
#include "master/record/values.h"

/* The list of a larger cluster comes less often, or it would be most of the record. */
#define WORKERS_PER_BATCH 10

void record_writer_free(struct record_writer *writer)
{
    interval_list_free(&writer->intervals);
    buffer_free(&writer->requests);
    buffer_free(&writer->events);
}

static void begin_item(const char *kind, struct buffer *out)
{
    put_list(out, 2);
    put_text(out, span_of(kind));
}

/* Unlike stats_merge it keeps a total of zero, which tells that a gauge was set. */
static bool merge_interval(struct interval_list *into, const struct interval *from)
{
    struct interval *kept = interval_list_open(into, from->number);
    bool ok = kept && stats_merge(&kept->stats, &from->stats);
    for (size_t series = 0; ok && series < from->stats.capacity; series++) {
        ok = !from->stats.cells[series].has_total || stats_add(&kept->stats, series, 0);
    }
    return ok;
}

void record_writer_add(struct record_writer *writer, const char *worker,
                       const struct report *report)
{
    for (size_t i = 0; i < report->intervals.count; i++) {
        writer->failed |= !merge_interval(&writer->intervals, &report->intervals.items[i]);
    }
    if (writer->lists_requests && report->requests.size > 0) {
        begin_item(RECORD_REQUESTS, &writer->requests);
        record_entries_put(worker, buffer_span(&report->requests), &writer->requests);
    }
}

static void put_header(struct record_writer *writer, struct record_contents *contents,
                       struct buffer *out)
{
    writer->failed |=
        writer->lists_requests && !record_entries_name_fields(&contents->request_fields);
    put_tag(out, RECORD_TAG);
    begin_item(RECORD_HEADER, out);
    record_fields_put(record_header_fields, contents, out);
    text_list_free(&contents->request_fields);
}

/* Slots can be due in an interval of which no worker reports anything. */
static void open_due_intervals(struct record_writer *writer, const struct result *result)
{
    const struct timeline *timeline = result->timeline;
    int64_t complete = interval_of(result->whole_run.duration_ns);
    int64_t until = (int64_t)timeline->capacity;
    until = result->ending == ENDED_NOT_YET ? min_i64(complete, until) : until;
    for (; writer->rows_from < until; writer->rows_from++) {
        writer->failed |= timeline->rows[writer->rows_from].due > 0 &&
                          !interval_list_open(&writer->intervals, writer->rows_from);
    }
}

static void put_intervals(struct record_writer *writer, const struct result *result,
                          struct buffer *out)
{
    open_due_intervals(writer, result);
    for (size_t i = 0; i < writer->intervals.count; i++) {
        const struct interval *interval = &writer->intervals.items[i];
        struct timeline_row row =
            timeline_mean(result->timeline, interval->number, interval->number + 1);
        begin_item(RECORD_INTERVAL, out);
        put_list(out, 5);
        put_integer(out, interval->number);
        put_number(out, row.due);
        put_number(out, row.mean_in_flight);
        put_integer(out, row.peak_in_flight);
        record_values_put(&interval->stats, out);
    }
    interval_list_drop(&writer->intervals, writer->intervals.count);
}

static void put_events_if_new(struct record_writer *writer, const struct record_contents *contents,
                              struct buffer *out)
{
    struct buffer events = {0};
    begin_item(RECORD_EVENTS, &events);
    record_fields_put(record_events_fields, contents, &events);
    if (!span_equals(buffer_span(&events), buffer_span(&writer->events))) {
        buffer_append(out, buffer_text(&events), events.size);
    }
    writer->failed |= events.failed;
    buffer_free(&writer->events);
    writer->events = events;
}

static void put_window(const char *name, size_t number, const struct stats *stats,
                       struct buffer *out)
{
    begin_item(RECORD_WINDOW, out);
    put_list(out, 3);
    put_text(out, span_of(name));
    put_integer(out, (int64_t)number);
    record_values_put(stats, out);
}

/* The intervals hold the same, but sums in another order differ in their last digits. */
static void put_windows(const struct result *result, struct buffer *out)
{
    put_window(RECORD_WHOLE_RUN, 0, result->whole_run.stats, out);
    if (result->steady_state.stats) {
        put_window(RECORD_STEADY_STATE, 0, result->steady_state.stats, out);
    }
    const struct batches *batches = result->steady_state.batches;
    for (size_t i = 0; batches && i < BATCHES_MAX; i++) {
        put_window(RECORD_BATCH, i, &batches->items[i], out);
    }
    for (size_t i = 0; i < result->stage_count; i++) {
        put_window(RECORD_STAGE, i, result->stages[i].window.stats, out);
    }
}

/* A Prometheus's interval is known only at the end. */
static void put_server_readings(struct record_writer *writer, const struct result *result,
                                struct buffer *out)
{
    const struct readings *readings = result->server_readings;
    if (readings && (writer->batches == 0 || result->ending != ENDED_NOT_YET)) {
        begin_item(RECORD_SERVER_METRICS, out);
        record_server_metrics_put(readings, out);
    }
    while (readings && writer->server_reading_count < readings->count) {
        begin_item(RECORD_SERVER_READING, out);
        record_server_reading_put(readings, writer->server_reading_count++, out);
    }
}

bool record_writer_batch(struct record_writer *writer, const struct result *result,
                         struct buffer *out)
{
    struct record_contents contents = {
        .format = RECORD_FORMAT,
        .settings = writer->settings,
        .is_scripted = result->plan->script != NULL,
        .plan = *result->plan,
        .goals = result->goals,
        .workload = result->workload ? *result->workload : (struct workload_facts){0},
        .result = *result,
    };
    bool is_last = result->ending != ENDED_NOT_YET;
    size_t start = out->size;
    if (writer->batches == 0) {
        put_header(writer, &contents, out);
    }
    for (; writer->series_count < catalog_count(result->catalog); writer->series_count++) {
        begin_item(RECORD_SERIES, out);
        record_series_put(catalog_key(result->catalog, writer->series_count), writer->series_count,
                          out);
    }
    put_intervals(writer, result, out);
    put_server_readings(writer, result, out);
    buffer_append(out, buffer_text(&writer->requests), writer->requests.size);
    writer->failed |= writer->requests.failed;
    buffer_clear(&writer->requests);
    put_events_if_new(writer, &contents, out);
    if (is_last || writer->batches % (1 + (int64_t)result->worker_count / WORKERS_PER_BATCH) == 0) {
        begin_item(RECORD_WORKERS, out);
        record_fields_put(record_workers_fields, &contents, out);
    }
    if (is_last) {
        put_windows(result, out);
    }
    begin_item(RECORD_STATE, out);
    record_fields_put(record_state_fields, &contents, out);
    uLong check = crc32_z(0, (const Bytef *)buffer_text(out) + start, out->size - start);
    begin_item(RECORD_CHECK, out);
    put_integer(out, (int64_t)check);
    writer->batches++;
    return !writer->failed && !out->failed;
}
