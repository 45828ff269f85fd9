#ifndef SPOOL_H
#define SPOOL_H

#include "common/base/error.h"
#include "common/base/span.h"

/* A file that grows while a run lasts. A thread writes it, so a slow disk or reader holds up
 * nobody. The path "-" is standard output. After a failure it takes no more, and what it has
 * written stays. */
struct spool;

enum spool_style {
    SPOOL_DURABLE, /* replaces the file at once, and each piece goes to the disk */
    SPOOL_ATOMIC,  /* replaces it only when closed, and has another name until then */
    SPOOL_LATEST,  /* each piece replaces the file in one step, unless a newer one is waiting */
};

#define SPOOL_MAX_BACKLOG_BYTES (256 * 1024 * 1024)

/* Borrows the path. NULL on failure. */
struct spool *spool_open(const char *path, enum spool_style style, struct error *error);

void spool_add(struct spool *spool, struct span bytes);

/* Until what was added before is being written. */
void spool_wait(struct spool *spool);

/* For a failure of the owner's, after which the file would have a hole. */
void spool_fail(struct spool *spool, const char *cause);

/* False, with the reason, once it has failed. */
bool spool_is_well(struct spool *spool, struct error *error);

/* The same, after waiting for the rest to be written. Frees it, and sets it to NULL. */
bool spool_close(struct spool **spool, struct error *error);

#endif
