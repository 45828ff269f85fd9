#include "worker/worker_process.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/base/console.h"
#include "common/base/signals.h"
#include "common/link/link.h"
#include "common/protocol/message.h"
#include "worker/session.h"
#include "worker/transport/http_transport.h"

#define LINGER_NS (200 * NS_PER_MS)
#define HANDSHAKE_CHECK_NS (500 * NS_PER_MS)
/* One or two can come from a master that is just starting or ending. */
#define HANDSHAKES_TO_GIVE_UP 5
/* So that a worker that stays does not pester a master that turns it away. */
#define PAUSE_AFTER_FAILURE_NS NS_PER_S

struct process {
    const struct worker_config *config;
    char name[WORKER_NAME_CAPACITY];
    struct loop *loop;
    struct signals signals;
    struct link *link;
    struct session *session;
    struct timer handshake_check;
    struct watch tether;
    struct session_outcome outcome;
    struct error last_complaint;
    int64_t served_run_id;
    bool heard_master;
    bool must_end;
};

/* `throng run` shares the terminal with its workers, and speaks for them. */
static bool is_local(const struct process *process)
{
    return span_starts_with(span_of(process->config->master_host), LINK_IPC_PREFIX);
}

static void send_to_master(void *context, struct span message)
{
    struct process *process = context;
    link_send(process->link, span_of(""), message);
}

static void note(void *context, const char *text)
{
    const struct process *process = context;
    if (!is_local(process)) {
        console_note("%s: %s", process->name, text);
    }
}

static void on_end(void *context, const struct session_outcome *outcome)
{
    struct process *process = context;
    process->outcome = *outcome;
    loop_stop(process->loop);
}

static void on_message(void *context, struct span peer, struct span message)
{
    (void)peer;
    struct process *process = context;
    process->heard_master = true;
    session_receive(process->session, message);
}

static void on_signal(struct signals *signals, int number)
{
    struct process *process = CONTAINER_OF(signals, struct process, signals);
    if (number != SIGCHLD) {
        process->must_end = true;
        session_leave(process->session);
    }
}

/* The link went through the same connection, so there is nobody left to report to. */
static void on_tether(struct watch *watch, uint32_t epoll_events)
{
    (void)epoll_events;
    struct process *process = CONTAINER_OF(watch, struct process, tether);
    struct session_outcome outcome = {.end = SESSION_FAILED, .exit_code = EXIT_CODE_INCOMPLETE};
    error_set(&outcome.error, "standard input has closed (--tethered)");
    process->must_end = true;
    on_end(process, &outcome);
}

static void check_handshakes(struct timer *timer)
{
    struct process *process = CONTAINER_OF(timer, struct process, handshake_check);
    if (process->heard_master) {
        return;
    }
    if (link_failed_handshakes(process->link) < HANDSHAKES_TO_GIVE_UP) {
        loop_arm(process->loop, timer, loop_now_ns(process->loop) + HANDSHAKE_CHECK_NS);
        return;
    }
    struct session_outcome outcome = {.end = SESSION_FAILED,
                                      .exit_code = EXIT_CODE_COULD_NOT_START};
    error_set(&outcome.error,
              "%s:%" PRId64 " refuses this worker's handshake. Give master and worker the same "
              "secret (THRONG_SECRET or --secret-file) or both --plaintext, and check that the "
              "port is the master's.",
              process->config->master_host, process->config->master_port);
    on_end(process, &outcome);
}

static bool is_known_host(const char *host)
{
    struct addrinfo *found = NULL;
    bool is_known = strchr(host, ':') || getaddrinfo(host, NULL, NULL, &found) == 0;
    if (found) {
        freeaddrinfo(found);
    }
    return is_known;
}

static bool awaits_sequel(const struct process *process)
{
    return process->outcome.end == SESSION_DONE && process->outcome.has_sequel;
}

static void explain_silence(struct process *process)
{
    const struct worker_config *config = process->config;
    struct error *error = &process->outcome.error;
    if (process->heard_master && process->must_end) {
        error_set(error, "lost the master at %s:%" PRId64 ", and left without its answer",
                  config->master_host, config->master_port);
    } else if (process->heard_master) {
        error_set(error,
                  "lost the master at %s:%" PRId64 ": it stopped answering (--master-timeout %g s)",
                  config->master_host, config->master_port, ns_to_s(config->master_timeout_ns));
    } else if (is_known_host(config->master_host)) {
        error_set(error,
                  "no master answered at %s:%" PRId64
                  " within %g s. Start it, check --master-host, --master-port and the master's "
                  "--master-bind-host, or raise --master-wait.",
                  config->master_host, config->master_port, ns_to_s(config->master_wait_ns));
    } else {
        error_set(error,
                  "the master's name %s did not resolve within %g s. Check --master-host, or raise "
                  "--master-wait.",
                  config->master_host, ns_to_s(config->master_wait_ns));
    }
}

