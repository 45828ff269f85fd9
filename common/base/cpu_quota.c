#include "common/base/cpu_quota.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/small_file.h"

/* A busy Kubernetes node has thousands of mounts. */
#define MAX_FILE_BYTES ((size_t)16 << 20)

/* Takes what comes before the next separator off `rest`, with that separator. */
static struct span take_until(struct span *rest, char separator)
{
    struct span taken;
    span_split(rest, separator, &taken);
    return taken;
}

static bool lists_cpu(struct span list)
{
    while (list.size > 0) {
        if (span_is(take_until(&list, ','), "cpu")) {
            return true;
        }
    }
    return false;
}

/* Lines are ID:CONTROLLERS:PATH. A controller of version 1 is not available in version 2. */
static struct span find_group(struct span groups, bool *is_version_1)
{
    struct span unified = span_of("");
    while (groups.size > 0) {
        struct span line = take_until(&groups, '\n');
        struct span number = take_until(&line, ':');
        *is_version_1 = lists_cpu(take_until(&line, ':'));
        if (*is_version_1) {
            return line;
        }
        unified = span_is(number, "0") ? line : unified;
    }
    return unified;
}

/* mountinfo writes spaces and backslashes in octal, as \040. */
static void append_unescaped(struct buffer *out, struct span path)
{
    for (size_t at = 0; at < path.size; at++) {
        unsigned char byte = (unsigned char)path.data[at];
        if (byte == '\\' && at + 3 < path.size) {
            const char *digits = path.data + at + 1;
            byte = (unsigned char)((digits[0] & 3) << 6 | (digits[1] & 7) << 3 | (digits[2] & 7));
            at += 3;
        }
        buffer_append(out, &byte, 1);
    }
}

/* A container may have only its own part of the tree mounted. */
static bool strip_mounted_part(struct span mounted, struct span *group)
{
    struct buffer part = {0};
    append_unescaped(&part, span_is(mounted, "/") ? span_of("") : mounted);
    bool is_inside = !part.failed && group->size >= part.size &&
                     memcmp(group->data, buffer_text(&part), part.size) == 0 &&
                     (group->size == part.size || group->data[part.size] == '/');
    if (is_inside) {
        *group = (struct span){group->data + part.size, group->size - part.size};
    }
    buffer_free(&part);
    return is_inside;
}

bool cpu_quota_locate(struct span groups, struct span mounts, struct buffer *folder,
                      size_t *mount_size)
{
    bool is_version_1 = false;
    struct span group = find_group(groups, &is_version_1);
    while (span_starts_with(group, "/") && !span_starts_with(group, "/..") && mounts.size > 0) {
        /* ID PARENT DEVICE ROOT POINT OPTIONS [TAGS...] - TYPE SOURCE OPTIONS */
        struct span line = take_until(&mounts, '\n');
        struct span fields[5];
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            fields[i] = take_until(&line, ' ');
        }
        while (line.size > 0 && !span_is(take_until(&line, ' '), "-")) {
        }
        struct span type = take_until(&line, ' ');
        take_until(&line, ' ');
        bool fits =
            is_version_1 ? span_is(type, "cgroup") && lists_cpu(line) : span_is(type, "cgroup2");
        if (fits && strip_mounted_part(fields[3], &group)) {
            append_unescaped(folder, fields[4]);
            *mount_size = folder->size;
            buffer_append(folder, group.data, span_is(group, "/") ? 0 : group.size);
            return !folder->failed;
        }
    }
    return false;
}

/* Leaves `text` empty if there is no such file. */
static void read_file(struct span folder, const char *name, struct buffer *text)
{
    struct buffer path = {0};
    struct error unused;
    buffer_printf(&path, "%.*s/%s", (int)folder.size, folder.data, name);
    buffer_clear(text);
    if (path.failed || !small_file_read(path.data, MAX_FILE_BYTES, text, &unused)) {
        buffer_clear(text);
    }
    buffer_free(&path);
}

/* No limit is written "max" or "-1". */
static int64_t read_millicores(struct span folder)
{
    struct buffer text = {0};
    char *rest;
    read_file(folder, "cpu.max", &text);
    double quota_us = strtod(buffer_text(&text), &rest);
    double period_us = strtod(rest, NULL);
    if (text.size == 0) {
        read_file(folder, "cpu.cfs_quota_us", &text);
        quota_us = strtod(buffer_text(&text), NULL);
        read_file(folder, "cpu.cfs_period_us", &text);
        period_us = strtod(buffer_text(&text), NULL);
    }
    buffer_free(&text);
    double millicores = period_us > 0 ? 1000 * quota_us / period_us : 0;
    return millicores > 0 && millicores <= CPU_QUOTA_MAX_MILLICORES
               ? max_i64((int64_t)millicores, 1)
               : 0;
}

/* Paths differ between cgroup namespaces, but the inode is the same. */
static int64_t identify(const char *root, const char *folder)
{
    struct buffer boot = {0};
    struct stat status;
    read_file(span_of(root), "proc/sys/kernel/random/boot_id", &boot);
    uint64_t hash = stat(folder, &status) == 0 ? status.st_ino : (uint64_t)getpid();
    for (size_t at = 0; at < boot.size; at++) {
        hash = hash * UINT64_C(0x100000001b3) + (unsigned char)boot.data[at];
    }
    buffer_free(&boot);
    return (int64_t)(hash & ((UINT64_C(1) << 60) - 1));
}

struct cpu_quota cpu_quota_read(const char *root)
{
    struct buffer groups = {0};
    struct buffer mounts = {0};
    struct buffer folder = {0};
    struct cpu_quota quota = {0};
    size_t mount_size = 0;
    read_file(span_of(root), "proc/self/cgroup", &groups);
    read_file(span_of(root), "proc/self/mountinfo", &mounts);
    buffer_append_text(&folder, root);
    bool goes_on =
        cpu_quota_locate(buffer_span(&groups), buffer_span(&mounts), &folder, &mount_size);
    while (goes_on && folder.size > 0) {
        int64_t millicores = read_millicores(buffer_span(&folder));
        if (millicores > 0 && (quota.millicores == 0 || millicores <= quota.millicores)) {
            quota = (struct cpu_quota){millicores, identify(root, folder.data)};
        }
        char *slash = strrchr(folder.data + mount_size, '/');
        goes_on = slash != NULL;
        if (slash) {
            *slash = '\0';
            folder.size = (size_t)(slash - folder.data);
        }
    }
    buffer_free(&groups);
    buffer_free(&mounts);
    buffer_free(&folder);
    return quota;
}

int64_t cpu_quota_usable_cores(struct cpu_quota quota)
{
    cpu_set_t allowed;
    /* That fails on a machine with more cores than the set has room for. */
    int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN);
    return max_i64(quota.millicores > 0 ? min_i64(cores, quota.millicores / 1000) : cores, 1);
}
