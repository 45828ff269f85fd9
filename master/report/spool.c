#include "master/report/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/thread.h"
#include "master/report/output_file.h"

#define NEW_FILE_MODE 0666

struct spool {
    const char *path;
    enum spool_style style;
    pthread_t thread;
    char target[PATH_MAX];  /* these three are the thread's until it has ended */
    char partial[PATH_MAX]; /* empty if the target itself is written */
    int fd;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct buffer backlog;
    bool is_closing;
    char failure[128]; /* empty while all is well */
};

static void fail_locked(struct spool *spool, const char *cause)
{
    if (spool->failure[0] == '\0') {
        snprintf(spool->failure, sizeof spool->failure, "%s", cause);
    }
    buffer_free(&spool->backlog);
    pthread_cond_broadcast(&spool->changed);
}

void spool_fail(struct spool *spool, const char *cause)
{
    pthread_mutex_lock(&spool->lock);
    fail_locked(spool, cause);
    pthread_mutex_unlock(&spool->lock);
}

/* A file that is mounted on its own cannot be renamed over, and a pipe or a device must not be. */
static bool is_replaceable(const char *target, mode_t *mode)
{
    struct statx status;
    if (statx(AT_FDCWD, target, AT_SYMLINK_NOFOLLOW, STATX_MODE, &status) != 0) {
        return errno == ENOENT;
    }
    *mode = status.stx_mode & ALLPERMS;
    return S_ISREG(status.stx_mode) && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static int open_partial(struct spool *spool)
{
    mode_t mode = 0;
    if (!is_replaceable(spool->target, &mode) ||
        snprintf(spool->partial, PATH_MAX, "%s.%d.partial", spool->target, getpid()) >= PATH_MAX) {
        return -1;
    }
    int fd = open(spool->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    if (fd >= 0 && mode != 0) {
        (void)fchmod(fd, mode); /* Some file systems have no modes. */
    }
    return fd;
}

static bool open_file(struct spool *spool)
{
    if (output_file_is_standard_output(spool->path)) {
        spool->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return spool->fd >= 0;
    }
    if (!realpath(spool->path, spool->target)) {
        snprintf(spool->target, PATH_MAX, "%s", spool->path);
    }
    errno = 0;
    spool->fd = open_partial(spool);
    if (spool->fd < 0) {
        spool->partial[0] = '\0';
    }
    if (spool->fd < 0 && errno != ENOSPC) {
        spool->fd = open(spool->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, NEW_FILE_MODE);
    }
    return spool->fd >= 0;
}

/* Syncs what is written, and gives it its name if it lacks that. */
static bool settle(struct spool *spool)
{
    bool can_sync = fdatasync(spool->fd) == 0 || errno == EINVAL || errno == EROFS;
    if (!can_sync || (spool->partial[0] != '\0' && rename(spool->partial, spool->target) != 0)) {
        return false;
    }
    spool->partial[0] = '\0';
    return true;
}

/* False once nothing more will come. */
static bool take_backlog(struct spool *spool, struct buffer *into, bool *has_failed)
{
    buffer_clear(into);
    pthread_mutex_lock(&spool->lock);
    while (spool->backlog.size == 0 && !spool->is_closing) {
        pthread_cond_wait(&spool->changed, &spool->lock);
    }
    struct buffer taken = spool->backlog;
    spool->backlog = *into;
    *into = taken;
    *has_failed = spool->failure[0] != '\0';
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
    return into->size > 0;
}

static bool begin_anew(struct spool *spool)
{
    int fd = spool->fd;
    spool->fd = -1;
    return close(fd) == 0 && open_file(spool);
}

static void *write_until_closed(void *argument)
{
    struct spool *spool = argument;
    struct buffer piece = {0};
    bool has_failed = false;
    bool ok = open_file(spool);
    for (bool is_first = true; ok && take_backlog(spool, &piece, &has_failed); is_first = false) {
        ok = (is_first || spool->style != SPOOL_LATEST || begin_anew(spool)) &&
             output_file_write_all(spool->fd, buffer_span(&piece)) &&
             (spool->style == SPOOL_ATOMIC || settle(spool));
    }
    if (!ok || (!has_failed && !settle(spool))) {
        char cause[sizeof spool->failure];
        spool_fail(spool, strerror_r(errno, cause, sizeof cause));
    }
    if (spool->fd >= 0 && close(spool->fd) != 0) {
        spool_fail(spool, "it could not be closed");
    }
    buffer_free(&piece);
    return NULL;
}

struct spool *spool_open(const char *path, enum spool_style style, struct error *error)
{
    struct spool *spool = malloc(sizeof *spool);
    if (!spool) {
        error_out_of_memory(error);
        return NULL;
    }
    *spool = (struct spool){.path = path,
                            .style = style,
                            .fd = -1,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    int problem = thread_start(&spool->thread, write_until_closed, spool);
    if (problem != 0) {
        error_set(error, "cannot start a thread to write %s: %s", path, strerror(problem));
        free(spool);
        return NULL;
    }
    return spool;
}

void spool_add(struct spool *spool, struct span bytes)
{
    pthread_mutex_lock(&spool->lock);
    if (spool->style == SPOOL_LATEST) {
        buffer_clear(&spool->backlog);
    }
    if (spool->backlog.size > SPOOL_MAX_BACKLOG_BYTES) {
        fail_locked(spool, "it does not take data as fast as the run makes it");
    }
    if (spool->failure[0] == '\0') {
        buffer_append(&spool->backlog, bytes.data, bytes.size);
    }
    if (spool->backlog.failed) {
        fail_locked(spool, "out of memory");
    }
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
}

void spool_wait(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    while (spool->backlog.size > 0) {
        pthread_cond_wait(&spool->changed, &spool->lock);
    }
    pthread_mutex_unlock(&spool->lock);
}

bool spool_is_well(struct spool *spool, struct error *error)
{
    pthread_mutex_lock(&spool->lock);
    bool is_well = spool->failure[0] == '\0' ||
                   error_set(error, "cannot write %s: %s",
                             strcmp(spool->path, "-") == 0 ? "to standard output" : spool->path,
                             spool->failure);
    pthread_mutex_unlock(&spool->lock);
    return is_well;
}

bool spool_close(struct spool **spool, struct error *error)
{
    struct spool *self = *spool;
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    (void)pthread_join(self->thread, NULL); /* It fails only for a thread that is not ours. */
    bool is_well = spool_is_well(self, error);
    if (!is_well && self->partial[0] != '\0') {
        error_set(error, "%s; what was written is in %s", error->message, self->partial);
    }
    buffer_free(&self->backlog);
    free(self);
    *spool = NULL;
    return is_well;
}
