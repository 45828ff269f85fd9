#include "master/cluster/ssh_workers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/base/console.h"
#include "common/base/exit_code.h"
#include "common/base/random.h"
#include "master/cluster/local_workers.h"
#include "master/shell_words.h"

#define GRACE_NS (3 * NS_PER_S)
#define MAX_LINES_SHOWN 20
#define SSH_FAILED 255
#define NOT_EXECUTABLE 126
#define NOT_FOUND 127
/* A login script may read its input, so the secret is sent only after this. */
#define READY_LINE "throng-is-starting"

/* They follow the user's own, and ssh takes the first value that it is given. It cannot ask
 * questions, since it does not have the terminal. */
#define SSH_OPTIONS                                                             \
    " -T -o BatchMode=yes -o ExitOnForwardFailure=yes -o ConnectTimeout=15 -o " \
    "ServerAliveInterval=10 -o RemoteCommand=none"

struct ssh_host {
    const char *name;
    struct loop *loop;
    struct buffer secret_line;
    bool has_logged_in;
    pid_t pid;  /* 0 once ended */
    int tether; /* its standard input; -1 if closed */
    struct watch output;
    char line[400];
    size_t line_size;
    char last_line[400];
    int lines_shown;
};

static void take_line(struct ssh_host *host)
{
    char clean[sizeof host->last_line];
    text_sanitize(clean, sizeof clean, (struct span){host->line, host->line_size});
    host->line_size = 0;
    if (!host->has_logged_in && strcmp(clean, READY_LINE) == 0) {
        host->has_logged_in = true;
        /* A failure means that ssh has ended, which is told when it is reaped. */
        (void)dprintf(host->tether, "%s", host->secret_line.data);
        return;
    }
    /* Each of a host's processes says the same. */
    if (clean[0] != '\0' && strcmp(clean, host->last_line) != 0) {
        memcpy(host->last_line, clean, sizeof clean);
        if (host->lines_shown < MAX_LINES_SHOWN) {
            host->lines_shown++;
            console_note("%s: %s", host->name, clean);
        }
    }
}

static void close_output(struct ssh_host *host)
{
    if (host->output.fd >= 0) {
        loop_unwatch(host->loop, &host->output);
        close(host->output.fd);
        host->output.fd = -1;
    }
}

static void on_output(struct watch *watch, uint32_t epoll_events)
{
    (void)epoll_events;
    struct ssh_host *host = CONTAINER_OF(watch, struct ssh_host, output);
    char bytes[65536];
    ssize_t size = read(watch->fd, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size; at++) {
        if (bytes[at] == '\n') {
            take_line(host);
        } else if (host->line_size < sizeof host->line) {
            host->line[host->line_size++] = bytes[at];
        }
    }
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        take_line(host);
        close_output(host);
    }
}

/* Through sh, as a login shell may have another syntax. sshd leaves a forwarded socket behind. */
static void write_remote_command(const struct ssh_config *config, const char *socket_path,
                                 struct buffer *out)
{
    buffer_append_text(out, "sh -c 'echo; echo " READY_LINE "; ");
    shell_words_append_quoted(out, config->throng);
    buffer_printf(out,
                  " worker --tethered --no-stay --master-timeout " LOCAL_WORKERS_MASTER_TIMEOUT
                  " --master-host ipc://%s --processes ",
                  socket_path);
    if (config->processes > 0) {
        buffer_printf(out, "%" PRId64, config->processes);
    } else {
        buffer_append_text(out, "auto");
    }
    buffer_printf(out, "; code=$?; rm -f %s; exit $code'", socket_path);
}

static pid_t spawn(char **arguments, int input, int output)
{
    char **environment = child_environment();
    pid_t pid = environment ? child_fork() : -1;
    if (pid == 0) {
        sigset_t none;
        if (sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
            dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
            dup2(output, STDERR_FILENO) >= 0) {
            execve("/bin/sh", arguments, environment);
        }
        _exit(NOT_EXECUTABLE);
    }
    free(environment);
    return pid;
}

/* False, with errno, on failure. */
static bool connect_host(struct ssh_host *host, char **arguments)
{
    int input[2];
    int output[2];
    if (pipe2(input, O_CLOEXEC) != 0) {
        return false;
    }
    host->tether = input[1];
    bool ok = pipe2(output, O_CLOEXEC) == 0;
    if (ok) {
        host->output.fd = output[0];
        host->pid = (pid_t)max_i64(spawn(arguments, input[0], output[1]), 0);
        ok = host->pid > 0 && fcntl(output[0], F_SETFL, O_NONBLOCK) == 0 &&
             loop_watch(host->loop, &host->output, EPOLLIN);
        close(output[1]);
    }
    close(input[0]);
    return ok;
}

