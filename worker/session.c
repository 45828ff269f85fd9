#include "worker/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/protocol/channel.h"
#include "common/protocol/clock_offset.h"
#include "worker/load/load.h"
#include "worker/preparation/errand.h"

/* Round trips made in quick succession before a worker is ready, so its clock is set well. */
#define FIRST_CLOCK_SAMPLES 8
/* The first calls are lost if the link is still shaking hands, so the pause between them doubles.
 */
#define FIRST_JOINING_PERIOD_NS NS_PER_MS
#define JOINING_PERIOD_NS (50 * NS_PER_MS)
/* After an interval ends, so that one report holds all of it. */
#define REPORT_DELAY_NS (15 * NS_PER_MS)
#define WAITING_NOTE_PERIOD_NS (10 * NS_PER_S)
/* How long a worker that must go tries to tell the master. */
#define FAREWELL_NS (2 * NS_PER_S)
/* How long one that has drained after a signal waits for a silent master. */
#define LEAVING_PATIENCE_NS (5 * NS_PER_S)

struct session {
    struct session_setup setup;
    int64_t run_id;
    struct channel channel;
    struct clock_offset clock;
    struct catalog *catalog;
    struct preparation preparation;
    struct errand_runner *errand;
    int64_t next_waiting_note_ns;
    struct load *load;
    struct buffer scratch;
    struct timer beat;
    struct timer report;
    int64_t last_beat_ns;
    int64_t silence_ns;
    int64_t master_start_ns;
    int64_t reports;
    bool owes_ready;
    bool leaving;
    /* Once the last parcel is posted, the session ends with `outcome` when that is acknowledged. */
    bool closing;
    int64_t give_up_ns;
    struct session_outcome outcome;
    bool ended;
};

static int64_t now_ns(const struct session *session)
{
    return loop_now_ns(session->setup.loop);
}

static void end(struct session *session)
{
    if (!session->ended) {
        session->ended = true;
        loop_cancel(session->setup.loop, &session->beat);
        loop_cancel(session->setup.loop, &session->report);
        preparation_stop(&session->preparation);
        errand_runner_destroy(&session->errand);
        load_destroy(&session->load);
        session->outcome.run_id = session->run_id;
        session->setup.on_end(session->setup.context, &session->outcome);
    }
}

static void end_as(struct session *session, enum session_end how, const char *cause)
{
    if (session->outcome.end == SESSION_DONE) {
        session->outcome.end = how;
        session->outcome.exit_code =
            session->load ? EXIT_CODE_INCOMPLETE : EXIT_CODE_COULD_NOT_START;
        error_set(&session->outcome.error, "%s", cause);
    }
    end(session);
}

static void send_message(struct session *session, struct message *message)
{
    message->run_id = session->run_id;
    if (message_write(message, &session->scratch)) {
        session->setup.send(session->setup.context, buffer_span(&session->scratch));
    }
}

static void send_chunks(struct session *session)
{
    struct message message = {.type = MESSAGE_CHUNK};
    while (channel_next_chunk(&session->channel, now_ns(session), &message.chunk)) {
        send_message(session, &message);
    }
}

static void post(struct session *session, struct parcel *parcel)
{
    if (parcel_write(parcel, session->catalog, &session->scratch)) {
        channel_post(&session->channel, buffer_span(&session->scratch));
        send_chunks(session);
    } else {
        session->channel.broken = true;
    }
}

static void post_failure(struct session *session, enum exit_code code, const struct error *error)
{
    struct parcel parcel = {.type = PARCEL_FAILURE, .failure = {code, *error}};
    post(session, &parcel);
    session->outcome =
        (struct session_outcome){.end = SESSION_FAILED, .exit_code = code, .error = *error};
    session->closing = true;
    session->give_up_ns = min_i64(session->give_up_ns, now_ns(session) + FAREWELL_NS);
}

static void post_out_of_memory(struct session *session)
{
    struct error error;
    error_out_of_memory(&error);
    post_failure(session, session->load ? EXIT_CODE_INCOMPLETE : EXIT_CODE_COULD_NOT_START, &error);
}

