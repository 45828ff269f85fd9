#include <string.h>

#include "common/base/util.h"
#include "worker/transport/header_line.h"
#include "worker/transport/shard.h"

#define LAST_CHUNK "0\r\n\r\n"

/* The size in hexadecimal, and two line ends. */
static size_t chunk_framing_bytes(size_t size)
{
    size_t bytes = 4;
    for (; size > 0; size >>= 4) {
        bytes++;
    }
    return bytes;
}

static void stamp_arrival(struct slot *slot, size_t wire_bytes)
{
    struct arrival arrival =
        receive_stamp_claim(&slot->stamp, &slot->shard->owner->wall_offset, wire_bytes);
    arrival.arrived_ns = max_i64(arrival.arrived_ns, slot->arrival.arrived_ns);
    slot->arrival = arrival;
}

static int status_of(const struct slot *slot)
{
    long status = 0;
    return curl_easy_getinfo(slot->easy, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK ? (int)status
                                                                                      : 0;
}

static void pass_on_header(struct slot *slot, struct span line)
{
    struct span name;
    struct span value;
    if (header_split(line, &name, &value) && !span_starts_with(line, "HTTP/") &&
        status_of(slot) >= 200) {
        slot->transfer->on_header(slot->transfer, name, value);
    }
}

static size_t on_header(char *line, size_t one, size_t size, void *context)
{
    (void)one;
    static const char encoding[] = "transfer-encoding:";
    struct slot *slot = context;
    struct attempt *attempt = &slot->attempt;
    attempt->replied = true;
    if (!slot->transfer || attempt->headers_complete) {
        return size; /* Trailers are of no use. */
    }
    receive_stamp_skip(&slot->stamp, size);
    if (slot->transfer->on_header) {
        pass_on_header(slot, (struct span){line, size});
    }
    if (span_starts_in_any_case((struct span){line, size}, encoding)) {
        attempt->chunked = true;
    } else if (size > 0 && (line[0] == '\r' || line[0] == '\n') && status_of(slot) >= 200) {
        attempt->headers_complete = true;
        slot->transfer->status = status_of(slot);
        stamp_arrival(slot, 0);
        slot->transfer->head_ns = slot->arrival.arrived_ns;
    }
    return size;
}

static void deliver(struct slot *slot, struct span bytes, struct arrival arrival)
{
    if (!slot->attempt.abandoned && !slot->transfer->on_bytes(slot->transfer, bytes, arrival)) {
        slot->attempt.abandoned = true;
        response_end(slot, CURLE_WRITE_ERROR);
    }
}

void response_deliver_held(struct slot *slot)
{
    if (slot->held.size > 0) {
        deliver(slot, buffer_span(&slot->held), slot->arrival);
        buffer_free(&slot->held);
    }
}

static size_t on_body(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct slot *slot = context;
    struct attempt *attempt = &slot->attempt;
    if (!slot->transfer || attempt->ended || !attempt->headers_complete || size == 0) {
        return 0;
    }
    bool must_hold = slot->shard->owner->starting;
    if (!must_hold) {
        response_deliver_held(slot);
    }
    attempt->body_bytes += size;
    stamp_arrival(slot, size + (attempt->chunked ? chunk_framing_bytes(size) : 0));
    if (must_hold) {
        buffer_append(&slot->held, data, size);
        news_post(slot);
        if (slot->held.failed) {
            response_end(slot, CURLE_OUT_OF_MEMORY);
        }
    } else {
        deliver(slot, (struct span){data, size}, slot->arrival);
    }
    return attempt->ended ? 0 : size;
}

void response_end(struct slot *slot, CURLcode result)
{
    struct attempt *attempt = &slot->attempt;
    if (attempt->ended) {
        return;
    }
    attempt->ended = true;
    attempt->result = result;
    if (result != CURLE_OK) {
        receive_stamp_expire(&slot->stamp);
    }
    /* A body that is not in chunks ends with its last byte. */
    if (result != CURLE_OK || attempt->chunked || attempt->body_bytes == 0) {
        stamp_arrival(slot, attempt->chunked ? strlen(LAST_CHUNK) : 0);
    }
    news_post(slot);
}

bool response_set_callbacks(struct slot *slot)
{
    return curl_easy_setopt(slot->easy, CURLOPT_HEADERFUNCTION, on_header) == CURLE_OK &&
           curl_easy_setopt(slot->easy, CURLOPT_HEADERDATA, slot) == CURLE_OK &&
           curl_easy_setopt(slot->easy, CURLOPT_WRITEFUNCTION, on_body) == CURLE_OK &&
           curl_easy_setopt(slot->easy, CURLOPT_WRITEDATA, slot) == CURLE_OK;
}
