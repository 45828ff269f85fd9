/* Before one of several runs: waits until the server is idle, and has its prefix cache reset. */
#include "master/coordinator_inside.h"

/* The first may pay for a cold start. */
#define IDLE_PROBES 2
#define QUICK_RATIO 1.5
#define QUICK_SLACK_NS (20 * NS_PER_MS)

static void send_probe(struct coordinator *coordinator)
{
    struct prelude *prelude = &coordinator->prelude;
    int64_t targets = (int64_t)coordinator->plan.urls.count;
    if (prelude->probes++ == 0) {
        prelude->probe_until_awake_ns =
            coordinator->awake_ns + coordinator->setup.interlude->drain_timeout_ns;
    }
    prelude->is_probing = true;
    /* Numbered after the trials and warm-ups, whose prompts must stay new. */
    struct errand errand = {
        .kind = ERRAND_PROBE,
        .first = PLAN_MAX_WARMUPS + PLAN_MAX_MODELS * PLAN_MAX_TARGETS +
                 prelude->probes % PLAN_MAX_WARMUPS * targets,
        .count = targets,
        .concurrency = targets,
        .patience_ns = max_i64(prelude->probe_until_awake_ns - coordinator->awake_ns, 0),
    };
    prelude_hand_out(coordinator, errand, 1);
}

static bool wants_probe(struct coordinator *coordinator)
{
    struct interlude *interlude = coordinator->setup.interlude;
    const struct prelude *prelude = &coordinator->prelude;
    const struct plan *plan = &coordinator->plan;
    /* Only the script knows what this server may be asked. */
    bool can_probe = interlude->drain_timeout_ns > 0 && !(plan->script && plan->work == WORK_HTTP);
    bool has_time = prelude->probes == 0 || coordinator->awake_ns < prelude->probe_until_awake_ns;
    if (interlude->is_first) {
        return can_probe && has_time && prelude->probes < IDLE_PROBES;
    }
    interlude->is_undrained = interlude->follows_backlog && !prelude->had_quick_probe;
    return interlude->is_undrained && can_probe && has_time && interlude->idle_ns > 0;
}

bool interlude_advance(struct coordinator *coordinator)
{
    struct prelude *prelude = &coordinator->prelude;
    if (!prelude->has_begun_reset && wants_probe(coordinator)) {
        send_probe(coordinator);
        return false;
    }
    if (coordinator->setup.interlude->resets_cache && !prelude->has_begun_reset) {
        prelude->has_begun_reset = true;
        prelude->is_probing = false;
        prelude_hand_out(coordinator,
                         (struct errand){.kind = ERRAND_CACHE_RESET, .count = 1, .concurrency = 1},
                         1);
        return false;
    }
    prelude->is_past_interlude = true;
    return true;
}

void interlude_take_outcome(struct coordinator *coordinator, const struct errand_news *news)
{
    struct interlude *interlude = coordinator->setup.interlude;
    struct prelude *prelude = &coordinator->prelude;
    if (!prelude->is_probing && news->failed > 0) {
        interlude->reset_failure = news->cause;
    } else if (prelude->is_probing && news->failed == 0) {
        int64_t took_ns = max_i64(news->took_ns, 1);
        prelude->had_quick_probe =
            (double)took_ns <= QUICK_RATIO * (double)interlude->idle_ns + QUICK_SLACK_NS;
        interlude->idle_ns =
            interlude->idle_ns > 0 ? min_i64(interlude->idle_ns, took_ns) : took_ns;
    }
}
