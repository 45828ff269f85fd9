#include "master/scrape/scrape.h"

#include <curl/curl.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/console.h"
#include "common/base/thread.h"
#include "master/scrape/poller.h"
#include "master/scrape/profile.h"
#include "master/scrape/query.h"

#define NAP_NS (10 * NS_PER_MS)
/* A longer wait is explained. */
#define SILENT_WAIT_NS (2 * NS_PER_S)

enum step {
    STEP_IDLE,
    STEP_PREPARING,
    STEP_READY,
    STEP_STOPPING_PROFILER,
    STEP_QUERYING,
    STEP_DONE,
};

struct scrape {
    struct scrape_kit kit;
    struct wanted wanted;
    struct outbox outbox;
    struct poller *poller;
    struct readings readings;
    pthread_t thread;
    bool has_thread;
    bool is_finished;
    _Atomic int step;
    _Atomic int64_t start_ns; /* these three are NEVER_NS until they are known */
    _Atomic int64_t stop_ns;
    _Atomic int64_t give_up_ns;
    int waits_for; /* the step that the master last saw, and when it is to explain it */
    int64_t explain_ns;
};

static void nap_until(int64_t until_ns)
{
    int64_t nap_ns = min_i64(max_i64(until_ns - clock_monotonic_ns(), 0), NAP_NS);
    (void)nanosleep(&(struct timespec){.tv_nsec = nap_ns}, NULL); /* Early is fine. */
}

static bool is_stopped(const struct scrape *scrape)
{
    return scrape->stop_ns != NEVER_NS;
}

static void read_while_load_runs(struct scrape *scrape)
{
    int64_t due_ns = NEVER_NS;
    while (!is_stopped(scrape)) {
        int64_t start_ns = scrape->start_ns;
        if (clock_monotonic_ns() >= due_ns) {
            poller_read(scrape->poller);
            due_ns = NEVER_NS;
        }
        if (due_ns == NEVER_NS && start_ns != NEVER_NS && scrape->poller) {
            due_ns = start_ns +
                     poller_next_ns(scrape->kit.config->period_ns, clock_monotonic_ns() - start_ns);
        }
        nap_until(due_ns);
    }
}

static void *work(void *context)
{
    struct scrape *scrape = context;
    const struct scrape_kit *kit = &scrape->kit;
    bool queries = kit->config->is_on && !scrape->poller;
    struct text_list profiled = {0};
    struct error error;
    if (kit->config->is_on && !caller_renew_token(kit->caller, &error)) {
        outbox_note(kit->outbox, "Warning: %.500s.", error.message);
    }
    if (queries) {
        query_try(kit);
    }
    if (kit->config->profiles && !is_stopped(scrape)) {
        profile_start(kit, &profiled);
    }
    if (scrape->poller && !is_stopped(scrape)) {
        poller_read(scrape->poller);
    }
    scrape->step = STEP_READY;
    read_while_load_runs(scrape);
    bool has_run = scrape->start_ns != NEVER_NS;
    /* First, since a server that writes its trace may answer nothing else. */
    if (has_run && scrape->poller) {
        poller_finish(scrape->poller);
    }
    if (profiled.count > 0) {
        scrape->step = STEP_STOPPING_PROFILER;
        profile_stop(kit, &profiled);
    }
    if (has_run && queries) {
        scrape->step = STEP_QUERYING;
        query_run(kit, scrape->start_ns);
    }
    text_list_free(&profiled);
    scrape->step = STEP_DONE;
    return NULL;
}

static bool start_curl(struct error *error)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK ||
           error_set(error, "cannot start libcurl: %s", curl_easy_strerror(code));
}

bool scrape_check(const struct plan *plan, const struct scrape_config *config, struct error *error)
{
    if (!config->is_on) {
        return true;
    }
    if (!start_curl(error)) {
        return false;
    }
    struct caller *caller = caller_new(plan, config);
    bool ok = caller ? caller_renew_token(caller, error) : error_out_of_memory(error);
    caller_destroy(&caller);
    curl_global_cleanup();
    return ok;
}

static bool equip(struct scrape *scrape, struct error *error)
{
    const struct scrape_config *config = scrape->kit.config;
    if (!wanted_make(&scrape->wanted, &config->metrics, error)) {
        return false;
    }
    bool ok = (scrape->kit.caller = caller_new(scrape->kit.plan, config)) != NULL;
    for (size_t i = 0; ok && i < scrape->wanted.named_count; i++) {
        ok = text_list_add(&scrape->readings.named,
                           span_of(scrape->wanted.items[scrape->wanted.named[i]].name));
    }
    if (ok && config->is_on && config->prometheus.count == 0) {
        ok = (scrape->poller = poller_new(&scrape->kit)) != NULL;
    }
    return ok || error_out_of_memory(error);
}

bool scrape_open(struct scrape **scrape, const struct plan *plan,
                 const struct scrape_config *config, struct error *error)
{
    *scrape = NULL;
    if (!config->is_on && !config->profiles) {
        return true;
    }
    struct scrape *self = malloc(sizeof *self);
    if (!self || !start_curl(error)) {
        free(self);
        return self ? false : error_out_of_memory(error);
    }
    *self = (struct scrape){
        .kit = {plan, config, &self->wanted, NULL, &self->outbox, &self->stop_ns,
                &self->give_up_ns},
        .outbox = {.lock = PTHREAD_MUTEX_INITIALIZER},
        .readings = {.period_ns = config->is_on ? config->period_ns : 0},
        .start_ns = NEVER_NS,
        .stop_ns = NEVER_NS,
        .give_up_ns = NEVER_NS,
    };
    *scrape = self;
    if (!equip(self, error)) {
        scrape_destroy(scrape);
    }
    return *scrape != NULL;
}

