#include "master/journal.h"

#include "common/base/console.h"
#include "master/report/output_file.h"
#include "master/report/request_line.h"

/* Longer batches make a smaller record, and lose more in a crash. */
#define BATCH_S 2

struct journal journal_start(const struct master_config *config, json_t *settings)
{
    return (struct journal){
        .record = {.path = config->record_path, .style = SPOOL_DURABLE},
        .requests = {.path = config->outputs.requests, .style = SPOOL_ATOMIC},
        .writer = {.settings = settings, .lists_requests = config->records_requests},
    };
}

static bool is_wanted(const struct journal_file *file)
{
    return file->path && !file->has_failed;
}

static void hand_over(struct journal_file *file, struct buffer *bytes)
{
    if (!file->spool) {
        file->spool = spool_open(file->path, file->style, &file->failure);
    }
    if (file->spool && bytes->failed) {
        spool_fail(file->spool, "out of memory");
    } else if (file->spool) {
        spool_add(file->spool, buffer_span(bytes));
    }
    buffer_clear(bytes);
    file->has_failed = !file->spool || !spool_is_well(file->spool, &file->failure);
    if (file->has_failed) {
        console_note("Warning: %s. The run goes on without it.", file->failure.message);
    }
}

void journal_add_report(struct journal *journal, const char *worker, const struct report *report)
{
    if (is_wanted(&journal->record)) {
        record_writer_add(&journal->writer, worker, report);
    }
    if (is_wanted(&journal->requests)) {
        struct span packed = buffer_span(&report->requests);
        for (struct request_entry entry; request_entry_unpack(&packed, &entry);) {
            request_line_write(span_of(worker), &entry, &journal->scratch);
        }
        hand_over(&journal->requests, &journal->scratch);
    }
}

static void add_batch(struct journal *journal, const struct result *result)
{
    if (is_wanted(&journal->record)) {
        bool is_whole = record_writer_batch(&journal->writer, result, &journal->scratch);
        journal->scratch.failed = !is_whole;
        hand_over(&journal->record, &journal->scratch);
    }
}

void journal_add_progress(struct journal *journal, const struct progress *progress)
{
    if (progress->elapsed_s % BATCH_S == 1) {
        add_batch(journal, progress->result);
    }
}

static bool close_file(struct journal_file *file)
{
    if (file->spool) {
        file->has_failed = !spool_close(&file->spool, &file->failure);
    }
    if (file->has_failed) {
        console_error("%s", file->failure.message);
    }
    return !file->has_failed;
}

bool journal_close(struct journal *journal, const struct result *result)
{
    if (result) {
        add_batch(journal, result);
    }
    if (result && is_wanted(&journal->requests)) {
        hand_over(&journal->requests, &journal->scratch); /* A list of none is a file too. */
    }
    bool has_record = close_file(&journal->record);
    bool has_requests = close_file(&journal->requests);
    record_writer_free(&journal->writer);
    buffer_free(&journal->scratch);
    return has_record && has_requests;
}

char *journal_written_path(const struct journal_file *file)
{
    return file->has_failed && !output_file_is_stream(file->path) ? NULL : file->path;
}
