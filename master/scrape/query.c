#include "master/scrape/query.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/url.h"
#include "master/scrape/archive.h"

#define TRIAL_TIMEOUT_NS (5 * NS_PER_S)
#define QUERY_TIMEOUT_NS (60 * NS_PER_S)
#define LONGEST_SMALL_REPLY ((size_t)1 << 20)
#define LONGEST_REPLY ((size_t)64 << 20)
/* To find the last scrape before the start. */
#define LOOKBACK_S 150
#define ASK_AGAIN_NS NS_PER_S
#define LOOKS_AT_ONE_METRIC 15
#define NAP_NS (20 * NS_PER_MS)
/* A smaller difference between the clocks may be rounding. */
#define LEAST_SKEW_S 1.0

struct inquiry {
    const struct scrape_kit *kit;
    int64_t start_ns;
    double start_s; /* these two on Prometheus's clock */
    double end_s;
    const char *types[WANTED_MAX]; /* NULL if unknown */
    const struct wanted_metric *asked[WANTED_MAX];
    struct archive *archive;
    double told_s; /* its time, at that instant of ours */
    int64_t told_ns;
    bool has_failed;
    struct call failed;
};

static void fail(struct inquiry *inquiry, long status, const struct error *failure)
{
    if (!inquiry->has_failed) {
        inquiry->has_failed = true;
        inquiry->failed = (struct call){.status = status, .failure = *failure};
    }
}

static void fail_for_memory(struct inquiry *inquiry)
{
    struct error error;
    error_out_of_memory(&error);
    fail(inquiry, 200, &error);
}

void query_write_url(const struct scrape_config *config, const char *path, const char *key,
                     const char *value, struct buffer *out)
{
    char *base = url_join_exactly(config->prometheus.items[0], path);
    out->failed |= !base;
    buffer_printf(out, "%s%c%s=", base ? base : "", base && strchr(base, '?') ? '&' : '?', key);
    url_append_escaped(out, value, "");
    free(base);
}

static void add_url(struct inquiry *inquiry, const char *path, const char *key, const char *value,
                    struct text_list *urls)
{
    struct buffer url = {0};
    query_write_url(inquiry->kit->config, path, key, value, &url);
    if (url.failed || !text_list_add(urls, buffer_span(&url))) {
        fail_for_memory(inquiry);
    }
    buffer_free(&url);
}

/* Takes the list. */
static void ask(struct inquiry *inquiry, struct text_list *urls, bool is_small,
                void (*on_done)(void *context, const struct call *call))
{
    const struct scrape_kit *kit = inquiry->kit;
    struct calls calls = {
        .urls = urls,
        .timeout_ns = is_small ? TRIAL_TIMEOUT_NS : QUERY_TIMEOUT_NS,
        .longest_body = is_small ? LONGEST_SMALL_REPLY : LONGEST_REPLY,
        .give_up_ns = kit->give_up_ns,
        .grace_ns = SCRAPE_GRACE_NS,
        .on_done = on_done,
        .context = inquiry,
    };
    if (!inquiry->has_failed) {
        caller_make(kit->caller, &calls);
    }
    text_list_free(urls);
}

static void on_time(void *context, const struct call *call)
{
    struct inquiry *inquiry = context;
    struct error failure = call->failure;
    json_t *reply = call->is_ok ? json_loadb(call->body.data, call->body.size, 0, NULL) : NULL;
    json_t *time = json_array_get(json_object_get(json_object_get(reply, "data"), "result"), 0);
    inquiry->told_s = json_is_number(time) ? json_number_value(time) : NAN;
    inquiry->told_ns = call->middle_ns;
    if (!json_object_get(reply, "data")) {
        if (call->is_ok) {
            error_set(&failure, "the reply is not a query's result");
        }
        fail(inquiry, call->status, &failure);
    }
    json_decref(reply);
}

static void ask_time(struct inquiry *inquiry)
{
    struct text_list urls = {0};
    add_url(inquiry, "/api/v1/query", "query", "time()", &urls);
    ask(inquiry, &urls, true, on_time);
}

