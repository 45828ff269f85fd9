#ifndef STUDY_FILES_H
#define STUDY_FILES_H

#include "master/capacity/study.h"

/* The files of a sweep or a search. Its owner zeroes it and sets the first member. */
struct study_files {
    const struct master_config *config;
    struct buffer next_record; /* has failed if memory ran out */
    struct text_list records;  /* that were written whole */
    bool has_failed;           /* and has said why */
};

void study_files_free(struct study_files *files);

/* Where the next run is recorded: "x-3.cbor" for "x.cbor". NULL without --record. It stays theirs.
 */
char *study_files_next_record(struct study_files *files, const struct study *study);

/* Lists that one for the upload. */
void study_files_keep_record(struct study_files *files);

/* Replaces each plain file, so that the runs so far survive a crash. Failures only warn. */
void study_files_save(struct study_files *files, const struct study *study);

/* At the end: writes all outputs, prints the summary and uploads the files. */
void study_files_publish(struct study_files *files, const struct study *study);

#endif
