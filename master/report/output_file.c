#include "master/report/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/console.h"

#define NEW_FILE_MODE 0666
#define MAX_LINKS 40

/* Returns the descriptor of a new file in the folder of `target`, or -1. */
static int open_beside(const char *target, char temporary[PATH_MAX])
{
    const char *slash = strrchr(target, '/');
    int folder_size = slash ? (int)(slash - target + 1) : 0;
    if (snprintf(temporary, PATH_MAX, "%.*s.throng-XXXXXX", folder_size, target) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return mkostemp(temporary, O_CLOEXEC);
}

static int probe_folder(const char *path)
{
    char temporary[PATH_MAX];
    int fd = open_beside(path, temporary);
    return fd < 0 || close(fd) != 0 || unlink(temporary) != 0 ? errno : 0;
}

/* A link to a file that does not exist yet is written through, so the check must follow it too. */
static int probe_new_file(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        return probe_folder(path);
    }
    char target[PATH_MAX];
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, NEW_FILE_MODE);
    return fd < 0 || close(fd) != 0 || !realpath(path, target) || unlink(target) != 0 ? errno : 0;
}

bool output_file_check(const char *flag, const char *path, struct error *error)
{
    if (strcmp(path, "-") == 0) {
        return true;
    }
    struct stat status;
    int problem = 0;
    if (stat(path, &status) != 0) {
        problem = errno == ENOENT && path[0] != '\0' ? probe_new_file(path) : errno;
    } else if (S_ISDIR(status.st_mode)) {
        problem = EISDIR;
    } else if (access(path, W_OK) != 0) {
        problem = errno;
    }
    return problem == 0 ||
           error_set(
               error,
               "%s: cannot write %s: %s. Name a file in a folder that exists and is writable.",
               flag, path, strerror(problem));
}

/* A file that exists, or else the folder that it will be in and its name there. */
struct place {
    struct stat status;
    char name[PATH_MAX];
};

static bool follow_link(char path[PATH_MAX])
{
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    const char *slash = strrchr(path, '/');
    size_t kept = size > 0 && target[0] != '/' && slash ? (size_t)(slash - path + 1) : 0;
    if (size <= 0 || kept + (size_t)size >= PATH_MAX) {
        return false;
    }
    memcpy(path + kept, target, (size_t)size);
    path[kept + (size_t)size] = '\0';
    return true;
}

static bool locate(const char *path, struct place *place)
{
    char last[PATH_MAX];
    place->name[0] = '\0';
    if (strcmp(path, "-") == 0) {
        return fstat(STDOUT_FILENO, &place->status) == 0;
    }
    if (stat(path, &place->status) == 0) {
        return true;
    }
    if (snprintf(last, sizeof last, "%s%s", path[0] == '/' ? "" : "./", path) >= PATH_MAX) {
        return false;
    }
    for (int links = 0; links < MAX_LINKS && follow_link(last);) {
        links++;
    }
    char *name = strrchr(last, '/') + 1;
    snprintf(place->name, sizeof place->name, "%s", name);
    *name = '\0';
    return stat(last, &place->status) == 0;
}

bool output_file_is_same(const char *path, const char *other)
{
    struct place one;
    struct place two;
    struct stat null;
    if (!locate(path, &one) || !locate(other, &two) ||
        (strcmp(path, "-") == 0 && strcmp(other, "-") == 0)) {
        return strcmp(path, other) == 0;
    }
    bool is_discarded = S_ISCHR(one.status.st_mode) && stat("/dev/null", &null) == 0 &&
                        null.st_rdev == one.status.st_rdev;
    return !is_discarded && one.status.st_dev == two.status.st_dev &&
           one.status.st_ino == two.status.st_ino && strcmp(one.name, two.name) == 0;
}

bool output_file_write_all(int fd, struct span content)
{
    for (size_t done = 0; done < content.size;) {
        ssize_t written = write(fd, content.data + done, content.size - done);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* Closes the descriptor, and keeps the errno of the first failure. */
static bool close_after(int fd, bool succeeded)
{
    int problem = errno;
    bool closed = close(fd) == 0;
    errno = succeeded ? errno : problem;
    return succeeded && closed;
}

static bool write_in_place(const char *path, struct span content)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, NEW_FILE_MODE);
    return fd >= 0 && close_after(fd, output_file_write_all(fd, content));
}

static mode_t mode_for_new_file(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return NEW_FILE_MODE & ~mask;
}

static bool replace(const char *path, mode_t mode, struct span content)
{
    char temporary[PATH_MAX];
    int fd = open_beside(path, temporary);
    if (fd < 0) {
        return errno != ENOSPC && write_in_place(path, content); /* Only the file may be ours. */
    }
    (void)fchmod(fd, mode); /* Some file systems have no modes. */
    bool written = close_after(fd, output_file_write_all(fd, content) && fsync(fd) == 0);
    if (written && rename(temporary, path) == 0) {
        return true;
    }
    int problem = errno;
    (void)unlink(temporary);
    errno = problem;
    return written && write_in_place(path, content); /* A mounted file cannot be renamed over. */
}

bool output_file_is_standard_output(const char *path)
{
    struct stat named;
    struct stat output;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
            named.st_dev == output.st_dev && named.st_ino == output.st_ino);
}

bool output_file_is_stream(const char *path)
{
    struct stat status;
    return output_file_is_standard_output(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool output_file_write(const char *path, struct span content, struct error *error)
{
    struct stat status;
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    bool written;
    if (output_file_is_standard_output(path)) {
        console_catch_up();
        written = output_file_write_all(STDOUT_FILENO, content);
    } else if (lstat(target, &status) != 0) {
        written = replace(target, mode_for_new_file(), content);
    } else if (S_ISREG(status.st_mode)) {
        written = replace(target, status.st_mode & ALLPERMS, content);
    } else {
        written = write_in_place(path, content);
    }
    return written ||
           error_set(error, "cannot write %s: %s",
                     strcmp(path, "-") == 0 ? "to standard output" : path, strerror(errno));
}

bool output_file_write_buffer(const char *path, const struct buffer *content, struct error *error)
{
    return content->failed ? error_set(error, "cannot write %s: out of memory", path)
                           : output_file_write(path, buffer_span(content), error);
}

static bool add_line(int fd, struct span line)
{
    struct stat status;
    char last = '\n';
    /* Another run may be adding its own. Some file systems have no locks. */
    (void)flock(fd, LOCK_EX);
    if (fstat(fd, &status) != 0 ||
        (status.st_size > 0 && pread(fd, &last, 1, status.st_size - 1) != 1)) {
        return false;
    }
    if (output_file_write_all(fd, span_of(last == '\n' ? "" : "\n")) &&
        output_file_write_all(fd, line)) {
        return true;
    }
    int problem = errno;
    bool is_restored = ftruncate(fd, status.st_size) == 0;
    (void)is_restored; /* A device cannot be. */
    errno = problem;
    return false;
}

bool output_file_add_line(const char *path, struct span line, struct error *error)
{
    int access_mode = output_file_is_stream(path) ? O_WRONLY : O_RDWR;
    int fd = open(path, access_mode | O_APPEND | O_CREAT | O_CLOEXEC, NEW_FILE_MODE);
    return (fd >= 0 && close_after(fd, add_line(fd, line))) ||
           error_set(error, "cannot write %s: %s", path, strerror(errno));
}
