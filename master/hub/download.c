#include "master/hub/download.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/console.h"
#include "master/hub/advice.h"
#include "master/hub/client.h"

#define MOST_TRIES 3
#define PAUSE_NS (250 * NS_PER_MS)
#define OPTIONAL_WAIT_NS (1500 * NS_PER_MS)
#define QUIET_NS NS_PER_S
#define TERMINAL_PERIOD_NS (200 * NS_PER_MS)
#define LOG_PERIOD_NS (10 * NS_PER_S)
#define BYTES_PER_MB 1e6

struct download {
    struct hub_request request;
    const struct hub_source *source;
    int fd;
    int64_t expected_bytes; /* -1: unknown */
    int64_t written_bytes;
    int64_t progress_due_ns;
    bool has_begun; /* this try's body */
};

static void pause_after(int tries)
{
    (void)nanosleep(&(struct timespec){.tv_nsec = tries * PAUSE_NS}, NULL); /* Early is fine. */
}

bool hub_describe(struct hub_source *source, bool is_optional, struct error *error)
{
    const struct hub_settings *settings = source->settings;
    struct hub_request request = {
        .url = source->url,
        .timeout_ns =
            min_i64(settings->answer_timeout_ns, is_optional ? OPTIONAL_WAIT_NS : NEVER_NS),
    };
    bool answered = hub_client_send(settings, &request, error);
    for (int tries = 1; request.may_pass && !is_optional && tries < MOST_TRIES; tries++) {
        pause_after(tries);
        answered = hub_client_send(settings, &request, error);
    }
    source->head = answered ? request.head : hub_head_empty();
    const struct hub_head *head = &source->head;
    if (!answered) {
        return false;
    }
    if (head->status != 200 && !(head->status / 100 == 3 && head->linked_etag[0])) {
        return hub_explain_status(settings, source->address, head, error);
    }
    return (head->commit[0] && hub_head_etag(head)[0]) ||
           error_set(error,
                     "the answer has no valid %s, so it is not from a hub; check HF_ENDPOINT and "
                     "https_proxy",
                     head->commit[0] ? "ETag" : "X-Repo-Commit");
}

static void show_progress(struct download *download)
{
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < download->progress_due_ns) {
        return;
    }
    download->progress_due_ns =
        now_ns + (console_is_terminal() ? TERMINAL_PERIOD_NS : LOG_PERIOD_NS);
    double written_mb = (double)download->written_bytes / BYTES_PER_MB;
    if (download->expected_bytes >= 0) {
        console_progress("Downloaded %.1f of %.1f MB", written_mb,
                         (double)download->expected_bytes / BYTES_PER_MB);
    } else {
        console_progress("Downloaded %.1f MB", written_mb);
    }
}

static bool refuse_size(const struct download *download, const char *relation, struct error *error)
{
    return error_set(
        error, "the download is %s than the %" PRId64 " bytes that the hub announced; try again",
        relation, download->expected_bytes);
}

static bool explain_write(struct error *error)
{
    return error_set(
        error, "cannot write the download: %s; make room, or set HF_HUB_CACHE to another folder",
        strerror(errno));
}

static bool begin_body(struct download *download, struct error *error)
{
    const struct hub_head *head = &download->request.head;
    download->has_begun = true;
    if (head->commit[0] && strcmp(head->commit, download->source->head.commit) != 0) {
        return error_set(error, "the repository changed during the download; try again");
    }
    if (head->status == 206) {
        return head->range_start == download->written_bytes ||
               error_set(error, "the hub resumed the download at the wrong place; try again");
    }
    if (download->expected_bytes < 0) {
        download->expected_bytes = hub_head_file_bytes(head);
    }
    if (download->expected_bytes < 0 && !head->marks_its_end) {
        return error_set(error, "the hub gives no size, so a cut download would pass for whole; "
                                "check HF_ENDPOINT and https_proxy");
    }
    download->written_bytes = 0;
    return ftruncate(download->fd, 0) == 0 || explain_write(error);
}

static bool take_bytes(struct hub_request *request, struct span bytes, struct error *error)
{
    struct download *download = CONTAINER_OF(request, struct download, request);
    if (!download->has_begun && !begin_body(download, error)) {
        return false;
    }
    if (download->expected_bytes >= 0 &&
        download->written_bytes + (int64_t)bytes.size > download->expected_bytes) {
        return refuse_size(download, "longer", error);
    }
    while (bytes.size > 0) {
        ssize_t size = pwrite(download->fd, bytes.data, bytes.size, download->written_bytes);
        if (size < 0) {
            return explain_write(error);
        }
        bytes = (struct span){bytes.data + size, bytes.size - (size_t)size};
        download->written_bytes += size;
    }
    show_progress(download);
    return true;
}

static bool try_download(struct download *download, struct error *error)
{
    const struct hub_source *source = download->source;
    struct hub_request *request = &download->request;
    /* Without a size, nothing would show that the pieces make up the file. */
    request->range_start =
        download->written_bytes < download->expected_bytes ? download->written_bytes : 0;
    download->has_begun = false;
    if (!hub_client_send(source->settings, request, error)) {
        return false;
    }
    if (request->head.status != 200 && request->head.status != 206) {
        return hub_explain_status(source->settings, source->address, &request->head, error);
    }
    return (download->has_begun || begin_body(download, error)) &&
           (download->written_bytes >= download->expected_bytes ||
            refuse_size(download, "shorter", error));
}

bool hub_download(const struct hub_source *source, int fd, struct error *error)
{
    struct download download = {
        .request = {.url = source->url, .take = take_bytes},
        .source = source,
        .fd = fd,
        .expected_bytes = hub_head_file_bytes(&source->head),
        .progress_due_ns = clock_monotonic_ns() + QUIET_NS,
    };
    console_note("Downloading %s from %s", source->address->file, source->address->repository);
    int64_t furthest_bytes = 0;
    bool is_whole = try_download(&download, error);
    for (int tries = 1; !is_whole && download.request.may_pass; tries++) {
        if (download.written_bytes > furthest_bytes) {
            furthest_bytes = download.written_bytes;
            tries = 1;
        }
        if (tries == MOST_TRIES) {
            break;
        }
        pause_after(tries);
        is_whole = try_download(&download, error);
    }
    console_end_progress();
    return is_whole;
}
