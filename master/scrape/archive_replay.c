#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "master/scrape/archive_tracks.h"

/* A series that is this many periods behind the newest is no longer scraped. */
#define GONE_AFTER_PERIODS 2.5
#define SAME_SCRAPE_S 0.05

static double first_s(const struct track *track)
{
    return track->samples[0].time_s;
}

static double last_s(const struct track *track)
{
    return track->samples[track->count - 1].time_s;
}

/* The shortest step of the series that is scraped least often; a longer one is a gap. */
static double find_period_s(const struct archive *archive)
{
    double period_s = 0;
    for (const struct track *track = archive->tracks;
         track && track < archive->tracks + archive->count; track++) {
        double shortest_s = NAN;
        for (size_t i = 1; i < track->count; i++) {
            shortest_s = fmin(shortest_s, track->samples[i].time_s - track->samples[i - 1].time_s);
        }
        period_s = fmax(period_s, shortest_s);
    }
    return period_s;
}

static bool is_gone_by(const struct track *track, double time_s, double period_s)
{
    return period_s > 0 && last_s(track) < time_s - GONE_AFTER_PERIODS * period_s;
}

/* Of the series that were still scraped at the start. */
static bool is_first_of_its_server(const struct archive *archive, size_t number, double period_s)
{
    size_t first = 0;
    while (first <= number && (archive->tracks[first].server != archive->tracks[number].server ||
                               is_gone_by(&archive->tracks[first], 0, period_s))) {
        first++;
    }
    return first == number;
}

struct archive_facts archive_survey(const struct archive *archive)
{
    struct archive_facts facts = {.period_s = find_period_s(archive)};
    double newest_s = -INFINITY;
    for (size_t i = 0; i < archive->count; i++) {
        newest_s = fmax(newest_s, last_s(&archive->tracks[i]));
    }
    for (size_t i = 0; i < archive->count; i++) {
        const struct track *track = &archive->tracks[i];
        if (last_s(track) < archive->length_s && !is_gone_by(track, newest_s, facts.period_s)) {
            facts.lagging = track->identity.metric;
        }
        facts.servers += is_first_of_its_server(archive, i, facts.period_s);
        facts.restarts = max_i64(facts.restarts, track->restarts);
    }
    return facts;
}

/* The last sample at or before that time, or else the first. */
static const struct sample *sample_before(const struct track *track, double time_s)
{
    size_t low = 0;
    for (size_t high = track->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(track->samples[middle].time_s <= time_s ? &low : &high) = middle;
    }
    return &track->samples[low];
}

/* One target's counter falls only when it restarts, so all that it then shows is growth. `witness`
 * is the counter whose fall tells of that. */
static void turn_into_growth(struct track *track, const struct track *witness)
{
    double growth = 0;
    double last = track->first_value = track->samples[0].value;
    double last_witnessed = sample_before(witness, first_s(track))->value;
    for (struct sample *sample = track->samples; sample < track->samples + track->count; sample++) {
        double witnessed = sample_before(witness, sample->time_s)->value;
        growth += sample->value - (witnessed < last_witnessed ? 0 : last);
        last = sample->value;
        last_witnessed = witnessed;
        sample->value = growth;
    }
}

/* Sums go first, while their counts still show where they fell. */
static void turn_counters_into_growth(struct archive *archive)
{
    for (size_t i = 0; i < archive->count; i++) {
        struct identity sum = archive->tracks[i].identity;
        if (column_is_sum(sum.column)) {
            size_t at =
                find_track(archive, sum.key, sum.column - COLUMN_NAMED_SUM + COLUMN_NAMED_COUNT);
            turn_into_growth(&archive->tracks[i], &archive->tracks[at < archive->count ? at : i]);
        }
    }
    for (size_t i = 0; i < archive->count; i++) {
        size_t column = archive->tracks[i].identity.column;
        if (column_is_counter(column) && !column_is_sum(column)) {
            turn_into_growth(&archive->tracks[i], &archive->tracks[i]);
        }
    }
}

static double growth_until(const struct track *track, double time_s)
{
    const struct sample *before = sample_before(track, time_s);
    if (time_s <= before->time_s || time_s >= last_s(track)) {
        return before->value;
    }
    double share = (time_s - before->time_s) / (before[1].time_s - before->time_s);
    return before->value + share * (before[1].value - before->value);
}

