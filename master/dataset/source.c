#include "master/dataset/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "master/dataset/encoding.h"
#include "master/dataset/foreign.h"

#define CHUNK_BYTES ((size_t)128 << 10)

bool source_fail(struct source *source, const char *format, ...)
{
    if (!source->failed) {
        struct error cause;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(cause.message, sizeof cause.message, format, arguments);
        va_end(arguments);
        error_set(source->error, "%.200s: %s", source->name, cause.message);
    }
    source->failed = source->ended = true;
    return false;
}

bool source_fail_long_row(struct source *source)
{
    return source_fail(source, "line %lld: a row is longer than %zu MB; shorten or remove it",
                       (long long)source->line, SOURCE_MAX_ROW_BYTES >> 20);
}

/* zlib passes on what is not compressed, and gives less than was asked only at the end. */
static void read_chunk(struct source *source, struct buffer *out)
{
    char *room = buffer_reserve(out, CHUNK_BYTES);
    if (!room) {
        source_fail(source, "out of memory");
        return;
    }
    int got = gzread(source->file, room, CHUNK_BYTES);
    int cause = errno;
    buffer_commit(out, got > 0 ? (size_t)got : 0);
    if (got == (int)CHUNK_BYTES) {
        return;
    }
    int code = Z_OK;
    gzerror(source->file, &code);
    source->ended = true;
    if (code == Z_ERRNO) {
        source_fail(source, "cannot read it: %s", strerror(cause));
    } else if (code != Z_OK) {
        source_fail(source, "its gzip data is damaged or cut short; get the file again");
    }
}

static void settle_line_ends(struct source *source, size_t from)
{
    struct buffer *text = &source->text;
    if (text->size == from) {
        return;
    }
    char *out = text->data + from;
    const char *end = text->data + text->size;
    const char *at = out + (source->after_return && *out == '\n');
    source->after_return = end[-1] == '\r';
    while (at < end) {
        const char *found = memchr(at, '\r', (size_t)(end - at));
        size_t plain = (size_t)((found ? found : end) - at);
        if (out != at) {
            memmove(out, at, plain);
        }
        out += plain;
        at += plain;
        if (found) {
            at += end - at > 1 && at[1] == '\n' ? 2 : 1;
            *out++ = '\n';
        }
    }
    text->size = (size_t)(out - text->data);
    *out = '\0';
}

static void decode(struct source *source, size_t from)
{
    if (source->encoding != SOURCE_UTF8) {
        size_t used =
            encoding_from_utf16(buffer_span(&source->units), source->encoding == SOURCE_UTF16_BIG,
                                source->ended, &source->text);
        buffer_consume(&source->units, used);
    }
    if (source->text.failed) {
        source_fail(source, "out of memory");
    }
    settle_line_ends(source, from);
}

struct span source_fill(struct source *source, size_t size)
{
    while (!source->ended && source->text.size - source->start < size) {
        if (source->start > 0) {
            buffer_consume(&source->text, source->start);
            source->start = 0;
        }
        size_t from = source->text.size;
        read_chunk(source, source->encoding == SOURCE_UTF8 ? &source->text : &source->units);
        decode(source, from);
    }
    return source_window(source);
}

void source_grow(struct source *source)
{
    size_t size = source_window(source).size;
    size_t wanted = size * 2 > SOURCE_MAX_ROW_BYTES ? SOURCE_MAX_ROW_BYTES : size * 2;
    source_fill(source, (wanted > size ? wanted : size) + 1);
}

void source_drop(struct source *source, size_t size)
{
    const char *at = source_window(source).data;
    const char *end = at + size;
    while ((at = memchr(at, '\n', (size_t)(end - at)))) {
        at++;
        source->line++;
    }
    source->start += size;
}

bool source_drop_mark(struct source *source)
{
    struct span window = source_fill(source, 3);
    size_t size = span_starts_with(window, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK)
                                                            : span_starts_with(window, "\x1A");
    source->start += size;
    return size > 0;
}

bool source_take_line(struct source *source, struct span *line)
{
    for (;; source_grow(source)) {
        struct span window = source_window(source);
        const char *end = memchr(window.data, '\n', window.size);
        *line = (struct span){window.data, end ? (size_t)(end - window.data) : window.size};
        if (line->size > SOURCE_MAX_ROW_BYTES) {
            return source_fail_long_row(source);
        }
        if (end || source->ended) {
            source_drop(source, line->size + (end != NULL));
            return window.size > 0 && !source->failed;
        }
    }
}

static bool open_file(struct source *source, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return source_fail(source, "cannot open it: %s", strerror(errno));
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        source_fail(source, "cannot read it: %s", strerror(errno));
    } else if (S_ISDIR(status.st_mode)) {
        source_fail(source, "it is a folder; name a file in it");
    } else {
        source->is_regular = S_ISREG(status.st_mode);
        source->file = gzdopen(descriptor, "rb");
    }
    if (!source->file) {
        close(descriptor);
        return source_fail(source, "out of memory");
    }
    return true;
}

bool source_open(struct source *source, const char *path, const char *name, struct error *error)
{
    *source = (struct source){.name = name, .error = error, .line = 1};
    if (!open_file(source, path)) {
        return false;
    }
    read_chunk(source, &source->text);
    struct span head = buffer_span(&source->text);
    struct error cause;
    if (!foreign_check(head, path, &cause)) {
        return source_fail(source, "%s", cause.message);
    }
    bool big_endian;
    if (encoding_is_utf16(head, &big_endian)) {
        source->encoding = big_endian ? SOURCE_UTF16_BIG : SOURCE_UTF16_LITTLE;
        source->units = source->text;
        source->text = (struct buffer){0};
    }
    decode(source, 0);
    if (encoding_is_binary(source_window(source))) {
        return source_fail(source, "it is not a text file; give JSON, JSON Lines, CSV or text");
    }
    while (source_drop_mark(source)) {
    }
    return !source->failed;
}

void source_close(struct source *source)
{
    if (source->file) {
        gzclose_r(source->file);
    }
    buffer_free(&source->units);
    buffer_free(&source->text);
    *source = (struct source){0};
}
