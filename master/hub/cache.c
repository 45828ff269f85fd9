#include "master/hub/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/folders.h"
#include "common/base/variable.h"
#include "master/hub/settings.h"

PRINTF_LIKE(2) static bool make_path(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    errno = ENAMETOOLONG;
    return size >= 0 && size < PATH_MAX;
}

static bool file_path(const struct hub_cache *cache, const char *area, const char *commit,
                      char path[PATH_MAX])
{
    return make_path(path, "%s/%s/%s/%s", cache->folder, area, commit, cache->address->file);
}

static bool ref_path(const struct hub_cache *cache, char path[PATH_MAX])
{
    return make_path(path, "%s/refs/%s", cache->folder, cache->address->revision);
}

static bool blob_path(const struct hub_cache *cache, const struct hub_head *head,
                      char path[PATH_MAX])
{
    return make_path(path, "%s/blobs/%s", cache->folder, hub_head_etag(head));
}

/* Among the blobs, where Python's tools expect leftovers and read none. */
static bool unique_path(const struct hub_cache *cache, char path[PATH_MAX])
{
    uint64_t number;
    return getrandom(&number, sizeof number, 0) == sizeof number &&
           make_path(path, "%s/blobs/%016" PRIx64 ".incomplete", cache->folder, number);
}

static bool discard(const char *path)
{
    int reason = errno;
    unlink(path);
    errno = reason;
    return false;
}

static bool is_file_of(const char *path, int64_t bytes)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
           (bytes < 0 || facts.st_size == bytes);
}

bool hub_cache_open(struct hub_cache *cache, const char *root, const struct hub_address *address)
{
    const char *name = address->repository;
    const char *slash = strchr(name, '/');
    cache->address = address;
    return make_path(cache->folder, "%s/%s--%.*s%s%s", root,
                     address->is_dataset ? "datasets" : "models", (int)strcspn(name, "/"), name,
                     slash ? "--" : "", slash ? slash + 1 : "");
}

bool hub_cache_open_spare(struct hub_cache *cache, bool creates, const struct hub_address *address)
{
    const char *temporary = variable_text("TMPDIR");
    char root[PATH_MAX];
    struct stat facts;
    if (!make_path(root, "%s/throng-hub-%u", temporary ? temporary : "/tmp", geteuid()) ||
        (creates && mkdir(root, 0700) != 0 && errno != EEXIST) || lstat(root, &facts) != 0) {
        return false;
    }
    /* Anyone can guess the name, and could have put other files there. */
    if (!S_ISDIR(facts.st_mode) || facts.st_uid != geteuid() ||
        (facts.st_mode & (S_IWGRP | S_IWOTH))) {
        errno = EPERM;
        return false;
    }
    return hub_cache_open(cache, root, address);
}

bool hub_cache_read_ref(const struct hub_cache *cache, char commit[HUB_COMMIT_DIGITS + 1])
{
    if (hub_is_commit(cache->address->revision)) {
        memcpy(commit, cache->address->revision, HUB_COMMIT_DIGITS + 1);
        return true;
    }
    char path[PATH_MAX];
    int fd = ref_path(cache, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        return false;
    }
    bool is_whole = read(fd, commit, HUB_COMMIT_DIGITS) == HUB_COMMIT_DIGITS;
    close(fd);
    commit[HUB_COMMIT_DIGITS] = '\0';
    return is_whole && hub_is_commit(commit);
}

static bool write_file(const struct hub_cache *cache, char *path, struct span text)
{
    char draft[PATH_MAX];
    bool ready = unique_path(cache, draft) && folders_make_above(draft) && folders_make_above(path);
    int fd = ready ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    if (fd < 0) {
        return false;
    }
    bool written = write(fd, text.data, text.size) == (ssize_t)text.size;
    return (close(fd) == 0 && written && rename(draft, path) == 0) || discard(draft);
}