static bool start_host(struct ssh_host *host, const struct ssh_config *config,
                       const char *socket_path, const char *secret, struct error *error)
{
    int64_t number;
    if (!random_fresh(&number)) {
        return error_from_errno(error, "cannot get random bytes");
    }
    char remote_path[64];
    snprintf(remote_path, sizeof remote_path, "/tmp/throng-%" PRIx64 ".sock", (uint64_t)number);
    struct buffer script = {0};
    struct buffer forward = {0};
    struct buffer command = {0};
    buffer_printf(&script, "exec %s" SSH_OPTIONS " \"$@\"", config->command);
    buffer_printf(&host->secret_line, "%s\n", secret);
    buffer_printf(&forward, "%s:%s", remote_path, socket_path);
    write_remote_command(config, remote_path, &command);
    char *arguments[] = {"sh",         "-c", script.data,        "sh",         "-R",
                         forward.data, "--", (char *)host->name, command.data, NULL};
    bool ok = (!(script.failed || forward.failed || command.failed || host->secret_line.failed) ||
               error_out_of_memory(error)) &&
              (connect_host(host, arguments) ||
               error_set(error, "cannot start ssh for %s: %s", host->name, strerror(errno)));
    buffer_free(&script);
    buffer_free(&forward);
    buffer_free(&command);
    return ok;
}

bool ssh_workers_start(struct ssh_workers *workers, struct loop *loop,
                       const struct ssh_config *config, const char *socket_path, const char *secret,
                       struct error *error)
{
    workers->hosts = calloc(config->hosts.count, sizeof *workers->hosts);
    if (!workers->hosts) {
        return error_out_of_memory(error);
    }
    bool ok = true;
    while (ok && workers->count < config->hosts.count) {
        struct ssh_host *host = &workers->hosts[workers->count];
        *host = (struct ssh_host){.name = config->hosts.items[workers->count++],
                                  .loop = loop,
                                  .tether = -1,
                                  .output = {.fd = -1, .on_ready = on_output}};
        ok = start_host(host, config, socket_path, secret, error);
    }
    return ok;
}

static const char *advice_for(const struct ssh_host *host, int code)
{
    if (strstr(host->last_line, "local forwarding")) {
        return " A LocalForward in your ssh config wants a port that is taken; use a Host entry "
               "without it.";
    }
    if (code == 0 && !host->has_logged_in) {
        return " It did not run the command; check for a forced command or a login script that "
               "exits.";
    }
    if (strstr(host->last_line, "forwarding failed")) {
        return " Allow forwarding in its sshd (AllowTcpForwarding, AllowStreamLocalForwarding), or "
               "use `throng master` and `throng worker`.";
    }
    if (code == NOT_FOUND || code == NOT_EXECUTABLE) {
        return " Install ssh here and Throng there, or name them with --ssh-command and "
               "--ssh-throng.";
    }
    return code == SSH_FAILED
               ? " Check that ssh logs in there without a question, by a key or an agent."
           : code == EXIT_CODE_USAGE ? " Run the same release of Throng on both."
                                     : "";
}

bool ssh_workers_reap(struct ssh_workers *workers, bool has_started, struct error *cause)
{
    for (size_t i = 0; i < workers->count; i++) {
        struct ssh_host *host = &workers->hosts[i];
        int status;
        if (host->pid == 0 || waitpid(host->pid, &status, WNOHANG) <= 0) {
            continue;
        }
        host->pid = 0;
        if (host->output.fd >= 0) {
            on_output(&host->output, 0);
        }
        if (status != 0 || !has_started) {
            char how[48];
            child_describe_end(status, how, sizeof how);
            error_set(cause, "ssh to %.100s %s%s%.300s%s.%s", host->name, how,
                      host->last_line[0] ? " (" : "", host->last_line,
                      host->last_line[0] ? ")" : "",
                      advice_for(host, WIFEXITED(status) ? WEXITSTATUS(status) : -1));
            return true;
        }
    }
    return false;
}

void ssh_workers_name_absent(const struct ssh_workers *workers)
{
    for (size_t i = 0; i < workers->count; i++) {
        if (workers->hosts[i].pid > 0 && !workers->hosts[i].has_logged_in) {
            console_note("%s: still logging in.", workers->hosts[i].name);
        }
    }
}

void ssh_workers_stop(struct ssh_workers *workers)
{
    int64_t deadline_ns = clock_monotonic_ns() + GRACE_NS;
    for (size_t i = 0; i < workers->count; i++) {
        if (workers->hosts[i].tether >= 0) {
            close(workers->hosts[i].tether);
        }
    }
    for (size_t i = 0; i < workers->count; i++) {
        if (workers->hosts[i].pid > 0) {
            child_end_by(workers->hosts[i].pid, deadline_ns);
        }
        close_output(&workers->hosts[i]);
        buffer_free(&workers->hosts[i].secret_line);
    }
    free(workers->hosts);
    *workers = (struct ssh_workers){0};
}
