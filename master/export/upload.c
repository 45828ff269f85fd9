#include "master/export/upload.h"

#include <curl/curl.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "master/easy_handle.h"

#define CONNECT_TIMEOUT_S 15L
#define STALL_TIMEOUT_S 30L
/* Together they bound an attempt against a peer that trickles. */
#define BASE_TIMEOUT_S 60
#define SLOWEST_BYTES_PER_S 32768
#define LONGEST_REPLY 65536
#define TELLING_TOKEN_BYTES 12

struct attempt {
    const struct upload *upload;
    int64_t offset;
    bool is_unreadable;
    struct buffer reply;
};

static size_t on_read(char *room, size_t one, size_t size, void *context)
{
    (void)one;
    struct attempt *attempt = context;
    size_t wanted = (size_t)min_i64((int64_t)size, attempt->upload->size - attempt->offset);
    ssize_t got = pread(attempt->upload->fd, room, wanted, attempt->offset);
    if (got < 0 || (got == 0 && wanted > 0)) {
        attempt->is_unreadable = true;
        return CURL_READFUNC_ABORT;
    }
    attempt->offset += got;
    return (size_t)got;
}

static int on_seek(void *context, curl_off_t offset, int origin)
{
    ((struct attempt *)context)->offset = offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static size_t on_reply(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct attempt *attempt = context;
    buffer_append(&attempt->reply, data, size);
    return !attempt->reply.failed && attempt->reply.size <= LONGEST_REPLY ? size : 0;
}

static int on_tick(void *context, curl_off_t expected, curl_off_t received, curl_off_t to_send,
                   curl_off_t sent)
{
    (void)expected, (void)received, (void)to_send, (void)sent;
    return ((const struct attempt *)context)->upload->is_called_off();
}

static bool set_up(CURL *easy, struct attempt *attempt, struct curl_slist *headers)
{
    const struct upload *upload = attempt->upload;
    long timeout_s = (long)(BASE_TIMEOUT_S + upload->size / SLOWEST_BYTES_PER_S);
    return SET(easy, CURLOPT_URL, upload->url) &&
           SET(easy, CURLOPT_PROXY, upload->is_direct ? "" : NULL) &&
           easy_handle_trust(easy, "SSL_CERT_FILE") && SET(easy, CURLOPT_HTTPHEADER, headers) &&
           SET(easy, CURLOPT_POST, 1L) &&
           SET(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)upload->size) &&
           SET(easy, CURLOPT_READFUNCTION, on_read) && SET(easy, CURLOPT_READDATA, attempt) &&
           SET(easy, CURLOPT_SEEKFUNCTION, on_seek) && SET(easy, CURLOPT_SEEKDATA, attempt) &&
           SET(easy, CURLOPT_WRITEFUNCTION, on_reply) && SET(easy, CURLOPT_WRITEDATA, attempt) &&
           SET(easy, CURLOPT_XFERINFOFUNCTION, on_tick) &&
           SET(easy, CURLOPT_XFERINFODATA, attempt) && SET(easy, CURLOPT_NOPROGRESS, 0L) &&
           SET(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S) &&
           SET(easy, CURLOPT_LOW_SPEED_LIMIT, 1L) &&
           SET(easy, CURLOPT_LOW_SPEED_TIME, STALL_TIMEOUT_S) &&
           SET(easy, CURLOPT_TIMEOUT, timeout_s);
}

/* Also a piece of it, as in a message that was cut short. */
static bool shows_token(const char *message, struct span token)
{
    size_t piece = (size_t)min_i64((int64_t)token.size, TELLING_TOKEN_BYTES);
    bool found = false;
    for (size_t at = 0; piece > 0 && !found && at + piece <= token.size; at++) {
        found = memmem(message, strlen(message), token.data + at, piece) != NULL;
    }
    return found;
}

static enum upload_outcome judge_status(const struct attempt *attempt, long status,
                                        struct error *error)
{
    if (status == 200 || status == 201) {
        return UPLOAD_DONE;
    }
    json_t *reply = json_loadb(buffer_text(&attempt->reply), attempt->reply.size, 0, NULL);
    const char *message =
        json_string_value(json_object_get(json_object_get(reply, "error"), "message"));
    bool is_told = message && !shows_token(message, attempt->upload->token);
    error_set(error, "status %ld%s%.300s%s", status, is_told ? ": " : "", is_told ? message : "",
              status == 401   ? " (the token is wrong, or has expired)"
              : status == 403 ? " (the token's account needs to create and replace objects there)"
              : status == 404 ? " (check the bucket's name)"
                              : "");
    json_decref(reply);
    return status == 408 || status == 429 || status >= 500 ? UPLOAD_MAY_PASS : UPLOAD_FAILED;
}

/* libcurl's detailed text is not used, since it may quote a proxy's password. */
static enum upload_outcome judge(const struct attempt *attempt, CURLcode code, long status,
                                 struct error *error)
{
    if (code == CURLE_OK || status >= 300) {
        return judge_status(attempt, status, error);
    }
    bool is_aborted = code == CURLE_ABORTED_BY_CALLBACK;
    error_set(error, "%s",
              attempt->is_unreadable ? "the file could not be read to its end"
              : is_aborted           ? "interrupted"
                                     : curl_easy_strerror(code));
    return is_aborted || code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE
               ? UPLOAD_FAILED
               : UPLOAD_MAY_PASS;
}

enum upload_outcome upload_send(const struct upload *upload, struct error *error)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) {
        error_set(error, "cannot start libcurl: %s", curl_easy_strerror(code));
        return UPLOAD_FAILED;
    }
    struct buffer type = {0};
    struct buffer bearer = {0};
    buffer_printf(&type, "Content-Type: %s", upload->content_type);
    buffer_printf(&bearer, "Authorization: Bearer %.*s", (int)upload->token.size,
                  upload->token.data);
    struct curl_slist authorization = {bearer.data, NULL};
    struct curl_slist headers = {type.data, upload->token.size > 0 ? &authorization : NULL};
    struct attempt attempt = {.upload = upload};
    CURL *easy = easy_handle_new();
    bool is_ready = easy && !type.failed && !bearer.failed && set_up(easy, &attempt, &headers);
    code = is_ready ? curl_easy_perform(easy) : CURLE_FAILED_INIT;
    long status = 0;
    if (is_ready && curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status) != CURLE_OK) {
        status = 0;
    }
    enum upload_outcome outcome = judge(&attempt, code, status, error);
    curl_easy_cleanup(easy);
    curl_global_cleanup();
    buffer_free(&attempt.reply);
    buffer_free(&bearer);
    buffer_free(&type);
    return outcome;
}