/* NaN in a gap. */
static double level_near(const struct track *track, double time_s, double period_s)
{
    const struct sample *nearest = sample_before(track, time_s);
    nearest += nearest->time_s < last_s(track) &&
               nearest[1].time_s - time_s < fabs(time_s - nearest->time_s);
    return fabs(time_s - nearest->time_s) <= period_s ? nearest->value : NAN;
}

/* `servers` has room for each track's. */
static struct snapshot snapshot_at(const struct archive *archive, double before_s, double time_s,
                                   double period_s, uint64_t *servers)
{
    struct snapshot snapshot = snapshot_empty();
    struct levels levels = {0};
    for (size_t i = 0; i < archive->count; i++) {
        const struct track *track = &archive->tracks[i];
        size_t column = track->identity.column;
        bool is_there = time_s >= first_s(track) - period_s && time_s <= last_s(track) + period_s;
        if (column_is_counter(column)) {
            double growth = growth_until(track, time_s) - growth_until(track, before_s);
            snapshot.values[column] =
                growth + (isnan(snapshot.values[column]) ? 0 : snapshot.values[column]);
        } else if (is_there) {
            levels_add(&levels, archive->wanted, column, level_near(track, time_s, period_s));
        }
        int64_t seen = 0;
        while (seen < snapshot.servers && servers[seen] != track->server) {
            seen++;
        }
        if (is_there && seen == snapshot.servers) {
            servers[snapshot.servers++] = track->server;
        }
    }
    levels_write(&levels, archive->wanted, &snapshot);
    snapshot.time_ns = time_s < 0 ? -s_to_ns(-time_s) : s_to_ns(time_s);
    return snapshot;
}

/* The first scrape of any series after that time; infinite if there is none. */
static double next_scrape_s(const struct archive *archive, double after_s)
{
    double next_s = INFINITY;
    for (size_t i = 0; i < archive->count; i++) {
        const struct track *track = &archive->tracks[i];
        if (last_s(track) > after_s) {
            const struct sample *sample = sample_before(track, after_s);
            next_s = fmin(next_s, sample[sample->time_s <= after_s].time_s);
        }
    }
    return next_s;
}

/* Servers make some counters only when they first grow. One that was missing from an earlier scrape
 * of its server was 0 then. */
static bool start_from_zero(const struct archive *archive, struct track *track)
{
    if (!column_is_counter(track->identity.column) || first_s(track) <= 0 || track->server == 0) {
        return true;
    }
    double until_s = first_s(track) - SAME_SCRAPE_S;
    double absent_s = -INFINITY;
    for (size_t i = 0; i < archive->count; i++) {
        const struct track *other = &archive->tracks[i];
        if (other->server == track->server && first_s(other) <= until_s) {
            absent_s = fmax(absent_s, sample_before(other, until_s)->time_s);
        }
    }
    if (isinf(absent_s)) {
        return true;
    }
    if (!array_reserve(&track->samples, &track->capacity, track->count + 1,
                       sizeof *track->samples)) {
        return false;
    }
    for (size_t i = track->count++; i > 0; i--) {
        track->samples[i] = track->samples[i - 1];
        track->samples[i].value += track->first_value;
    }
    track->samples[0] = (struct sample){absent_s, 0};
    return true;
}

/* With one target these are its own scrapes. Others are read off at those times. */
bool archive_replay(struct archive *archive,
                    void (*visit)(void *context, const struct snapshot *snapshot), void *context)
{
    uint64_t *servers = calloc(archive->count + 1, sizeof *servers);
    double period_s = find_period_s(archive);
    bool ok = servers != NULL;
    double end_s = -INFINITY;
    turn_counters_into_growth(archive);
    for (size_t i = 0; i < archive->count; i++) {
        ok = ok && start_from_zero(archive, &archive->tracks[i]);
        end_s = fmax(end_s, last_s(&archive->tracks[i]));
    }
    for (double before_s = -INFINITY; ok && before_s < end_s;) {
        double time_s = fmin(next_scrape_s(archive, before_s + 0.9 * period_s), end_s);
        struct snapshot snapshot = snapshot_at(archive, before_s, time_s, period_s, servers);
        visit(context, &snapshot);
        before_s = time_s;
    }
    free(servers);
    return ok;
}
