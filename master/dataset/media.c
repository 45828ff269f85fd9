#include "master/dataset/media.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/base64.h"
#include "common/json/quote.h"

#define HEAD_BYTES 16
#define CHUNK_BYTES ((size_t)256 << 10)
#define URL_OVERHEAD_BYTES 48

/* A '?' in a pattern stands for any byte. The first match wins. */
static const struct {
    enum attachment_kind kind;
    const char *pattern;
    const char *type;
} types[] = {
    {ATTACHMENT_IMAGE, "\x89PNG", "image/png"},
    {ATTACHMENT_IMAGE, "\xFF\xD8\xFF", "image/jpeg"},
    {ATTACHMENT_IMAGE, "GIF8", "image/gif"},
    {ATTACHMENT_IMAGE, "RIFF????WEBP", "image/webp"},
    {ATTACHMENT_AUDIO, "RIFF????WAVE", "audio/wav"},
    {ATTACHMENT_AUDIO, "fLaC", "audio/flac"},
    {ATTACHMENT_AUDIO, "OggS", "audio/ogg"},
    {ATTACHMENT_AUDIO, "ID3", "audio/mpeg"},
    {ATTACHMENT_AUDIO, "\xFF\xFB", "audio/mpeg"},
    {ATTACHMENT_AUDIO, "\xFF\xFA", "audio/mpeg"},
    {ATTACHMENT_AUDIO, "\xFF\xF3", "audio/mpeg"},
    {ATTACHMENT_AUDIO, "\xFF\xF2", "audio/mpeg"},
    {ATTACHMENT_AUDIO, "\xFF\xE3", "audio/mpeg"},
    {ATTACHMENT_AUDIO, "\xFF\xF1", "audio/aac"},
    {ATTACHMENT_AUDIO, "\xFF\xF9", "audio/aac"},
    {ATTACHMENT_AUDIO, "????ftyp", "audio/mp4"},
    {ATTACHMENT_AUDIO, "\x1A\x45\xDF\xA3", "audio/webm"},
    {ATTACHMENT_VIDEO, "????ftypqt", "video/quicktime"},
    {ATTACHMENT_VIDEO, "????ftyp", "video/mp4"},
    {ATTACHMENT_VIDEO, "\x1A\x45\xDF\xA3", "video/webm"},
    {ATTACHMENT_VIDEO, "RIFF????AVI ", "video/x-msvideo"},
};

static const char *const accepted[ATTACHMENT_KIND_COUNT] = {
    [ATTACHMENT_IMAGE] = "a PNG, JPEG, GIF or WebP image",
    [ATTACHMENT_AUDIO] = "WAV, FLAC, Ogg, MP3, AAC, M4A or WebM audio",
    [ATTACHMENT_VIDEO] = "an MP4, QuickTime, WebM, Matroska or AVI video",
};

static bool matches(const char *pattern, struct span head)
{
    size_t size = strlen(pattern);
    for (size_t i = 0; i < size; i++) {
        if (i >= head.size || (pattern[i] != '?' && pattern[i] != head.data[i])) {
            return false;
        }
    }
    return true;
}

static const char *type_of(enum attachment_kind kind, const char *path, struct span head,
                           struct error *error)
{
    kind = kind == ATTACHMENT_SOUND ? ATTACHMENT_AUDIO : kind;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i].kind == kind && matches(types[i].pattern, head)) {
            return types[i].type;
        }
    }
    error_set(error, "%.300s is not %s; convert it", path, accepted[kind]);
    return NULL;
}

bool media_is_url(const char *source)
{
    size_t scheme =
        strspn(source, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");
    return (scheme > 0 && strncmp(source + scheme, "://", 3) == 0) ||
           span_starts_in_any_case(span_of(source), "data:");
}

static bool cannot_read(const char *path, struct error *error)
{
    return error_set(error, "cannot read %.300s: %s", path, strerror(errno));
}

static bool too_large(const char *path, struct error *error)
{
    return error_set(error, "%.300s is larger than %zu MB; use a smaller file, or a URL", path,
                     MEDIA_MAX_FILE_BYTES >> 20);
}

/* Stops at the file's end, or once it has `enough`. */
static bool read_file(const char *path, size_t enough, struct buffer *out, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return cannot_read(path, error);
    }
    size_t step = enough < CHUNK_BYTES ? enough : CHUNK_BYTES;
    bool ok = true;
    for (ssize_t got = 1; ok && got != 0 && out->size < enough;) {
        char *room = buffer_reserve(out, step);
        if (!room) {
            ok = error_out_of_memory(error);
        } else if ((got = read(descriptor, room, step)) >= 0) {
            buffer_commit(out, (size_t)got);
        } else if (errno != EINTR) {
            ok = cannot_read(path, error);
        }
    }
    close(descriptor);
    return ok;
}

bool media_measure(enum attachment_kind kind, const char *source, size_t *size, struct error *error)
{
    if (media_is_url(source)) {
        *size = URL_OVERHEAD_BYTES;
        for (const char *at = source; *at; at++) {
            *size += *at == '"' || *at == '\\' || (unsigned char)*at < ' ' ? 6 : 1;
        }
        return kind != ATTACHMENT_SOUND ||
               error_set(error, "sound to transcribe must be a file, not a URL");
    }
    struct stat status;
    if (stat(source, &status) != 0) {
        return cannot_read(source, error);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(error, "%.300s is not a regular file", source);
    }
    *size = (size_t)status.st_size;
    if (*size > MEDIA_MAX_FILE_BYTES) {
        return too_large(source, error);
    }
    *size += URL_OVERHEAD_BYTES + (kind == ATTACHMENT_SOUND ? 0 : *size / 3);
    struct buffer head = {0};
    bool ok = read_file(source, HEAD_BYTES, &head, error) &&
              type_of(kind, source, buffer_span(&head), error) != NULL;
    buffer_free(&head);
    return ok;
}

bool media_append(enum attachment_kind kind, const char *source, struct buffer *out,
                  struct error *error)
{
    if (media_is_url(source)) {
        quote_json_inside(out, span_of(source));
        return !out->failed || error_out_of_memory(error);
    }
    struct buffer file = {0};
    const char *type = NULL;
    if (read_file(source, MEDIA_MAX_FILE_BYTES + 1, &file, error) &&
        (file.size <= MEDIA_MAX_FILE_BYTES || too_large(source, error))) {
        type = type_of(kind, source, buffer_span(&file), error);
    }
    if (type && kind == ATTACHMENT_SOUND) {
        buffer_append(out, file.data, file.size);
    } else if (type) {
        buffer_printf(out, "data:%s;base64,", type);
        base64_append(out, buffer_span(&file));
    }
    buffer_free(&file);
    return type && (!out->failed || error_out_of_memory(error));
}

bool dataset_attachment_url(enum attachment_kind kind, const char *source, struct buffer *url,
                            struct error *error)
{
    return media_append(kind, source, url, error);
}