static void beat_soon(struct session *session)
{
    loop_arm(session->setup.loop, &session->beat, 0);
}

/* Only time in which this process ran counts, or it would blame the master for its own pause. */
static void count_silence(struct session *session)
{
    int64_t beat_ns = now_ns(session);
    session->silence_ns += min_i64(beat_ns - session->last_beat_ns, 2 * HEARTBEAT_PERIOD_NS);
    session->last_beat_ns = beat_ns;
}

static void on_beat(struct timer *timer)
{
    struct session *session = CONTAINER_OF(timer, struct session, beat);
    count_silence(session);
    int64_t timeout_ns =
        session->run_id ? session->setup.master_timeout_ns : session->setup.master_wait_ns;
    if (session->leaving && session->closing) {
        timeout_ns = min_i64(timeout_ns, LEAVING_PATIENCE_NS);
    }
    if (session->channel.broken) {
        end_as(session, SESSION_FAILED, "out of memory for messages");
        return;
    }
    if ((timeout_ns > 0 && session->silence_ns > timeout_ns) ||
        now_ns(session) >= session->give_up_ns) {
        end_as(session, SESSION_MASTER_SILENT, "");
        return;
    }
    struct message message = {.type = MESSAGE_HEARTBEAT,
                              .heartbeat = {.processes = session->setup.processes,
                                            .served_run_id = session->setup.served_run_id,
                                            .leaving = session->leaving}};
    snprintf(message.heartbeat.name, sizeof message.heartbeat.name, "%s", session->setup.name);
    if (session->load) {
        load_describe(session->load, &message.heartbeat);
    }
    message.heartbeat.sent_ns = now_ns(session);
    send_message(session, &message);
    send_chunks(session);
    int64_t joining_ns = min_i64(session->silence_ns + FIRST_JOINING_PERIOD_NS, JOINING_PERIOD_NS);
    int64_t period_ns = session->run_id ? HEARTBEAT_PERIOD_NS : joining_ns;
    loop_arm(session->setup.loop, timer, now_ns(session) + period_ns);
}

static int64_t start_ns(const struct session *session)
{
    return session->master_start_ns - clock_offset_ns(&session->clock);
}

static void schedule_report(struct session *session)
{
    int64_t next_interval = interval_of(now_ns(session) - start_ns(session)) + 1;
    loop_arm(session->setup.loop, &session->report,
             start_ns(session) + next_interval * INTERVAL_NS + REPORT_DELAY_NS);
}

static void on_report(struct timer *timer)
{
    struct session *session = CONTAINER_OF(timer, struct session, report);
    struct parcel parcel = {.type = PARCEL_REPORT};
    parcel.report.sequence = session->reports++;
    parcel.report.clock_uncertainty_ns = clock_offset_uncertainty_ns(&session->clock);
    if (load_report(session->load, &parcel.report)) {
        post(session, &parcel);
        session->closing = parcel.report.final;
    } else {
        load_abort(session->load);
        post_out_of_memory(session);
    }
    parcel_free(&parcel);
    if (session->closing) {
        loop_cancel(session->setup.loop, timer);
    } else {
        schedule_report(session);
    }
}

static void on_load_news(void *context)
{
    struct session *session = context;
    beat_soon(session);
    if (load_is_finished(session->load) && !session->closing) {
        loop_arm(session->setup.loop, &session->report, 0);
    }
}

static void begin_load(struct session *session, int64_t master_start_ns)
{
    struct load_setup setup = {
        .loop = session->setup.loop,
        .transport = session->setup.transport,
        .plan = &session->preparation.plan,
        .maker = &session->preparation.maker,
        .workload = &session->preparation.workload,
        .script = session->preparation.script,
        .server_info = buffer_span(&session->preparation.probe.server_info),
        .catalog = session->catalog,
        .read_cpu_ns = session->setup.read_cpu_ns,
        .read_cpu_wait_ns = session->setup.read_cpu_wait_ns,
        .on_news = on_load_news,
        .context = session,
    };
    errand_runner_destroy(&session->errand);
    session->load = load_new(&setup);
    if (!session->load) {
        post_out_of_memory(session);
        return;
    }
    session->master_start_ns = master_start_ns;
    session->give_up_ns = NEVER_NS; /* If it was about to leave, it now has a part to hand over. */
    schedule_report(session);
    session->setup.note(session->setup.context, "Sending load.");
}

