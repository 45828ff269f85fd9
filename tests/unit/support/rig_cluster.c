#include "tests/unit/support/rig_cluster.h"

#include <stdio.h>

#include "tests/unit/support/check.h"
#include "tests/unit/support/rig_figures.h"

#define EPOCH_NS (100000 * NS_PER_S)
#define LONGEST_RUN_NS (7200 * NS_PER_S)
/* Each turn takes a nanosecond, so a loop that spins would otherwise hang the test. */
#define MAX_TURNS_PER_MS 100000

struct rig_packet {
    LIST_ENTRY(rig_packet) among_all;
    struct timer arrival;
    struct rig_worker *worker;
    bool to_master;
    int64_t lease_until_ns;
    size_t size;
    char bytes[];
};

static int64_t now_ns(const struct rig *rig)
{
    return loop_now_ns(rig->world.loop);
}

static void on_arrival(struct timer *timer)
{
    struct rig_packet *packet = CONTAINER_OF(timer, struct rig_packet, arrival);
    struct rig_worker *worker = packet->worker;
    struct span bytes = {packet->bytes, packet->size};
    if (!packet->to_master) {
        worker->transport.lease_until_ns =
            max_i64(worker->transport.lease_until_ns, packet->lease_until_ns);
        session_receive(worker->session, bytes);
    } else if (!worker->rig->ended) {
        coordinator_receive(worker->rig->coordinator, span_of(worker->name), bytes);
    }
    LIST_REMOVE(packet, among_all);
    free(packet);
}

static void transmit(struct rig_worker *worker, bool to_master, struct span bytes)
{
    struct rig *rig = worker->rig;
    const struct rig_link *link = &worker->link;
    struct message message;
    require(message_read(bytes, &message) == MESSAGE_VALID);
    int64_t lease_until_ns = 0;
    if (message.type == MESSAGE_ORDERS && message.orders.start_ns < NEVER_NS) {
        rig->server.start_ns = message.orders.start_ns;
        lease_until_ns = message.orders.start_ns + message.orders.lease_until_ns;
    }
    bool is_dropped_report = to_master && link->drops_reports && message.type == MESSAGE_CHUNK;
    if ((to_master ? link->cut_to_master : link->cut_to_worker) || is_dropped_report ||
        random_uniform(&rig->random) < link->loss) {
        return;
    }
    int copies = random_uniform(&rig->random) < link->duplication ? 2 : 1;
    for (int i = 0; i < copies; i++) {
        struct rig_packet *packet = malloc(sizeof *packet + bytes.size);
        require(packet);
        *packet = (struct rig_packet){.arrival = {.on_due = on_arrival},
                                      .worker = worker,
                                      .to_master = to_master,
                                      .lease_until_ns = lease_until_ns,
                                      .size = bytes.size};
        memcpy(packet->bytes, bytes.data, bytes.size);
        LIST_INSERT_HEAD(&rig->packets, packet, among_all);
        int64_t jitter_ns = (int64_t)(random_uniform(&rig->random) * (double)link->jitter_ns);
        rig_process_arm(to_master ? &rig->master : &worker->process, &packet->arrival,
                        now_ns(rig) + link->delay_ns + jitter_ns);
    }
}

static void send_to_worker(void *context, struct span peer, struct span message)
{
    struct rig *rig = context;
    for (size_t i = 0; i < rig->worker_count; i++) {
        if (span_is(peer, rig->workers[i].name)) {
            transmit(&rig->workers[i], false, message);
        }
    }
}

static void send_to_master(void *context, struct span message)
{
    transmit(context, true, message);
}

static void keep_note(void *context, const char *text)
{
    buffer_printf(&((struct rig *)context)->notes, "%s\n", text);
}

static void ignore_note(void *context, const char *text)
{
    (void)context;
    (void)text;
}

static void ignore_start(void *context, const struct plan *plan, int64_t workers, int64_t lead_ns)
{
    (void)lead_ns;
    (void)context;
    (void)plan;
    (void)workers;
}

static void ignore_progress(void *context, const struct progress *progress)
{
    (void)context;
    (void)progress;
}

