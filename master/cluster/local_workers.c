#include "master/cluster/local_workers.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/base/exit_code.h"
#include "common/link/link.h"

#define GRACE_NS NS_PER_S

static bool make_folder(struct local_workers *workers, const char *parent)
{
    int size = snprintf(workers->folder, sizeof workers->folder, "%s/throng-XXXXXX", parent);
    if (size < (int)sizeof workers->folder && mkdtemp(workers->folder)) {
        return true;
    }
    workers->folder[0] = '\0';
    return false;
}

bool local_workers_make_address(struct local_workers *workers, struct error *error)
{
    /* A socket's path is short, so a deep TMPDIR cannot hold it. ssh would read more into these
     * characters. */
    const char *preferred = getenv("TMPDIR");
    if (!(preferred && preferred[0] == '/' && !strpbrk(preferred, ":%$\\") &&
          make_folder(workers, preferred)) &&
        !make_folder(workers, "/tmp")) {
        return error_set(
            error,
            "cannot make a folder for the workers' socket in /tmp: %s; set TMPDIR to a "
            "writable folder with a short path",
            strerror(errno));
    }
    snprintf(workers->address, sizeof workers->address, LINK_IPC_PREFIX "%s/link", workers->folder);
    return true;
}

const char *local_workers_socket_path(const struct local_workers *workers)
{
    return workers->address + strlen(LINK_IPC_PREFIX);
}

static bool start_one(struct local_workers *workers, char *program, char **environment)
{
    char *arguments[] = {program,
                         "worker",
                         "--master-host",
                         workers->address,
                         "--master-timeout",
                         LOCAL_WORKERS_MASTER_TIMEOUT,
                         NULL};
    pid_t pid = child_fork();
    if (pid == 0) {
        execve(program, arguments, environment);
        _exit(EXIT_CODE_COULD_NOT_START);
    }
    if (pid > 0) {
        workers->pids[workers->count++] = pid;
    }
    return pid > 0;
}

bool local_workers_start(struct local_workers *workers, int64_t count, struct error *error)
{
    /* By its real name, which is what `top` then shows. */
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        return error_from_errno(error, "cannot find this program through /proc/self/exe");
    }
    char **environment = child_environment();
    workers->pids = calloc((size_t)count, sizeof *workers->pids);
    bool started = (environment && workers->pids) || error_out_of_memory(error);
    while (started && environment && workers->pids && workers->count < count) {
        started =
            start_one(workers, program, environment) ||
            error_set(error, "cannot start a worker process: %s; lower --workers", strerror(errno));
    }
    free(environment);
    return started;
}

bool local_workers_reap(struct local_workers *workers, struct local_exit *ended)
{
    for (int64_t i = 0; i < workers->count; i++) {
        int status;
        if (workers->pids[i] > 0 && waitpid(workers->pids[i], &status, WNOHANG) > 0) {
            child_name(workers->pids[i], ended->name, sizeof ended->name);
            child_describe_end(status, ended->how, sizeof ended->how);
            workers->pids[i] = 0;
            return true;
        }
    }
    return false;
}

void local_workers_stop(struct local_workers *workers)
{
    int64_t deadline_ns = clock_monotonic_ns() + GRACE_NS;
    for (int64_t i = 0; i < workers->count; i++) {
        if (workers->pids[i] > 0) {
            child_end_by(workers->pids[i], deadline_ns);
        }
    }
    /* Nothing more can be done if these fail, and all that stays is an empty folder. */
    if (workers->folder[0] != '\0') {
        (void)unlink(local_workers_socket_path(workers));
        (void)rmdir(workers->folder);
    }
    free(workers->pids);
    *workers = (struct local_workers){0};
}
