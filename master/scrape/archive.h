#ifndef ARCHIVE_H
#define ARCHIVE_H

#include "master/scrape/wanted.h"

/* The raw samples that a Prometheus has of a run, each series at its own times, and the snapshots
 * that they add up to. No I/O. Times are Unix seconds, on that Prometheus's clock. */
struct archive;

/* Borrows `wanted`. Of what lies outside the run, only the nearest sample on each side is kept.
 * NULL if memory runs out. */
struct archive *archive_new(const struct wanted *wanted, double from_s, double until_s);
void archive_destroy(struct archive **archive);

/* Takes the untrusted reply to the query NAME[RANGE]. `type` is the metric's, or empty. */
bool archive_take_reply(struct archive *archive, const struct wanted_metric *metric,
                        struct span type, struct span reply, struct error *error);

struct archive_facts {
    const struct wanted_metric *lagging; /* one that is still scraped, but not yet past the end */
    double period_s;                     /* between scrapes; 0 if unknown */
    int64_t servers;
    int64_t restarts;
};

struct archive_facts archive_survey(const struct archive *archive);

/* Only once. In order of time, which counts from `from_s`. False if memory runs out. */
bool archive_replay(struct archive *archive,
                    void (*visit)(void *context, const struct snapshot *snapshot), void *context);

#endif
