#include "master/scrape/archive.h"

#include <math.h>
#include <stdlib.h>

#include "common/json/scanner.h"
#include "master/scrape/archive_tracks.h"
#include "master/scrape/page_lines.h"

#define MAX_SERIES 16384
#define MAX_SAMPLES 16000000
/* Further from the run than any range that is asked for. */
#define FARTHEST_S 86400

struct archive *archive_new(const struct wanted *wanted, double from_s, double until_s)
{
    struct archive *archive = calloc(1, sizeof *archive);
    if (archive) {
        *archive =
            (struct archive){.wanted = wanted, .from_s = from_s, .length_s = until_s - from_s};
    }
    return archive;
}

void archive_destroy(struct archive **archive)
{
    if (*archive) {
        for (size_t i = 0; i < (*archive)->count; i++) {
            free((*archive)->tracks[i].samples);
        }
        free((*archive)->tracks);
        free(*archive);
        *archive = NULL;
    }
}

static void read_labels(struct scanner *scanner, struct track *track)
{
    struct span name;
    struct span value;
    for (bool is_open = scanner_enter_object(scanner);
         is_open && scanner_next_member(scanner, &name);) {
        if (scanner_read_string(scanner, &value)) {
            identity_add_label(&track->identity, name, value);
            track->server += span_is(name, "instance") ? wanted_hash(value) : 0;
        }
    }
}

static bool read_pair(struct scanner *scanner, struct sample *sample)
{
    struct span text;
    size_t count = 0;
    bool ok = scanner_enter_array(scanner);
    for (bool is_open = ok; is_open && scanner_next_element(scanner); count++) {
        ok &= count == 0
                  ? scanner_read_real(scanner, &sample->time_s)
                  : scanner_read_string(scanner, &text) && page_read_number(text, &sample->value);
    }
    return ok && count == 2;
}

static bool read_samples(const struct archive *archive, struct scanner *scanner,
                         struct track *track)
{
    bool ok = true;
    for (bool is_open = scanner_enter_array(scanner); is_open && scanner_next_element(scanner);) {
        struct sample sample = {0};
        bool is_usable = read_pair(scanner, &sample);
        double before_s = track->count > 0 ? track->samples[track->count - 1].time_s : -FARTHEST_S;
        sample.time_s -= archive->from_s;
        if (!is_usable || !(sample.time_s > before_s) || before_s >= archive->length_s ||
            sample.time_s > archive->length_s + FARTHEST_S) {
            continue;
        }
        track->count = sample.time_s <= 0 ? 0 : track->count;
        ok = ok && array_reserve(&track->samples, &track->capacity, track->count + 1,
                                 sizeof *track->samples);
        if (ok) {
            track->samples[track->count++] = sample;
        }
    }
    return ok;
}

static void clean_counter(struct track *track)
{
    size_t kept = 0;
    for (size_t i = 0; i < track->count; i++) {
        if (isfinite(track->samples[i].value)) {
            track->restarts += kept > 0 && !column_is_sum(track->identity.column) &&
                               track->samples[i].value < track->samples[kept - 1].value;
            track->samples[kept++] = track->samples[i];
        }
    }
    track->count = kept;
}

/* Takes the track's samples. */
static bool keep(struct archive *archive, struct track *track, struct error *error)
{
    size_t at = find_track(archive, track->identity.key, track->identity.column);
    if (at < archive->count && archive->tracks[at].identity.metric <= track->identity.metric) {
        return true;
    }
    archive->sample_count += track->count;
    if (at == MAX_SERIES || archive->sample_count > MAX_SAMPLES) {
        return error_set(error, "there are too many series or samples");
    }
    if (!array_reserve(&archive->tracks, &archive->capacity, at + 1, sizeof *archive->tracks)) {
        return error_out_of_memory(error);
    }
    free(archive->tracks[at].samples);
    archive->tracks[at] = *track;
    archive->count += at == archive->count;
    track->samples = NULL;
    return true;
}

static bool read_series(struct archive *archive, struct scanner *scanner, struct identity identity,
                        struct error *error)
{
    struct track track = {.identity = identity};
    struct span key;
    bool ok = true;
    for (bool is_open = scanner_enter_object(scanner);
         is_open && scanner_next_member(scanner, &key);) {
        if (span_is(key, "metric")) {
            read_labels(scanner, &track);
        } else if (span_is(key, "values")) {
            ok &= read_samples(archive, scanner, &track) || error_out_of_memory(error);
        } else {
            scanner_skip(scanner);
        }
    }
    if (column_is_counter(track.identity.column)) {
        clean_counter(&track);
    }
    ok = ok &&
         (track.count == 0 || !identity_counts(&track.identity) || keep(archive, &track, error));
    free(track.samples);
    return ok;
}

static bool enter_member(struct scanner *scanner, const char *name)
{
    struct span key;
    for (bool is_open = scanner_enter_object(scanner);
         is_open && scanner_next_member(scanner, &key); scanner_skip(scanner)) {
        if (span_is(key, name)) {
            return true;
        }
    }
    return false;
}

bool archive_take_reply(struct archive *archive, const struct wanted_metric *metric,
                        struct span type, struct span reply, struct error *error)
{
    struct scanner scanner = scanner_start(reply);
    bool is_list = enter_member(&scanner, "data") && enter_member(&scanner, "result") &&
                   scanner_enter_array(&scanner);
    while (is_list && scanner_next_element(&scanner)) {
        if (!read_series(archive, &scanner, identity_begin(metric, type), error)) {
            return false;
        }
    }
    return (is_list && !scanner.failed) || error_set(error, "the reply is not a query's result");
}