static struct error describe_failure(const struct inquiry *inquiry)
{
    long status = inquiry->failed.status;
    struct error text;
    error_set(&text, "cannot query %s (%.200s).%s",
              caller_show_url(inquiry->kit->config->prometheus.items[0]).text,
              inquiry->failed.failure.message,
              status == 0 ? " The master does the asking, so it needs a route there."
              : status == 400 || status == 422 ? " Check --server-metrics-selector."
              : status == 401 || status == 403
                  ? " Check THRONG_SERVER_METRICS_TOKEN or --server-metrics-token-command."
              : status == 404 ? " Give the address that comes before /api/v1/query."
                              : "");
    return text;
}

void query_try(const struct scrape_kit *kit)
{
    struct inquiry inquiry = {.kit = kit};
    ask_time(&inquiry);
    if (inquiry.has_failed) {
        outbox_note(kit->outbox, "Warning: %s The run goes on, and asks again at its end.",
                    describe_failure(&inquiry).message);
    }
}

/* Not every store has metadata; a name's ending then decides. */
static void on_type(void *context, const struct call *call)
{
    struct inquiry *inquiry = context;
    const struct wanted *wanted = inquiry->kit->wanted;
    size_t item = wanted->named[call->number];
    json_t *reply = call->is_ok ? json_loadb(call->body.data, call->body.size, 0, NULL) : NULL;
    json_t *entries = json_object_get(json_object_get(reply, "data"), wanted->items[item].name);
    const char *type = json_string_value(json_object_get(json_array_get(entries, 0), "type"));
    inquiry->types[item] = !type                          ? NULL
                           : strcmp(type, "counter") == 0 ? "counter"
                           : strcmp(type, "gauge") == 0   ? "gauge"
                                                          : NULL;
    json_decref(reply);
}

static void ask_types(struct inquiry *inquiry)
{
    const struct wanted *wanted = inquiry->kit->wanted;
    struct text_list urls = {0};
    for (size_t i = 0; i < wanted->named_count; i++) {
        add_url(inquiry, "/api/v1/metadata", "metric", wanted->items[wanted->named[i]].name, &urls);
    }
    ask(inquiry, &urls, true, on_type);
}

static void on_samples(void *context, const struct call *call)
{
    struct inquiry *inquiry = context;
    const struct wanted_metric *metric = inquiry->asked[call->number];
    const char *type = inquiry->types[metric - inquiry->kit->wanted->items];
    struct error failure = call->failure;
    if (!call->is_ok || !archive_take_reply(inquiry->archive, metric, span_of(type ? type : ""),
                                            call->body, &failure)) {
        fail(inquiry, call->status, &failure);
    }
}

/* Raw samples have their true times, which evaluated ones lack. Google's service takes no pattern
 * for a name, so each has its own query. With `only`, just that metric's latest samples. */
static struct archive_facts ask_samples(struct inquiry *inquiry, const struct wanted_metric *only)
{
    const struct scrape_kit *kit = inquiry->kit;
    const char *selector = kit->config->selector ? kit->config->selector : "";
    int64_t since_ns = clock_monotonic_ns() - (only ? *kit->stop_ns : inquiry->start_ns);
    struct text_list urls = {0};
    for (size_t i = 0; i < kit->wanted->count; i++) {
        const struct wanted_metric *metric = &kit->wanted->items[i];
        if (only && metric != only) {
            continue;
        }
        struct buffer query = {0};
        bool needs_braces = selector[0] != '\0' && selector[0] != '{';
        buffer_printf(&query, needs_braces ? "%s{%s}[%" PRId64 "s]" : "%s%s[%" PRId64 "s]",
                      metric->name, selector, since_ns / NS_PER_S + LOOKBACK_S);
        inquiry->asked[urls.count] = metric;
        add_url(inquiry, "/api/v1/query", "query", buffer_text(&query), &urls);
        if (query.failed) {
            fail_for_memory(inquiry);
        }
        buffer_free(&query);
    }
    archive_destroy(&inquiry->archive);
    inquiry->archive = archive_new(kit->wanted, inquiry->start_s, inquiry->end_s);
    if (!inquiry->archive) {
        fail_for_memory(inquiry);
    }
    ask(inquiry, &urls, false, on_samples);
    return inquiry->has_failed ? (struct archive_facts){0} : archive_survey(inquiry->archive);
}

/* False if there is no time left to wait. */
static bool pause_a_moment(const struct scrape_kit *kit)
{
    int64_t until_ns = clock_monotonic_ns() + ASK_AGAIN_NS;
    for (int64_t now_ns; (now_ns = clock_monotonic_ns()) < until_ns;) {
        if (now_ns >= min_i64(*kit->give_up_ns, *kit->stop_ns + kit->config->wait_ns)) {
            return false;
        }
        (void)nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL); /* Early is fine. */
    }
    return true;
}