static void post_ready_if_due(struct session *session)
{
    if (session->owes_ready && session->clock.samples >= FIRST_CLOCK_SAMPLES) {
        const struct plan *plan = &session->preparation.plan;
        struct parcel parcel = {
            .type = PARCEL_READY,
            .ready = {plan->models.items[0], plan->provider, plan->scale, session->setup.quota}};
        session->owes_ready = false;
        post(session, &parcel);
    }
}

static void on_prepared(struct preparation *preparation, enum exit_code code,
                        const struct error *error)
{
    struct session *session = CONTAINER_OF(preparation, struct session, preparation);
    if (code == EXIT_CODE_DONE) {
        session->owes_ready = true;
        post_ready_if_due(session);
    } else {
        post_failure(session, code, error);
    }
}

static void post_waiting(struct session *session, const char *cause)
{
    if (now_ns(session) >= session->next_waiting_note_ns) {
        struct parcel parcel = {.type = PARCEL_WAITING};
        error_set(&parcel.news.cause, "%s", cause);
        post(session, &parcel);
        session->next_waiting_note_ns = now_ns(session) + WAITING_NOTE_PERIOD_NS;
    }
}

static void on_probe_waiting(struct preparation *preparation, const char *cause)
{
    post_waiting(CONTAINER_OF(preparation, struct session, preparation), cause);
}

static void on_trial_waiting(void *context, const char *cause)
{
    struct error text;
    error_set(&text, "a trial request failed (%s)", cause);
    post_waiting(context, text.message);
}

static void on_errand_done(void *context, const struct errand_news *news)
{
    struct parcel parcel = {.type = PARCEL_ERRAND_DONE, .news = *news};
    post(context, &parcel);
}

static void begin_errand(struct session *session, const struct errand *errand)
{
    struct errand_setup setup = {
        .preparation = &session->preparation,
        .errand = *errand,
        .on_done = on_errand_done,
        .on_waiting = on_trial_waiting,
        .context = session,
    };
    errand_runner_destroy(&session->errand);
    session->errand = errand_runner_new(&setup);
    if (!session->errand) {
        post_out_of_memory(session);
    }
}

static void take_orders(struct session *session, const struct orders *orders)
{
    clock_offset_add(&session->clock, orders->echo_ns, orders->master_ns, now_ns(session));
    if (session->clock.samples < FIRST_CLOCK_SAMPLES) {
        beat_soon(session);
    }
    session->outcome.has_sequel = orders->sequel == SEQUEL_FOLLOWS;
    if (orders->dismissed) {
        bool is_over = session->closing ||
                       ((session->leaving || orders->sequel != SEQUEL_NONE) && !session->load);
        if (!is_over) {
            end_as(session, SESSION_FAILED,
                   session->load ? "the master ended the run without this worker's last report"
                                 : "the master ended the run before this worker had a part in it");
        }
        end(session);
        return;
    }
    post_ready_if_due(session);
    if (orders->start_ns < NEVER_NS && !session->load && !session->closing &&
        session->preparation.is_ready) {
        begin_load(session, orders->start_ns);
    }
    if (session->load) {
        load_follow(session->load, orders, start_ns(session));
        if (session->leaving) {
            load_leave(session->load);
        }
    }
}

