#ifndef ARCHIVE_TRACKS_H
#define ARCHIVE_TRACKS_H

#include "master/scrape/archive.h"

/* What archive.c reads from replies, and archive_replay.c adds up. */

struct sample {
    double time_s; /* from the start of the run */
    double value;  /* in the replay, a counter's is its growth since its first sample */
};

struct track {
    struct identity identity;
    uint64_t server;
    struct sample *samples; /* at least one */
    size_t count;
    size_t capacity;
    int64_t restarts;
    double first_value; /* of a counter */
};

struct archive {
    const struct wanted *wanted;
    double from_s;
    double length_s;
    struct track *tracks;
    size_t count;
    size_t capacity;
    size_t sample_count;
};

/* `archive->count` if there is none. */
static inline size_t find_track(const struct archive *archive, uint64_t key, size_t column)
{
    size_t at = 0;
    while (at < archive->count && (archive->tracks[at].identity.key != key ||
                                   archive->tracks[at].identity.column != column)) {
        at++;
    }
    return at;
}

#endif
