/* What comes between the gathering of workers and the start: a trial request to each model on each
 * server, if the user waits for them to get ready, and then the warm-up requests. */
#include <inttypes.h>
#include <math.h>

#include "master/coordinator_inside.h"

#define MOST_AT_ONCE_FOR_A_RATE 64
#define ADVICE "Check the model (-m), the key (-k) and the request (--dry-run)"
#define NOTE_PERIOD_NS (9 * NS_PER_S)

static int64_t trial_count(const struct plan *plan)
{
    return plan->ready_timeout_ns > 0 ? (int64_t)(plan->models.count * plan->urls.count) : 0;
}

/* A rate does not say how many at once, so a second's worth. */
static int64_t concurrency_of(const struct plan *plan)
{
    int64_t cap = plan_concurrency(plan);
    if (!plan_is_paced(plan)) {
        return cap;
    }
    int64_t per_second =
        (int64_t)fmin(ceil(plan->qps * (double)plan_lanes(plan)), MOST_AT_ONCE_FOR_A_RATE);
    return max_i64(cap > 0 ? min_i64(cap, per_second) : per_second, 1);
}

static int64_t part_of(int64_t whole, int64_t parts, int64_t part)
{
    return whole / parts + (part < whole % parts);
}

void prelude_hand_out(struct coordinator *coordinator, struct errand whole, int64_t workers)
{
    struct parcel parcel = {.type = PARCEL_ERRAND, .errand = whole};
    int64_t part = 0;
    for (size_t i = 0; i < coordinator->roster.count && part < workers; i++) {
        struct member *member = coordinator->roster.members[i];
        if (member_is_available(member, MEMBER_READY)) {
            parcel.errand.count = part_of(whole.count, workers, part);
            parcel.errand.concurrency = part_of(whole.concurrency, workers, part++);
            member->is_on_errand = true;
            inbox_post(coordinator, member, &parcel);
            parcel.errand.first += parcel.errand.count;
        }
    }
}

static bool awaits_errand(const struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        if (roster->members[i]->is_on_errand &&
            member_is_available(roster->members[i], MEMBER_READY)) {
            return true;
        }
    }
    return false;
}

static void note_wait(struct coordinator *coordinator, const char *cause)
{
    coordinator->prelude.next_note_awake_ns = coordinator_awake_ns(coordinator) + NOTE_PERIOD_NS;
    coordinator_note(coordinator, "Waiting: %s.", cause);
}

static bool is_in_interlude(const struct coordinator *coordinator)
{
    const struct prelude *prelude = &coordinator->prelude;
    return coordinator->setup.interlude && !prelude->is_past_interlude &&
           (prelude->has_passed_trial || trial_count(&coordinator->plan) == 0);
}

bool prelude_advance(struct coordinator *coordinator, int64_t ready_workers)
{
    struct prelude *prelude = &coordinator->prelude;
    const struct plan *plan = &coordinator->plan;
    prelude->has_passed_trial |= coordinator_is_sequel(coordinator);
    if (awaits_errand(&coordinator->roster)) {
        /* Later than a worker's own note, which says more. */
        if (coordinator->awake_ns >= prelude->next_note_awake_ns + NOTE_PERIOD_NS / 3) {
            note_wait(coordinator, prelude->has_begun_warmups     ? "warm-up requests are under way"
                                   : is_in_interlude(coordinator) ? "the server is not idle yet"
                                                                  : "a trial request is under way");
        }
        return false;
    }
    prelude->next_note_awake_ns =
        coordinator->awake_ns +
        (prelude->has_passed_trial || trial_count(plan) == 0 ? NOTE_PERIOD_NS : 0);
    if (trial_count(plan) > 0 && !prelude->has_passed_trial) {
        int64_t concurrency = min_i64(concurrency_of(plan), MOST_AT_ONCE_FOR_A_RATE);
        prelude_hand_out(coordinator,
                         (struct errand){ERRAND_TRIAL, 0, trial_count(plan), concurrency, 0}, 1);
        return false;
    }
    if (is_in_interlude(coordinator) && !interlude_advance(coordinator)) {
        return false;
    }
    if (plan->num_warmups > 0 && !prelude->has_begun_warmups) {
        int64_t concurrency = min_i64(concurrency_of(plan), plan->num_warmups);
        prelude->has_begun_warmups = true;
        if (!coordinator->setup.config->quiet) {
            coordinator_note(coordinator, "Sending %" PRId64 " warm-up request%s.",
                             plan->num_warmups, plan->num_warmups == 1 ? "" : "s");
        }
        prelude_hand_out(
            coordinator,
            (struct errand){ERRAND_WARM_UP, trial_count(plan), plan->num_warmups, concurrency, 0},
            min_i64(ready_workers, concurrency));
        return false;
    }
    return true;
}

void prelude_take_outcome(struct coordinator *coordinator, struct member *member,
                          const struct errand_news *news)
{
    int64_t failed = news->failed;
    const struct error *cause = &news->cause;
    struct prelude *prelude = &coordinator->prelude;
    member->is_on_errand = false;
    coordinator_review_soon(coordinator);
    if (is_in_interlude(coordinator)) {
        interlude_take_outcome(coordinator, news);
    } else if (failed > 0 && prelude->has_begun_warmups) {
        prelude->failed_warmups += failed;
        prelude->warmup_failure = *cause;
        if (prelude->failed_warmups == coordinator->plan.num_warmups) {
            error_set(&coordinator->error, "every warm-up request failed (%s). " ADVICE ".",
                      cause->message);
            coordinator_fail(coordinator, EXIT_CODE_COULD_NOT_START);
        }
    } else if (failed > 0 && !prelude->has_passed_trial) {
        error_set(&coordinator->error,
                  "the server passed no trial request (%s). " ADVICE
                  ", or raise --ready-check-timeout.",
                  cause->message);
        coordinator_fail(coordinator, EXIT_CODE_COULD_NOT_START);
    } else {
        prelude->has_passed_trial = true;
    }
}

/* Every worker waits for the same thing, so one speaks for all. */
void prelude_take_waiting(struct coordinator *coordinator, const struct error *cause)
{
    if (coordinator_awake_ns(coordinator) >= coordinator->prelude.next_note_awake_ns) {
        note_wait(coordinator, cause->message);
    }
}
