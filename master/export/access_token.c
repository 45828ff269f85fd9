#include "master/export/access_token.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/base/exit_code.h"

#define COMMAND_TIMEOUT_S 60
#define LOOK_EVERY_MS 10
#define LONGEST_OUTPUT 16384

/* What it says on standard error is dropped, since that may show the token too. */
static void become_command(const char *command, int output, char **environment)
{
    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    sigset_t none;
    int null = dup2(output, STDOUT_FILENO) < 0 ? -1 : open("/dev/null", O_RDWR);
    if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0 &&
        sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
        signal(SIGPIPE, SIG_DFL) != SIG_ERR) {
        execve("/bin/sh", arguments, environment);
    }
    _exit(EXIT_CODE_COULD_NOT_START);
}

/* False if nothing came. At the end of the pipe it stops being watched. */
static bool read_some(struct pollfd *pipe_end, int wait_ms, struct buffer *output)
{
    char bytes[4096];
    if (poll(pipe_end, 1, wait_ms) <= 0) {
        return false;
    }
    ssize_t size = read(pipe_end->fd, bytes, sizeof bytes);
    if (size <= 0) {
        pipe_end->fd = size < 0 && errno == EINTR ? pipe_end->fd : -1;
        return false;
    }
    buffer_append(output, bytes, (size_t)size);
    return !output->failed && output->size <= LONGEST_OUTPUT;
}

/* It waits for the command and not for its pipe, which something that it started may hold. */
static bool collect(pid_t pid, int fd, struct buffer *output, struct error *error)
{
    struct pollfd pipe_end = {.fd = fd, .events = POLLIN};
    int64_t deadline_ns = clock_monotonic_ns() + COMMAND_TIMEOUT_S * NS_PER_S;
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(pid, &status, WNOHANG)) == 0) {
        (void)read_some(&pipe_end, LOOK_EVERY_MS, output);
        if (output->size > LONGEST_OUTPUT) {
            child_end_by(pid, 0);
            return true; /* It is refused as no token. */
        }
        if (clock_monotonic_ns() > deadline_ns) {
            child_end_by(pid, 0);
            return error_set(error, "did not end in %d s; it cannot ask questions",
                             COMMAND_TIMEOUT_S);
        }
    }
    if (ended < 0) {
        return error_from_errno(error, "cannot be waited for");
    }
    while (read_some(&pipe_end, 0, output)) {
    }
    char how[64];
    child_describe_end(status, how, sizeof how);
    return status == 0 || error_set(error, "%s; run it yourself to see why", how);
}

bool access_token_run_command(const char *command, struct buffer *output, struct error *error)
{
    int ends[2];
    /* Where the parent had it ignored, the command's status would be thrown away. */
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR || pipe2(ends, O_CLOEXEC) != 0) {
        return error_from_errno(error, "cannot be run");
    }
    char **environment = child_environment();
    pid_t pid = environment ? child_fork() : -1;
    if (pid == 0) {
        become_command(command, ends[1], environment);
    }
    bool ok = pid > 0 || error_from_errno(error, "cannot be run");
    close(ends[1]);
    ok = ok && collect(pid, ends[0], output, error);
    close(ends[0]);
    free((void *)environment);
    return ok;
}

/* Takes off the white space around it. The characters are those of RFC 6750. */
static bool trim_to_token(struct buffer *token)
{
    const char *text = buffer_text(token);
    size_t start = strspn(text, " \t\r\n");
    size_t end = start;
    while (isalnum((unsigned char)text[end]) || (text[end] && strchr("-._~+/=", text[end]))) {
        end++;
    }
    if (end == start || token->size > LONGEST_OUTPUT ||
        end + strspn(text + end, " \t\r\n") != token->size) {
        return false;
    }
    token->size = end;
    token->data[end] = '\0';
    buffer_consume(token, start);
    return true;
}

bool access_token_get(const struct token_source *source, struct buffer *token, struct error *error)
{
    if (!source->command) {
        buffer_append_text(token, source->token);
    } else if (!access_token_run_command(source->command, token, error)) {
        return error_set(error, "%s %s", source->flag, error->message);
    }
    if (token->failed) {
        return error_out_of_memory(error);
    }
    return trim_to_token(token) || error_set(error, "%s must %s an access token and nothing else",
                                             source->command ? source->flag : source->variable,
                                             source->command ? "print" : "hold");
}