static void on_master_end(void *context)
{
    struct rig *rig = context;
    require(!rig->ended);
    rig->ended = true;
}

static void on_worker_end(void *context, const struct session_outcome *outcome)
{
    struct rig_worker *worker = context;
    require(!worker->ended);
    worker->ended = true;
    worker->outcome = *outcome;
}

static int64_t read_no_cpu_ns(void)
{
    return 0;
}

static bool make_room(int64_t connections, int64_t machine_connections, struct error *error)
{
    (void)machine_connections;
    return connections <= 1000 || error_set(error, "room for only 1000 connections");
}

struct rig *rig_new(void)
{
    struct rig *rig = calloc(1, sizeof *rig);
    require(rig);
    rig->plan = (struct plan){
        .stream = true,
        .prompt_tokens = 10,
        .max_tokens = 11,
        .stop_timeout_ns = 30 * NS_PER_S,
        .request_timeout_ns = 600 * NS_PER_S,
        .lease_ns = 3 * NS_PER_S,
        .seed = 7,
    };
    require(text_list_add(&rig->plan.urls, span_of("http://127.0.0.1")));
    rig->config.expect_workers_max_wait_ns = 60 * NS_PER_S;
    rig->config.worker_timeout_ns = 10 * NS_PER_S;
    rig->read_cpu_ns = read_no_cpu_ns;
    rig->link.delay_ns = 100 * NS_PER_US;
    rig_process_init(&rig->world, EPOCH_NS, 0);
    rig_process_init(&rig->master, EPOCH_NS, 0);
    rig_server_init(&rig->server, rig->world.loop);
    rig->server.reply = (struct rig_reply){200, 200 * NS_PER_MS, 20 * NS_PER_MS, 11, 1, 10};
    return rig;
}

void rig_destroy(struct rig **rig)
{
    struct rig *self = *rig;
    coordinator_destroy(&self->coordinator);
    for (size_t i = 0; i < self->worker_count; i++) {
        session_destroy(&self->workers[i].session);
        loop_destroy(&self->workers[i].process.loop);
    }
    for (struct rig_packet *packet = LIST_FIRST(&self->packets), *next; packet; packet = next) {
        next = LIST_NEXT(packet, among_all);
        free(packet);
    }
    loop_destroy(&self->master.loop);
    loop_destroy(&self->world.loop);
    rig_server_free(&self->server);
    plan_free(&self->plan);
    buffer_free(&self->notes);
    free(self);
    *rig = NULL;
}

void rig_set_latency(struct rig *rig, int64_t latency_ms)
{
    rig->server.reply.first_event_ns = latency_ms * NS_PER_MS;
    rig->server.reply.events = rig->plan.max_tokens = 1;
}

struct rig_worker *rig_add_worker(struct rig *rig, int64_t clock_offset_ns)
{
    require(rig->worker_count < RIG_MAX_WORKERS);
    size_t number = rig->worker_count++;
    struct rig_worker *worker = &rig->workers[number];
    worker->rig = rig;
    worker->link = rig->link;
    snprintf(worker->name, sizeof worker->name, "w%d", (int)number);
    rig_process_init(&worker->process, now_ns(rig), clock_offset_ns);
    rig_transport_init(&worker->transport, &rig->server, &worker->process, number);
    struct session_setup setup = {
        .loop = worker->process.loop,
        .transport = &worker->transport.base,
        .name = worker->name,
        .processes = rig->processes,
        .quota = rig->quota,
        .master_timeout_ns = 60 * NS_PER_S,
        .read_cpu_ns = rig->read_cpu_ns,
        .make_room = make_room,
        .send = send_to_master,
        .note = ignore_note,
        .on_end = on_worker_end,
        .context = worker,
    };
    worker->session = session_new(&setup);
    require(worker->session);
    return worker;
}

