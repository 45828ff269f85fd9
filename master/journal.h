#ifndef JOURNAL_H
#define JOURNAL_H

#include "master/progress.h"
#include "master/record/record_writer.h"
#include "master/report/spool.h"

/* The files that are written while a run lasts: its record, and the list of its requests. Neither
 * is touched before the run has started, and one that fails does not stop it. */

struct journal_file {
    char *path; /* NULL for none */
    enum spool_style style;
    struct spool *spool;
    bool has_failed;
    struct error failure;
};

struct journal {
    struct journal_file record;
    struct journal_file requests;
    struct record_writer writer;
    struct buffer scratch;
};

/* Borrows both. */
struct journal journal_start(const struct master_config *config, json_t *settings);

void journal_add_report(struct journal *journal, const char *worker, const struct report *report);

/* With a record, the progress must hold the result so far. */
void journal_add_progress(struct journal *journal, const struct progress *progress);

/* Finishes the files, and frees the journal. `result` is NULL if there is none. False, after saying
 * why, if a file is incomplete. */
bool journal_close(struct journal *journal, const struct result *result);

/* After that: its path, or NULL if it failed, so that an earlier run's file may lie there. */
char *journal_written_path(const struct journal_file *file);

#endif
