#include "master/scrape/poller.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/url.h"
#include "master/scrape/rounds.h"

#define TIMEOUT_NS (5 * NS_PER_S)
#define LONGEST_PAGE ((size_t)16 << 20)
#define TOKEN_RENEWAL_PAUSE_NS (30 * NS_PER_S)
#define MAX_SERVERS_NAMED 3
#define GOLDEN_SECTION 0.6180339887498949

struct source {
    int64_t answers;
    int64_t failures;
    long status; /* these two of the last failure */
    struct error failure;
};

struct poller {
    const struct scrape_kit *kit;
    struct text_list urls;
    struct source *sources;
    struct rounds *rounds;
    bool is_last;
    bool has_noted;
    bool was_refused;
    bool is_erratic;
    int64_t renewed_ns;
    int64_t round_began_ns;
    int64_t round_delays_ns;
    int64_t round_answers;
};

static bool list_urls(const struct scrape_kit *kit, struct text_list *urls)
{
    const struct text_list *given = &kit->config->urls;
    const struct text_list *bases = given->count > 0 ? given : &kit->plan->urls;
    bool ok = true;
    for (size_t i = 0; ok && i < bases->count; i++) {
        struct url_place place;
        ok = url_locate(bases->items[i], &place) &&
             caller_list_url(urls, bases->items[i],
                             bases == given && place.path[0] != '\0' ? NULL : "/metrics");
    }
    return ok && urls->count > 0;
}

struct poller *poller_new(const struct scrape_kit *kit)
{
    struct poller *poller = calloc(1, sizeof *poller);
    if (!poller) {
        return NULL;
    }
    poller->kit = kit;
    if (list_urls(kit, &poller->urls)) {
        poller->sources = calloc(poller->urls.count, sizeof *poller->sources);
        poller->rounds = rounds_new(kit->wanted, poller->urls.count);
    }
    if (!poller->sources || !poller->rounds) {
        poller_destroy(&poller);
    }
    return poller;
}

void poller_destroy(struct poller **poller)
{
    if (*poller) {
        text_list_free(&(*poller)->urls);
        rounds_destroy(&(*poller)->rounds);
        free((*poller)->sources);
        free(*poller);
        *poller = NULL;
    }
}

static const char *advice_for(long status)
{
    if (status == 0) {
        return " The master does the reading, so it needs a route there; --server-metrics-url and "
               "--server-metrics-prometheus name other places.";
    }
    if (status == 401 || status == 403) {
        return " The run's key goes only to the servers of -H; another takes "
               "THRONG_SERVER_METRICS_TOKEN.";
    }
    return status == 404 || status == 501
               ? " llama-server needs --metrics and SGLang --enable-metrics; --server-metrics-url "
                 "names another place."
               : "";
}

static bool is_called_off(const struct poller *poller)
{
    return !poller->is_last && *poller->kit->stop_ns != NEVER_NS;
}

static void on_page(void *context, const struct call *call)
{
    struct poller *poller = context;
    struct source *source = &poller->sources[call->number];
    struct error failure = call->failure;
    if (call->is_ok && rounds_take_page(poller->rounds, call->number, call->body, &failure)) {
        source->answers++;
        poller->round_answers++;
        poller->round_delays_ns += call->middle_ns - poller->round_began_ns;
    } else if (!is_called_off(poller) || source->answers + source->failures == 0) {
        source->failures++;
        source->status = call->status;
        source->failure = failure;
        poller->was_refused |= call->status == 401;
        if (!poller->has_noted && !poller->is_last && !poller->kit->config->is_optional) {
            poller->has_noted = true;
            outbox_note(poller->kit->outbox,
                        "Warning: cannot read %s (%.200s). The run goes on, and keeps trying.",
                        caller_show_url(poller->urls.items[call->number]).text, failure.message);
        }
    }
}

static void renew_token_if_refused(struct poller *poller)
{
    struct error error;
    int64_t now_ns = clock_monotonic_ns();
    if (poller->was_refused && now_ns >= poller->renewed_ns + TOKEN_RENEWAL_PAUSE_NS) {
        poller->renewed_ns = now_ns;
        if (!caller_renew_token(poller->kit->caller, &error)) {
            outbox_note(poller->kit->outbox, "Warning: %.500s.", error.message);
        }
    }
    poller->was_refused = false;
}