static void take_chunk(struct session *session, const struct chunk *chunk)
{
    channel_receive(&session->channel, chunk, now_ns(session));
    struct span bytes;
    while (channel_next_parcel(&session->channel, &bytes) && !session->load && !session->closing) {
        struct parcel parcel;
        bool is_read = parcel_read(bytes, session->catalog, &parcel);
        if (is_read && parcel.type == PARCEL_PLAN) {
            session->owes_ready = false;
            errand_runner_destroy(&session->errand);
            preparation_start(&session->preparation, &parcel);
        } else if (is_read && parcel.type == PARCEL_ERRAND && session->preparation.is_ready) {
            begin_errand(session, &parcel.errand);
        } else {
            struct error error;
            error_set(&error, "cannot read the master's plan; run the same release on both");
            post_failure(session, EXIT_CODE_COULD_NOT_START, &error);
        }
        parcel_free(&parcel);
    }
    send_chunks(session);
    if (session->closing && channel_is_flushed(&session->channel)) {
        end(session);
    }
}

static void take_refusal(struct session *session)
{
    if (session->run_id == 0) {
        end_as(session, SESSION_FAILED, "the master takes no more workers");
    } else if (session->load) {
        end_as(session, SESSION_FAILED, "the master was replaced in the middle of the run");
    } else {
        end_as(session, SESSION_MASTER_REPLACED, "");
    }
}

void session_receive(struct session *session, struct span bytes)
{
    struct message message;
    enum message_status status = session->ended ? MESSAGE_MALFORMED : message_read(bytes, &message);
    if (status == MESSAGE_OTHER_VERSION) {
        char cause[160];
        snprintf(cause, sizeof cause,
                 "the master speaks protocol version %" PRId64 " and this worker version %d; "
                 "run the same release on both",
                 message.version, PROTOCOL_VERSION);
        end_as(session, SESSION_FAILED, cause);
    }
    if (status != MESSAGE_VALID) {
        return;
    }
    if (message.type == MESSAGE_ORDERS && session->run_id == 0 && message.run_id != 0) {
        session->run_id = message.run_id;
        session->setup.note(session->setup.context, "Joined the master.");
    }
    if (message.run_id != session->run_id) {
        return;
    }
    session->silence_ns = 0;
    if (message.type == MESSAGE_ORDERS) {
        take_orders(session, &message.orders);
    } else if (message.type == MESSAGE_CHUNK && session->run_id != 0) {
        take_chunk(session, &message.chunk);
    } else if (message.type == MESSAGE_REFUSAL) {
        take_refusal(session);
    }
}

void session_leave(struct session *session)
{
    if (session->ended) {
        return;
    }
    if (session->run_id == 0) {
        end(session);
        return;
    }
    if (session->leaving || !session->load) {
        session->give_up_ns = min_i64(session->give_up_ns, now_ns(session) + FAREWELL_NS);
    }
    if (session->load && session->leaving) {
        load_abort(session->load);
    } else if (session->load) {
        session->setup.note(
            session->setup.context,
            "Handing the load over to other workers. Signal again to stop at once.");
        load_leave(session->load);
    }
    session->leaving = true;
    beat_soon(session);
}

struct session *session_new(const struct session_setup *setup)
{
    struct session *session = malloc(sizeof *session);
    if (!session) {
        return NULL;
    }
    *session = (struct session){
        .setup = *setup,
        .catalog = catalog_new(),
        .preparation = {.probe = {.loop = setup->loop, .transport = setup->transport},
                        .own = setup->credentials,
                        .make_room = setup->make_room,
                        .on_done = on_prepared,
                        .on_waiting = on_probe_waiting},
        .beat = {.on_due = on_beat},
        .report = {.on_due = on_report},
        .last_beat_ns = loop_now_ns(setup->loop),
        .give_up_ns = NEVER_NS,
    };
    loop_arm(setup->loop, &session->beat, session->last_beat_ns + setup->delay_ns);
    if (!session->catalog) {
        session_destroy(&session);
    }
    return session;
}

void session_destroy(struct session **session)
{
    struct session *self = *session;
    if (self) {
        loop_cancel(self->setup.loop, &self->beat);
        loop_cancel(self->setup.loop, &self->report);
        load_destroy(&self->load);
        errand_runner_destroy(&self->errand);
        preparation_free(&self->preparation);
        channel_free(&self->channel);
        catalog_destroy(&self->catalog);
        buffer_free(&self->scratch);
        free(self);
        *session = NULL;
    }
}