void rig_open(struct rig *rig, size_t workers)
{
    rig->config.expect_workers = max_i64(rig->config.expect_workers, (int64_t)workers);
    rig->random = random_for(rig->plan.seed, RANDOM_SIMULATOR, 0);
    struct coordinator_setup setup = {
        .loop = rig->master.loop,
        .plan = &rig->plan,
        .config = &rig->config,
        .run_id = 42,
        .send = send_to_worker,
        .note = keep_note,
        .on_start = ignore_start,
        .keeps_history = rig->on_progress,
        .shows_result = rig->on_progress,
        .on_progress = rig->on_progress ? rig->on_progress : ignore_progress,
        .on_report = rig->on_report,
        .on_end = on_master_end,
        .context = rig,
    };
    rig->coordinator = coordinator_new(&setup);
    require(rig->coordinator);
    for (size_t i = 0; i < workers; i++) {
        rig_add_worker(rig, 0);
    }
}

/* Moves every clock to the next timer of any process, but no further than `until_ns`. */
static void take_turn(struct rig *rig, int64_t until_ns)
{
    int64_t next_ns = min_i64(rig_process_next_ns(&rig->world), rig_process_next_ns(&rig->master));
    for (size_t i = 0; i < rig->worker_count; i++) {
        next_ns = min_i64(next_ns, rig_process_next_ns(&rig->workers[i].process));
    }
    next_ns = min_i64(next_ns, until_ns);
    bool is_same_ms = next_ns / NS_PER_MS == now_ns(rig) / NS_PER_MS;
    rig->turns_this_ms = is_same_ms ? rig->turns_this_ms + 1 : 0;
    require(rig->turns_this_ms < MAX_TURNS_PER_MS);
    rig_process_advance(&rig->world, next_ns);
    rig_process_advance(&rig->master, next_ns);
    for (size_t i = 0; i < rig->worker_count; i++) {
        rig_process_advance(&rig->workers[i].process, next_ns);
    }
}

static void run_to(struct rig *rig, int64_t until_ns)
{
    while (now_ns(rig) < until_ns) {
        take_turn(rig, until_ns);
    }
}

void rig_run_until(struct rig *rig, double run_s)
{
    while (rig->server.start_ns == NEVER_NS) {
        require(!rig->ended);
        take_turn(rig, NEVER_NS);
    }
    run_to(rig, rig->server.start_ns + s_to_ns(run_s));
}

void rig_run_for(struct rig *rig, double duration_s)
{
    run_to(rig, now_ns(rig) + s_to_ns(duration_s));
}

static void check_accounts(const struct window *window, bool lost_a_worker)
{
    if (window->stats) {
        assert_true(lost_a_worker ? window_lost(window) >= 0 : window_lost(window) == 0);
        assert_int_equal(stats_samples(window->stats, SERIES_E2E_MS),
                         stats_count(window->stats, SERIES_OK));
    }
}

const struct result *rig_finish(struct rig *rig)
{
    while (!rig->ended) {
        require(now_ns(rig) < EPOCH_NS + LONGEST_RUN_NS);
        take_turn(rig, EPOCH_NS + LONGEST_RUN_NS);
    }
    const struct result *result =
        coordinator_conclude(rig->coordinator, 0, &rig->exit_code, &rig->error);
    if (result) {
        rig->exit_code = result_exit_code(result, rig->config.max_error_rate);
        check_accounts(&result->whole_run, rig_lost_workers(result) > 0);
        check_accounts(&result->steady_state, rig_lost_workers(result) > 0);
    }
    return result;
}

const struct result *rig_run(struct rig *rig, size_t workers)
{
    rig_open(rig, workers);
    return rig_result(rig);
}

const struct result *rig_result(struct rig *rig)
{
    const struct result *result = rig_finish(rig);
    if (!result) {
        fail_msg("no result: %s", rig->error.message);
        abort();
    }
    return result;
}

double rig_now_s(const struct rig *rig)
{
    return ns_to_s(now_ns(rig) - rig->server.start_ns);
}

void rig_resume(struct rig *rig, struct rig_process *process)
{
    rig_process_resume(process, now_ns(rig));
}

void rig_kill(struct rig_worker *worker)
{
    session_destroy(&worker->session);
    worker->process.halted = true;
}