void poller_read(struct poller *poller)
{
    const struct scrape_kit *kit = poller->kit;
    renew_token_if_refused(poller);
    poller->round_began_ns = clock_monotonic_ns();
    poller->round_delays_ns = poller->round_answers = 0;
    caller_make(kit->caller, &(struct calls){
                                 .urls = &poller->urls,
                                 .timeout_ns = TIMEOUT_NS,
                                 .longest_body = LONGEST_PAGE,
                                 .give_up_ns = poller->is_last ? kit->give_up_ns : kit->stop_ns,
                                 .grace_ns = poller->is_last ? SCRAPE_GRACE_NS : 0,
                                 .on_done = on_page,
                                 .context = poller,
                             });
    struct snapshot snapshot;
    if (rounds_close(poller->rounds, poller->is_last, &snapshot)) {
        snapshot.time_ns =
            poller->round_began_ns + poller->round_delays_ns / max_i64(poller->round_answers, 1);
        poller->is_erratic |= snapshot.is_erratic;
        outbox_add(kit->outbox, &snapshot);
    }
}

static void warn_of_failures(const struct poller *poller)
{
    struct outbox *outbox = poller->kit->outbox;
    size_t troubled = 0;
    for (size_t i = 0; i < poller->urls.count; i++) {
        const struct source *source = &poller->sources[i];
        bool is_excused = source->answers == 0 && poller->kit->config->is_optional;
        if (source->failures == 0 || is_excused || ++troubled > MAX_SERVERS_NAMED) {
            continue;
        }
        struct shown_url url = caller_show_url(poller->urls.items[i]);
        if (source->answers == 0) {
            outbox_warn(outbox, "Server metrics: %s could not be read (%.200s)%s.%s", url.text,
                        source->failure.message,
                        poller->urls.count > 1 ? ", so the figures leave it out" : "",
                        advice_for(source->status));
        } else {
            outbox_warn(outbox,
                        "Server metrics: %" PRId64 " of %" PRId64
                        " readings of %s failed (%.200s), "
                        "so the figures have gaps%s.",
                        source->failures, source->failures + source->answers, url.text,
                        source->failure.message,
                        poller->urls.count > 1 ? ", or leave it out for a time" : "");
        }
    }
    if (troubled > MAX_SERVERS_NAMED) {
        outbox_warn(outbox, "Server metrics: readings of %zu more servers failed.",
                    troubled - MAX_SERVERS_NAMED);
    }
}

static void warn_of_falls(const struct poller *poller)
{
    size_t worst = 0;
    for (size_t i = 1; i < poller->urls.count; i++) {
        worst = rounds_falls(poller->rounds, i) > rounds_falls(poller->rounds, worst) ? i : worst;
    }
    if (rounds_falls(poller->rounds, worst) > 0) {
        outbox_warn(
            poller->kit->outbox,
            poller->is_erratic
                ? "Server metrics: the counters of %s keep falling, as behind a load "
                  "balancer. So no figure is made from counters, and each level is that of "
                  "one replica. Give each replica with --server-metrics-url."
                : "Server metrics: the counters of %s fell. After a restart the totals lack "
                  "what came around it. Behind a load balancer they are wrong; give each "
                  "replica with --server-metrics-url.",
            caller_show_url(poller->urls.items[worst]).text);
    }
}

void poller_finish(struct poller *poller)
{
    bool has_answer = false;
    for (size_t i = 0; i < poller->urls.count; i++) {
        has_answer |= poller->sources[i].answers > 0;
    }
    poller->is_last = true;
    if (has_answer) {
        poller_read(poller);
    }
    warn_of_failures(poller);
    warn_of_falls(poller);
}

int64_t poller_next_ns(int64_t period_ns, int64_t run_ns)
{
    for (int64_t number = max_i64(run_ns, 0) / period_ns;; number++) {
        double phase = fmod((double)(number + 1) * GOLDEN_SECTION, 1);
        int64_t due_ns = number * period_ns + (int64_t)(phase * (double)period_ns);
        if (due_ns > run_ns) {
            return due_ns;
        }
    }
}