void scrape_destroy(struct scrape **scrape)
{
    struct scrape *self = *scrape;
    if (self) {
        scrape_finish(self, true);
        poller_destroy(&self->poller);
        caller_destroy(&self->kit.caller);
        readings_free(&self->readings);
        readings_free(&self->outbox.readings);
        text_list_free(&self->outbox.notes);
        curl_global_cleanup();
        free(self);
        *scrape = NULL;
    }
}

const struct readings *scrape_readings(const struct scrape *scrape)
{
    return scrape ? &scrape->readings : NULL;
}

static void start_thread(struct scrape *scrape)
{
    scrape->step = STEP_PREPARING;
    int problem = thread_start(&scrape->thread, work, scrape);
    scrape->has_thread = problem == 0;
    if (problem != 0) {
        scrape->step = STEP_DONE;
        outbox_warn(&scrape->outbox, "No server metrics and no profile: cannot start a thread: %s.",
                    strerror(problem));
    }
}

static void explain_wait(struct scrape *scrape, int step)
{
    static const char *const reasons[] = {
        [STEP_PREPARING] = "Waiting for the server's profiler or metrics before the start.",
        [STEP_READY] = "Waiting for the last reading of the server's metrics.",
        [STEP_STOPPING_PROFILER] = "Waiting for the server to write its trace; Ctrl-C skips that.",
        [STEP_QUERYING] = "Waiting for Prometheus to scrape the end of the run; Ctrl-C skips that.",
    };
    outbox_print_notes(&scrape->outbox);
    if (step != scrape->waits_for) {
        scrape->waits_for = step;
        scrape->explain_ns = clock_monotonic_ns() + SILENT_WAIT_NS;
    } else if (clock_monotonic_ns() >= scrape->explain_ns) {
        scrape->explain_ns = NEVER_NS;
        console_note("%s", reasons[step]);
    }
}

bool scrape_prepare(struct scrape *scrape)
{
    if (!scrape) {
        return true;
    }
    if (scrape->step == STEP_IDLE) {
        start_thread(scrape);
    }
    if (scrape->step == STEP_PREPARING) {
        explain_wait(scrape, STEP_PREPARING);
        return false;
    }
    outbox_print_notes(&scrape->outbox);
    return true;
}

void scrape_begin(struct scrape *scrape, int64_t start_ns)
{
    if (scrape) {
        scrape->start_ns = start_ns;
    }
}

void scrape_collect(struct scrape *scrape)
{
    if (scrape) {
        outbox_print_notes(&scrape->outbox);
        if (scrape->start_ns != NEVER_NS) {
            outbox_deliver(&scrape->outbox, scrape->start_ns, &scrape->readings);
        }
    }
}

static bool was_found(const struct readings *readings, size_t column)
{
    size_t number = column - COLUMN_NAMED_LEVEL;
    const bool *has = readings->has;
    return has[column] || (column >= COLUMN_NAMED_LEVEL && number < SERVER_MAX_NAMED &&
                           (has[COLUMN_NAMED_GROWTH + number] ||
                            (has[COLUMN_NAMED_SUM + number] && has[COLUMN_NAMED_COUNT + number])));
}

static void warn_of_missing(struct scrape *scrape)
{
    const struct readings *readings = &scrape->readings;
    bool has_users = false;
    for (size_t i = 0; i < scrape->wanted.count; i++) {
        const struct wanted_metric *metric = &scrape->wanted.items[i];
        has_users |= metric->is_users;
        if (metric->is_users && metric->column < COLUMN_NAMED_GROWTH &&
            !was_found(readings, metric->column)) {
            outbox_warn(&scrape->outbox, "Server metrics: no reading had %s; check its name.",
                        metric->name);
        }
    }
    if (!has_users && readings->cell_count == 0) {
        outbox_warn(&scrape->outbox, "Server metrics: the server has none that Throng knows. Name "
                                     "its own with --server-metric.");
    }
}

/* True when the readings are complete and the profiler has stopped. */
static bool wind_up(struct scrape *scrape, bool is_hasty)
{
    if (!scrape || scrape->is_finished) {
        return true;
    }
    int64_t now_ns = clock_monotonic_ns();
    scrape->give_up_ns = min_i64(scrape->give_up_ns, is_hasty ? now_ns : NEVER_NS);
    scrape->stop_ns = min_i64(scrape->stop_ns, now_ns);
    int step = scrape->step;
    if (step != STEP_IDLE && step != STEP_DONE) {
        explain_wait(scrape, step);
        return false;
    }
    if (scrape->has_thread) {
        (void)pthread_join(scrape->thread, NULL); /* It fails only for a thread that is not ours. */
    }
    scrape->is_finished = true;
    scrape_collect(scrape);
    if (scrape->readings.count > 0 && !scrape->kit.config->is_optional) {
        warn_of_missing(scrape);
    }
    if (scrape->outbox.is_out_of_memory) {
        outbox_warn(&scrape->outbox, "Server metrics: out of memory, so some readings are lost.");
    }
    scrape_collect(scrape);
    return true;
}

/* Signals are blocked, and nothing takes them while the loop stands still. */
static bool is_signalled(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1 ||
            sigismember(&pending, SIGHUP) == 1);
}

void scrape_finish(struct scrape *scrape, bool is_hasty)
{
    while (!wind_up(scrape, is_hasty || is_signalled())) {
        nap_until(NEVER_NS);
    }
}
