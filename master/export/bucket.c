#include "master/export/bucket.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/console.h"
#include "common/url.h"
#include "master/export/access_token.h"
#include "master/export/bucket_name.h"
#include "master/export/upload.h"

#define GOOGLE_ENDPOINT "https://storage.googleapis.com"
#define EMULATOR_VARIABLE "STORAGE_EMULATOR_HOST"
#define ATTEMPTS 4
#define FIRST_WAIT_NS (500 * NS_PER_MS)

struct destination {
    struct bucket_name name;
    struct buffer endpoint; /* without a slash at its end */
    bool is_loopback;
    struct buffer token; /* empty for an emulator */
    int attempts;
};

static void destination_free(struct destination *destination)
{
    buffer_free(&destination->endpoint);
    buffer_free(&destination->token);
}

static bool read_endpoint(const char *text, bool is_emulator, struct destination *destination,
                          struct error *error)
{
    const char *origin = is_emulator ? EMULATOR_VARIABLE : "--output-bucket-endpoint";
    size_t size = strlen(text);
    while (size > 0 && text[size - 1] == '/') {
        size--;
    }
    buffer_printf(&destination->endpoint, "%s%.*s",
                  is_emulator && !strstr(text, "://") ? "http://" : "", (int)size, text);
    const char *url = buffer_text(&destination->endpoint);
    struct url_place place;
    if (destination->endpoint.failed) {
        return error_out_of_memory(error);
    }
    if (strpbrk(url, "@?#") || !url_check(url, error) || !url_locate(url, &place) ||
        place.path[0] != '\0') {
        return error_set(error, "%s must be a scheme, a host and at most a port, like %s", origin,
                         is_emulator ? "http://127.0.0.1:4443" : GOOGLE_ENDPOINT);
    }
    destination->is_loopback = url_host_is_loopback(place.host);
    return is_emulator || !url_is_exposed(url) ||
           error_set(error, "%s would send the token unencrypted; use https://", origin);
}

static bool get_token(const struct bucket_config *config, struct buffer *token, struct error *error)
{
    struct token_source source = {"--output-bucket-token-command", config->token_command,
                                  "THRONG_OUTPUT_BUCKET_TOKEN", config->token};
    if (!source.command && !source.token && config->find_token) {
        return config->find_token(token, error);
    }
    return source.command || source.token
               ? access_token_get(&source, token, error)
               : error_set(error,
                           "--output-bucket needs an access token; set %s, or give %s 'gcloud auth "
                           "print-access-token'",
                           source.variable, source.flag);
}

static bool find_destination(const struct bucket_config *config, struct destination *destination,
                             struct error *error)
{
    const char *emulator = getenv(EMULATOR_VARIABLE);
    bool is_emulator = !config->endpoint && emulator && *emulator;
    const char *endpoint = is_emulator        ? emulator
                           : config->endpoint ? config->endpoint
                                              : GOOGLE_ENDPOINT;
    return bucket_name_read(config->url, &destination->name, error) &&
           read_endpoint(endpoint, is_emulator, destination, error) &&
           (is_emulator || get_token(config, &destination->token, error));
}

static bool check_objects(const struct bucket_name *name, const char *const *paths, size_t count,
                          struct error *error)
{
    bool ok = count > 0 || error_set(error, "--output-bucket has nothing to upload; add a file, "
                                            "as with --json result.json");
    for (size_t i = 0; ok && i < count; i++) {
        struct buffer object = {0};
        ok = bucket_name_object(name, paths[i], &object, error);
        buffer_free(&object);
        for (size_t earlier = 0; ok && earlier < i; earlier++) {
            ok = strcmp(basename(paths[earlier]), basename(paths[i])) != 0 ||
                 error_set(error,
                           "--output-bucket: %.200s and %.200s would be one object; give "
                           "the files different names",
                           paths[earlier], paths[i]);
        }
    }
    return ok;
}

bool bucket_check(const struct bucket_config *config, const char *const *paths, size_t count,
                  struct error *error)
{
    struct destination destination = {0};
    bool ok = find_destination(config, &destination, error) &&
              check_objects(&destination.name, paths, count, error);
    destination_free(&destination);
    return ok;
}