bool hub_cache_write_ref(const struct hub_cache *cache, const char *commit)
{
    char known[HUB_COMMIT_DIGITS + 1];
    char path[PATH_MAX];
    return hub_is_commit(cache->address->revision) ||
           (hub_cache_read_ref(cache, known) && strcmp(known, commit) == 0) ||
           (ref_path(cache, path) && write_file(cache, path, span_of(commit)));
}

bool hub_cache_find(const struct hub_cache *cache, const char *commit, int64_t bytes,
                    char path[PATH_MAX])
{
    return file_path(cache, "snapshots", commit, path) && is_file_of(path, bytes) &&
           access(path, R_OK) == 0;
}

bool hub_cache_is_absent(const struct hub_cache *cache, const char *commit)
{
    char path[PATH_MAX];
    return file_path(cache, ".no_exist", commit, path) && is_file_of(path, -1);
}

bool hub_cache_mark_absent(const struct hub_cache *cache, const char *commit)
{
    char path[PATH_MAX];
    /* To Python's tools, a ref without its snapshot is a damaged cache. */
    return make_path(path, "%s/snapshots/%s/", cache->folder, commit) && folders_make_above(path) &&
           file_path(cache, ".no_exist", commit, path) && write_file(cache, path, span_of(""));
}

bool hub_cache_link_blob(const struct hub_cache *cache, const struct hub_head *head)
{
    /* Relative, so that the cache can be moved or mounted elsewhere. */
    struct buffer target = {0};
    for (const char *at = cache->address->file; (at = strchr(at, '/')); at++) {
        buffer_append_text(&target, "../");
    }
    buffer_printf(&target, "../../blobs/%s", hub_head_etag(head));
    char path[PATH_MAX];
    char draft[PATH_MAX];
    bool linked = !target.failed && blob_path(cache, head, path) &&
                  is_file_of(path, hub_head_file_bytes(head)) &&
                  file_path(cache, "snapshots", head->commit, path) && folders_make_above(path) &&
                  unique_path(cache, draft) && symlink(target.data, draft) == 0 &&
                  (rename(draft, path) == 0 || discard(draft));
    buffer_free(&target);
    return linked;
}

bool hub_cache_start_draft(const struct hub_cache *cache, const struct hub_head *head,
                           struct hub_draft *draft)
{
    char path[PATH_MAX];
    if (!unique_path(cache, draft->path) || !folders_make_above(draft->path) ||
        !file_path(cache, "snapshots", head->commit, path) || !folders_make_above(path) ||
        !make_path(path, "%s/blobs", cache->folder)) {
        return false;
    }
    bool can_name_later = access("/proc/self/fd", X_OK) == 0;
    draft->fd = can_name_later ? open(path, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    draft->is_named = draft->fd < 0;
    if (draft->is_named) {
        draft->fd = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    return draft->fd >= 0;
}

static bool name_draft(struct hub_draft *draft)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", draft->fd);
    draft->is_named =
        draft->is_named || linkat(AT_FDCWD, self, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW) == 0;
    return draft->is_named;
}

bool hub_cache_publish(const struct hub_cache *cache, const struct hub_head *head,
                       bool avoids_symlinks, struct hub_draft *draft)
{
    char blob[PATH_MAX];
    char snapshot[PATH_MAX];
    if (!blob_path(cache, head, blob) || !file_path(cache, "snapshots", head->commit, snapshot) ||
        fsync(draft->fd) != 0 || !name_draft(draft)) {
        return false;
    }
    if (avoids_symlinks) {
        return rename(draft->path, snapshot) == 0;
    }
    if (rename(draft->path, blob) != 0) {
        return false;
    }
    /* Some file systems have no symbolic links. */
    return hub_cache_link_blob(cache, head) ||
           ((errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS) &&
            rename(blob, snapshot) == 0);
}

void hub_draft_close(struct hub_draft *draft)
{
    close(draft->fd);
    if (draft->is_named) {
        discard(draft->path);
    }
}
