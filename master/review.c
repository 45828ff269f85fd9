#include "master/review.h"

#include <signal.h>

#include "common/base/console.h"
#include "master/record/stored_file.h"
#include "master/report/output_file.h"
#include "master/report/publish.h"
#include "master/report/request_line.h"
#include "master/report/spool.h"
#include "master/terminal/terminal.h"

#define PIECE_BYTES (1024 * 1024)

struct request_list {
    struct spool *spool;
    struct buffer lines;
};

static void hand_over(struct request_list *list)
{
    spool_wait(list->spool);
    if (list->lines.failed) {
        spool_fail(list->spool, "out of memory");
    }
    spool_add(list->spool, buffer_span(&list->lines));
    buffer_clear(&list->lines);
}

static void list_request(void *context, struct span worker, const struct request_entry *entry)
{
    struct request_list *list = context;
    request_line_write(worker, entry, &list->lines);
    if (list->lines.size >= PIECE_BYTES) {
        hand_over(list);
    }
}

static bool write_requests(const struct record *record, const char *path)
{
    struct error error;
    struct request_list list = {.spool = spool_open(path, SPOOL_ATOMIC, &error)};
    if (list.spool && !record_visit_requests(record, list_request, &list)) {
        spool_fail(list.spool, "the record's requests are malformed");
    }
    if (list.spool) {
        hand_over(&list);
    }
    bool written = list.spool && spool_close(&list.spool, &error);
    if (!written) {
        console_error("%s", error.message);
    }
    buffer_free(&list.lines);
    return written;
}

static struct record *read_record(const struct review_config *config, bool is_browsed,
                                  struct stored_file *file, struct error *error)
{
    struct record_query query = config->query;
    query.keeps_history = is_browsed || publish_needs_history(&config->outputs);
    if (!publish_check(&config->outputs, NULL, error) ||
        !publish_check_spares(&config->outputs, config->record_path, error) ||
        !stored_file_open(config->record_path, file, error)) {
        return NULL;
    }
    struct record *record = record_read(file->bytes, query, error);
    if (record && config->outputs.requests && !record_lists_requests(record)) {
        error_set(
            error,
            "the record has no entries for --requests; a run keeps them with --record-requests");
        record_destroy(&record);
    }
    if (!record) {
        error_set(error, "%s: %s", config->record_path, error->message);
    }
    return record;
}

enum exit_code review_run(const struct review_config *config)
{
    const struct output_config *outputs = &config->outputs;
    bool is_browsed = !config->is_headless && !publish_has_outputs(outputs) && terminal_is_usable();
    bool is_piped = strcmp(config->record_path, "-") == 0;
    struct error error;
    struct stored_file file = {0};
    /* Else a size limit or a closed pipe would end the program, and the other outputs with it. */
    bool ok = (signal(SIGXFSZ, SIG_IGN) != SIG_ERR && signal(SIGPIPE, SIG_IGN) != SIG_ERR) ||
              error_from_errno(&error, "cannot ignore signals");
    struct record *record = ok ? read_record(config, is_browsed, &file, &error) : NULL;
    if (!record) {
        console_error("%s", error.message);
        stored_file_close(&file);
        return EXIT_CODE_USAGE;
    }
    const struct result *result = record_result(record);
    ok = !outputs->requests || write_requests(record, outputs->requests);
    /* An earlier list must not be uploaded in place of one that failed. */
    struct output_config written = *outputs;
    written.requests = ok || output_file_is_stream(outputs->requests) ? outputs->requests : NULL;
    ok &= publish_result(result, record_settings(record), &written,
                         is_piped ? NULL : config->record_path);
    /* The run's own thresholds had their say when it ended. */
    bool is_judged = config->query.goals.thresholds.count > 0 || result_is_incomplete(result);
    enum exit_code code = is_judged ? result_judgement(result) : EXIT_CODE_DONE;
    if (is_judged) {
        publish_explain_judgement(result);
    }
    if (is_browsed) {
        terminal_browse(result);
    }
    record_destroy(&record);
    stored_file_close(&file);
    return ok ? code : EXIT_CODE_INCOMPLETE;
}