/* After a run signals are blocked, so that they cannot cut the writing of its files. */
static bool is_interrupted(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGINT) == 1;
}

/* One that came before the upload was meant for the run. */
static void forget_interrupt(void)
{
    sigset_t interrupt;
    if (sigemptyset(&interrupt) == 0 && sigaddset(&interrupt, SIGINT) == 0) {
        (void)sigtimedwait(&interrupt, NULL, &(struct timespec){0}); /* There may be none. */
    }
}

static const char *content_type_of(const char *path)
{
    static const char *const types[][2] = {
        {".json", "application/json"},           {".jsonl", "application/x-ndjson"},
        {".html", "text/html; charset=utf-8"},   {".csv", "text/csv; charset=utf-8"},
        {".md", "text/markdown; charset=utf-8"}, {".hlog", "text/plain; charset=utf-8"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(types); i++) {
        if (strcmp(ending, types[i][0]) == 0) {
            return types[i][1];
        }
    }
    return "application/octet-stream";
}

static void write_url(const struct destination *destination, const char *object, struct buffer *out)
{
    buffer_printf(out, "%s/upload/storage/v1/b/%.*s/o?uploadType=media&name=",
                  buffer_text(&destination->endpoint), (int)destination->name.bucket.size,
                  destination->name.bucket.data);
    url_append_escaped(out, object, "");
}

static bool send_patiently(struct destination *destination, const struct upload *upload,
                           struct error *error)
{
    enum upload_outcome outcome = upload_send(upload, error);
    int64_t wait_ns = FIRST_WAIT_NS;
    for (int made = 1; outcome == UPLOAD_MAY_PASS && made < destination->attempts; made++) {
        struct timespec wait = {wait_ns / NS_PER_S, wait_ns % NS_PER_S};
        (void)nanosleep(&wait, NULL); /* Early is fine. */
        wait_ns *= 2;
        outcome = upload_send(upload, error);
    }
    /* A service that is down is not waited for again with every file. */
    destination->attempts = outcome == UPLOAD_MAY_PASS ? 1 : ATTEMPTS;
    return outcome == UPLOAD_DONE;
}

static bool send_file(struct destination *destination, const char *path, const char *object,
                      struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        return error_from_errno(error, "cannot read it");
    }
    struct stat status;
    struct buffer url = {0};
    write_url(destination, object, &url);
    bool ok = false;
    if (url.failed) {
        error_out_of_memory(error);
    } else if (fstat(fd, &status) != 0) {
        error_from_errno(error, "cannot read it");
    } else {
        struct upload upload = {
            .url = url.data,
            .is_direct = destination->is_loopback, /* A proxy would see the token. */
            .token = buffer_span(&destination->token),
            .content_type = content_type_of(path),
            .fd = fd,
            .size = status.st_size,
            .is_called_off = is_interrupted,
        };
        ok = send_patiently(destination, &upload, error);
    }
    buffer_free(&url);
    close(fd);
    return ok;
}

static bool upload_file(struct destination *destination, const char *path)
{
    struct error error;
    struct buffer object = {0};
    bool ok = (!is_interrupted() || error_set(&error, "interrupted")) &&
              bucket_name_object(&destination->name, path, &object, &error) &&
              send_file(destination, path, buffer_text(&object), &error);
    if (ok) {
        console_note("Uploaded gs://%.*s/%s", (int)destination->name.bucket.size,
                     destination->name.bucket.data, buffer_text(&object));
    } else {
        console_error("cannot upload %s: %s", path, error.message);
    }
    buffer_free(&object);
    return ok;
}

bool bucket_upload(const struct bucket_config *config, const char *const *paths, size_t count)
{
    struct error error;
    struct destination destination = {.attempts = ATTEMPTS};
    size_t uploaded = 0;
    forget_interrupt();
    /* The token is fetched again, since the first may have expired during the run. */
    if (find_destination(config, &destination, &error)) {
        for (size_t i = 0; i < count; i++) {
            uploaded += upload_file(&destination, paths[i]);
        }
    } else {
        console_error("%s", error.message);
    }
    if (uploaded < count) {
        console_error("%zu of %zu files did not reach %s; the local files are kept",
                      count - uploaded, count, config->url);
    }
    destination_free(&destination);
    return uploaded == count;
}
