#include "master/analysis/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"

void ledger_free(struct ledger *ledger)
{
    stats_free(&ledger->whole);
    stats_free(&ledger->steady);
    batches_free(&ledger->batches);
    for (size_t i = 0; i < PLAN_MAX_STAGES; i++) {
        stats_free(&ledger->stages[i]);
    }
    timeline_free(&ledger->timeline);
    for (size_t i = 0; i < ledger->undecided_count; i++) {
        packed_stats_free(&ledger->undecided[i]);
    }
    free(ledger->undecided);
    ledger->undecided = NULL;
    ledger->undecided_count = ledger->undecided_capacity = 0;
}

static bool file_in_stage(struct ledger *ledger, const struct interval *interval)
{
    int64_t end_ns = 0;
    for (size_t i = 0; ledger->plan && i < ledger->plan->stages.count; i++) {
        end_ns += ledger->plan->stages.items[i].duration_ns;
        if (interval->number < interval_of(end_ns)) {
            return stats_merge(&ledger->stages[i], &interval->stats);
        }
    }
    return true;
}

static bool file_decided(struct ledger *ledger, const struct interval *interval)
{
    bool is_steady = ledger->has_steady && interval->number >= ledger->steady_from;
    return (!is_steady || stats_merge(&ledger->steady, &interval->stats)) &&
           (!is_steady || !ledger->catalog ||
            batches_add(&ledger->batches, ledger->catalog, interval->number - ledger->steady_from,
                        &interval->stats)) &&
           file_in_stage(ledger, interval);
}

bool ledger_add(struct ledger *ledger, const struct interval *interval)
{
    if (!stats_merge(&ledger->whole, &interval->stats) ||
        !timeline_add(&ledger->timeline, interval)) {
        return false;
    }
    if (interval->number < ledger->decided_until) {
        return file_decided(ledger, interval);
    }
    size_t at = (size_t)(interval->number - ledger->decided_until);
    if (!array_reserve(&ledger->undecided, &ledger->undecided_capacity, at + 1,
                       sizeof *ledger->undecided)) {
        return false;
    }
    ledger->undecided_count = at < ledger->undecided_count ? ledger->undecided_count : at + 1;
    return packed_stats_add(&ledger->undecided[at], &interval->stats, NULL, NULL);
}

static bool is_undecided(const struct ledger *ledger, int64_t number)
{
    return number - ledger->decided_until < (int64_t)ledger->undecided_count;
}

static bool unpack_undecided(const struct ledger *ledger, int64_t number, struct stats *into)
{
    return packed_stats_unpack(&ledger->undecided[number - ledger->decided_until], into);
}

void ledger_begin_steady(struct ledger *ledger, int64_t from)
{
    ledger->has_steady = true;
    ledger->steady_from = max_i64(from, ledger->decided_until);
}

void ledger_forget_steady(struct ledger *ledger)
{
    stats_free(&ledger->steady);
    batches_free(&ledger->batches);
    ledger->has_steady = false;
}

bool ledger_preview_steady(const struct ledger *ledger, int64_t from, int64_t until,
                           struct stats *out)
{
    bool ok = stats_merge(out, &ledger->steady);
    for (int64_t number = max_i64(from, ledger->decided_until);
         ok && number < until && is_undecided(ledger, number); number++) {
        ok = unpack_undecided(ledger, number, out);
    }
    return ok;
}

bool ledger_preview_batches(const struct ledger *ledger, int64_t from, int64_t until,
                            struct batches *out)
{
    bool ok = batches_copy(out, &ledger->batches) && batches_reach(out, until - from);
    for (int64_t number = max_i64(from, ledger->decided_until);
         ok && number < until && is_undecided(ledger, number); number++) {
        struct stats stats = {0};
        ok = unpack_undecided(ledger, number, &stats) &&
             batches_add(out, ledger->catalog, number - from, &stats);
        stats_free(&stats);
    }
    return ok && batches_unpack(out);
}

bool ledger_decide(struct ledger *ledger, int64_t until)
{
    size_t count = 0;
    bool merged = true;
    for (int64_t number = ledger->decided_until; number < until && is_undecided(ledger, number);
         number++) {
        struct interval interval = {.number = number};
        merged &=
            unpack_undecided(ledger, number, &interval.stats) && file_decided(ledger, &interval);
        stats_free(&interval.stats);
        packed_stats_free(&ledger->undecided[count++]);
    }
    if (count > 0) {
        size_t left = ledger->undecided_count - count;
        memmove(ledger->undecided, ledger->undecided + count, left * sizeof *ledger->undecided);
        memset(ledger->undecided + left, 0, count * sizeof *ledger->undecided);
        ledger->undecided_count = left;
    }
    ledger->decided_until = max_i64(ledger->decided_until, until);
    return merged;
}