static void tell_outcome(struct process *process)
{
    const struct session_outcome *outcome = &process->outcome;
    if (outcome->end == SESSION_MASTER_SILENT) {
        explain_silence(process);
    }
    bool is_news = outcome->run_id != 0 ||
                   strcmp(outcome->error.message, process->last_complaint.message) != 0;
    /* Over ssh the master can speak only for a worker that has joined it. */
    bool is_heard = !is_local(process) || (process->config->is_tethered && outcome->run_id == 0);
    if (outcome->end == SESSION_DONE) {
        note(process, (process->config->stays || awaits_sequel(process)) && !process->must_end
                          ? "Done. Waiting for the next run."
                          : "Done.");
    } else if (outcome->end != SESSION_MASTER_REPLACED && is_news && is_heard) {
        console_error("%s", outcome->error.message);
    }
    process->last_complaint = outcome->error;
}

static bool run_session(struct process *process, struct error *error)
{
    struct transport *transport = http_transport_new(process->loop, error);
    if (!transport) {
        return false;
    }
    struct session_setup setup = {
        .loop = process->loop,
        .transport = transport,
        .name = process->name,
        .processes = process->config->processes,
        .quota = cpu_quota_read(""),
        .credentials = process->config->credentials,
        .served_run_id = process->served_run_id,
        .delay_ns = process->outcome.end == SESSION_FAILED ? PAUSE_AFTER_FAILURE_NS : 0,
        /* A master that promised another run is lost if it stays silent, not yet to come. */
        .master_wait_ns = awaits_sequel(process) && !process->config->stays
                              ? process->config->master_timeout_ns
                              : process->config->master_wait_ns,
        .master_timeout_ns = process->config->master_timeout_ns,
        .read_cpu_ns = clock_cpu_ns,
        .read_cpu_wait_ns = clock_cpu_wait_ns,
        .make_room = http_transport_make_room,
        .send = send_to_master,
        .note = note,
        .on_end = on_end,
        .context = process,
    };
    process->session = session_new(&setup);
    bool ran = process->session ? loop_run(process->loop, error) : error_out_of_memory(error);
    session_destroy(&process->session);
    transport->destroy(transport);
    return ran;
}

/* Each session has a link of its own, and so is a new worker to any master. */
static bool serve_once(struct process *process, struct error *error)
{
    struct link_address address = worker_master_address(process->config);
    process->link = link_connect(process->loop, &address, on_message, process, error);
    if (!process->link) {
        return false;
    }
    process->heard_master = awaits_sequel(process) && !process->config->stays;
    check_handshakes(&process->handshake_check);
    bool ran = run_session(process, error);
    loop_cancel(process->loop, &process->handshake_check);
    link_close(&process->link, LINGER_NS);
    /* A master that was only out of reach can use this worker again. */
    if (process->outcome.run_id != 0 && process->outcome.end != SESSION_MASTER_SILENT) {
        process->served_run_id = process->outcome.run_id;
    }
    return ran;
}

static bool serves_again(const struct process *process)
{
    const struct session_outcome *outcome = &process->outcome;
    bool waited_in_vain = outcome->end == SESSION_MASTER_SILENT && outcome->run_id == 0;
    return !process->must_end && !waited_in_vain &&
           (process->config->stays || awaits_sequel(process) ||
            outcome->end == SESSION_MASTER_REPLACED);
}

static bool serve(struct process *process, struct error *error)
{
    const struct worker_config *config = process->config;
    process->loop = loop_new(error);
    if (!process->loop || !signals_start(&process->signals, process->loop, error)) {
        return false;
    }
    if (config->is_tethered && !loop_watch(process->loop, &process->tether, EPOLLRDHUP)) {
        return error_set(error, "--tethered cannot watch standard input (%s); make it a pipe",
                         strerror(errno));
    }
    if (!is_local(process)) {
        console_note("%s: Looking for the master at %s:%" PRId64 ".", process->name,
                     config->master_host, config->master_port);
    }
    do {
        if (!serve_once(process, error)) {
            return false;
        }
        tell_outcome(process);
    } while (serves_again(process));
    return true;
}

enum exit_code worker_process_run(const struct worker_config *config)
{
    struct process process = {
        .config = config,
        .signals = {.on_signal = on_signal},
        .handshake_check = {.on_due = check_handshakes},
        .tether = {.fd = STDIN_FILENO, .on_ready = on_tether},
    };
    child_name(getpid(), process.name, sizeof process.name);
    struct error error;
    if (!serve(&process, &error)) {
        console_error("%s", error.message);
        process.outcome.exit_code = EXIT_CODE_COULD_NOT_START;
    }
    if (process.tether.registered) {
        loop_unwatch(process.loop, &process.tether);
    }
    signals_stop(&process.signals, process.loop);
    loop_destroy(&process.loop);
    return process.outcome.exit_code;
}
