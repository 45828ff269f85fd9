#include "master/analysis/worker_figures.h"

#include <math.h>
#include <stdlib.h>

static void add_moments(struct moments *into, const struct stats *stats, size_t series)
{
    const struct histogram *samples = stats_histogram(stats, series);
    if (samples) {
        moments_merge(into, histogram_moments(samples));
    }
}

void worker_figures_add(struct member_record *record, const struct interval *interval)
{
    const struct stats *stats = &interval->stats;
    record->sent += stats_count(stats, SERIES_SENT);
    record->ok += stats_count(stats, SERIES_OK);
    record->failed += stats_count(stats, SERIES_FAILED);
    record->peak_in_flight = max_i64(record->peak_in_flight, interval->peak_in_flight);
    add_moments(&record->ttft_ms, stats, SERIES_TTFT_MS);
    add_moments(&record->e2e_ms, stats, SERIES_E2E_MS);
    add_moments(&record->send_lag_ms, stats, SERIES_SEND_LAG_MS);
    add_moments(&record->read_lag_ms, stats, SERIES_READ_LAG_MS);
}

static enum worker_state state_of(const struct member *member, bool is_over)
{
    if (member->state == MEMBER_FINISHED) {
        return member->heartbeat.leaving ? WORKER_LEFT : WORKER_FINISHED;
    }
    if (is_over || member->state == MEMBER_GONE) {
        return WORKER_LOST;
    }
    return member->contact != CONTACT_GOOD ? WORKER_SILENT
           : member->heartbeat.leaving     ? WORKER_LEAVING
                                           : WORKER_SENDING;
}

static double max_of(const struct moments *moments)
{
    return moments->count > 0 ? moments->max : NAN;
}

bool worker_figures_list(const struct roster *roster, int64_t users, struct result *result)
{
    result->workers = calloc(roster->count + 1, sizeof *result->workers);
    for (size_t i = 0; result->workers && i < roster->count; i++) {
        const struct member *member = roster->members[i];
        const struct member_record *record = &member->record;
        if (!member_took_part(member)) {
            continue;
        }
        struct worker_result *worker = &result->workers[result->worker_count++];
        *worker = (struct worker_result){
            .users = users > 0 ? member_users(member, users) : record->peak_in_flight,
            .state = state_of(member, result->ending != ENDED_NOT_YET),
            .sent = record->sent,
            .ok = record->ok,
            .failed = record->failed,
            .mean_ttft_ms = moments_mean(&record->ttft_ms),
            .mean_e2e_ms = moments_mean(&record->e2e_ms),
            .mean_send_lag_ms = moments_mean(&record->send_lag_ms),
            .max_send_lag_ms = max_of(&record->send_lag_ms),
            .mean_read_lag_ms = moments_mean(&record->read_lag_ms),
            .max_read_lag_ms = max_of(&record->read_lag_ms),
            .cpu_percent = record->reports > 0 ? record->cpu_percent : NAN,
            .cpu_wait_percent = record->cpu_wait_percent,
            .clock_uncertainty_ms =
                record->reports > 0 ? ns_to_ms(record->clock_uncertainty_ns) : NAN,
            .quota = member->quota,
            .left = member->heartbeat.leaving,
        };
        worker->lost = worker->state == WORKER_LOST;
        memcpy(worker->name, member->heartbeat.name, sizeof worker->name);
    }
    return result->workers != NULL;
}