/* The latest whole answer, which a later failure does not take away. NULL if there is none. */
static struct archive *ask_until_complete(struct inquiry *inquiry)
{
    struct archive *latest = NULL;
    for (bool may_wait = inquiry->kit->config->wait_ns > 0;;) {
        const struct wanted_metric *lagging = ask_samples(inquiry, NULL).lagging;
        if (inquiry->has_failed) {
            return latest;
        }
        archive_destroy(&latest);
        latest = inquiry->archive;
        inquiry->archive = NULL;
        if (!lagging || !may_wait) {
            return latest;
        }
        /* Only all metrics together show that one is no longer scraped. */
        for (int looks = 0; lagging && may_wait && looks < LOOKS_AT_ONE_METRIC; looks++) {
            may_wait = pause_a_moment(inquiry->kit);
            lagging = may_wait ? ask_samples(inquiry, lagging).lagging : NULL;
        }
    }
}

static void on_snapshot(void *context, const struct snapshot *snapshot)
{
    const struct inquiry *inquiry = context;
    struct snapshot moved = *snapshot;
    moved.time_ns += inquiry->start_ns;
    outbox_add(inquiry->kit->outbox, &moved);
}

static void warn(const struct inquiry *inquiry, struct archive_facts facts)
{
    const struct scrape_kit *kit = inquiry->kit;
    if (facts.servers == 0) {
        outbox_warn(kit->outbox,
                    "Server metrics: %s has no samples of the metrics that Throng looks for%s.",
                    caller_show_url(kit->config->prometheus.items[0]).text,
                    kit->config->selector ? "; check --server-metrics-selector" : "");
    }
    if (facts.servers > (int64_t)kit->plan->urls.count && !kit->config->selector) {
        outbox_warn(kit->outbox,
                    "Server metrics: the figures add up all %" PRId64 " instances that Prometheus "
                    "has. Name those under test with --server-metrics-selector.",
                    facts.servers);
    }
    if (facts.lagging) {
        outbox_warn(kit->outbox, "Server metrics: Prometheus had not yet scraped the end of the "
                                 "run, so the figures lack it; see --server-metrics-wait.");
    }
    if (facts.period_s * 4 > inquiry->end_s - inquiry->start_s) {
        outbox_warn(kit->outbox,
                    "Server metrics: Prometheus scrapes only every %.3g s, so the figures are "
                    "rough, and may hold load from before or after the run.",
                    facts.period_s);
    }
    if (facts.restarts > 0) {
        outbox_warn(kit->outbox, "Server metrics: a server's counters fell, as after a restart, so "
                                 "the totals lack what came just before that.");
    }
}

void query_run(const struct scrape_kit *kit, int64_t start_ns)
{
    struct inquiry inquiry = {.kit = kit, .start_ns = start_ns, .told_s = NAN};
    struct error error;
    if (!caller_renew_token(kit->caller, &error)) {
        outbox_warn(kit->outbox, "Server metrics: %.500s.", error.message);
    }
    ask_time(&inquiry);
    double ours_s = ns_to_s(clock_wall_ns() - (clock_monotonic_ns() - start_ns));
    double theirs_s = inquiry.told_s - ns_to_s(inquiry.told_ns - start_ns);
    inquiry.start_s = fabs(theirs_s - ours_s) > LEAST_SKEW_S ? theirs_s : ours_s;
    inquiry.end_s = inquiry.start_s + ns_to_s(*kit->stop_ns - start_ns);
    ask_types(&inquiry);
    struct archive *archive = ask_until_complete(&inquiry);
    if (archive) {
        struct archive_facts facts = archive_survey(archive);
        warn(&inquiry, facts);
        outbox_set_period(kit->outbox, s_to_ns(round(facts.period_s * 10) / 10));
        if (!archive_replay(archive, on_snapshot, &inquiry)) {
            fail_for_memory(&inquiry);
        }
    }
    if (inquiry.has_failed) {
        outbox_warn(kit->outbox, "Server metrics: %s", describe_failure(&inquiry).message);
    }
    archive_destroy(&archive);
    archive_destroy(&inquiry.archive);
}
