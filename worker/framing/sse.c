#include "worker/framing/sse.h"

/* Enough for ordinary events; one huge event must not cost its stream's successors memory. */
#define LARGEST_KEPT_BUFFER 4096

/* What lasts for one call. */
struct feed {
    struct sse *sse;
    sse_handler *handler;
    void *context;
    /* The event's only data line so far, while it still lies in the caller's bytes. */
    struct span borrowed;
};

/* True if the line is the field `name`, with or without a colon. */
static inline bool read_field(struct span line, const char *name, struct span *value)
{
    size_t size = strlen(name);
    if (!span_starts_with(line, name) || (line.size > size && line.data[size] != ':')) {
        return false;
    }
    size += line.size > size;
    size += line.size > size && line.data[size] == ' ';
    *value = span_after(line, size);
    return true;
}

static enum sse_status deliver(const struct feed *feed, enum sse_kind kind, struct span payload)
{
    return feed->handler(feed->context, kind, payload) ? SSE_OK : SSE_STOPPED;
}

static enum sse_status keep_borrowed(struct feed *feed)
{
    if (feed->borrowed.data) {
        buffer_append(&feed->sse->data, feed->borrowed.data, feed->borrowed.size);
        feed->borrowed = (struct span){0};
    }
    return feed->sse->data.failed ? SSE_OUT_OF_MEMORY : SSE_OK;
}

static enum sse_status add_data(struct feed *feed, struct span value, bool in_place)
{
    struct sse *sse = feed->sse;
    if (sse->has_data) {
        keep_borrowed(feed);
        buffer_append(&sse->data, "\n", 1);
    }
    if (in_place && !sse->has_data) {
        feed->borrowed = value;
    } else {
        buffer_append(&sse->data, value.data, value.size);
    }
    sse->has_data = true;
    return sse->data.failed ? SSE_OUT_OF_MEMORY : SSE_OK;
}

static enum sse_status end_event(struct feed *feed)
{
    struct sse *sse = feed->sse;
    enum sse_status status = SSE_OK;
    if (sse->has_data) {
        struct span payload = feed->borrowed.data ? feed->borrowed : buffer_span(&sse->data);
        status = deliver(feed, sse->named_error ? SSE_ERROR : SSE_DATA, payload);
    }
    if (sse->data.size > 0) {
        buffer_clear(&sse->data);
    }
    feed->borrowed = (struct span){0};
    sse->has_data = false;
    sse->named_error = false;
    return status;
}

static struct span without_byte_order_mark(struct sse *sse, struct span line)
{
    bool is_first = !sse->past_first_line;
    sse->past_first_line = true;
    return is_first ? span_without_byte_order_mark(line) : line;
}

/* The two ways in which servers report errors outside the format. */
static enum sse_status take_stray_line(const struct feed *feed, struct span line)
{
    struct span value;
    if (span_starts_with(line, "{")) {
        return deliver(feed, SSE_BARE_JSON, line);
    }
    if (span_starts_with(line, "error:") && read_field(line, "error", &value)) {
        return deliver(feed, SSE_ERROR, value);
    }
    return SSE_OK;
}

static enum sse_status take_line(struct feed *feed, struct span line, bool in_place)
{
    struct span value;
    line = without_byte_order_mark(feed->sse, line);
    if (line.size == 0) {
        return end_event(feed);
    }
    if (read_field(line, "data", &value)) {
        return add_data(feed, value, in_place);
    }
    if (read_field(line, "event", &value)) {
        feed->sse->named_error = span_is(value, "error");
        return SSE_OK;
    }
    return take_stray_line(feed, line);
}

/* Takes the next part of a line, which `ends_line` if a line break follows it. */
static enum sse_status take_part(struct feed *feed, struct span part, bool ends_line)
{
    struct sse *sse = feed->sse;
    /* Bytes in place count too, so that the limit does not depend on where the stream was cut. */
    if (sse->data.size + feed->borrowed.size + sse->line.size + part.size > SSE_MAX_EVENT_BYTES) {
        return SSE_TOO_LARGE;
    }
    if (ends_line && sse->line.size == 0) {
        return take_line(feed, part, true);
    }
    buffer_append(&sse->line, part.data, part.size);
    if (sse->line.failed) {
        return SSE_OUT_OF_MEMORY;
    }
    if (!ends_line) {
        return SSE_OK;
    }
    enum sse_status status = take_line(feed, buffer_span(&sse->line), false);
    buffer_clear(&sse->line);
    return status;
}

/* The offset of the first `byte` from `at` on, or the size. */
static size_t find_byte(struct span bytes, size_t at, char byte)
{
    const char *found = memchr(bytes.data + at, byte, bytes.size - at);
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

enum sse_status sse_feed(struct sse *sse, struct span bytes, sse_handler *handler, void *context)
{
    if (bytes.size == 0) {
        return SSE_OK;
    }
    struct feed feed = {.sse = sse, .handler = handler, .context = context};
    /* Each is sought again only once passed, so a stream without one is searched once for it. */
    size_t line_feed = find_byte(bytes, 0, '\n');
    size_t carriage_return = find_byte(bytes, 0, '\r');
    for (size_t at = 0; at < bytes.size;) {
        if (line_feed < at) {
            line_feed = find_byte(bytes, at, '\n');
        }
        if (carriage_return < at) {
            carriage_return = find_byte(bytes, at, '\r');
        }
        size_t stop = line_feed < carriage_return ? line_feed : carriage_return;
        bool completes_crlf = sse->after_carriage_return && line_feed == at;
        sse->after_carriage_return = carriage_return < line_feed;
        if (!completes_crlf) {
            struct span part = {bytes.data + at, stop - at};
            enum sse_status status = take_part(&feed, part, stop < bytes.size);
            if (status != SSE_OK) {
                return status;
            }
        }
        at = stop + 1;
    }
    return keep_borrowed(&feed);
}

enum sse_status sse_finish(struct sse *sse, sse_handler *handler, void *context)
{
    struct feed feed = {.sse = sse, .handler = handler, .context = context};
    struct span line = without_byte_order_mark(sse, buffer_span(&sse->line));
    enum sse_status status = take_stray_line(&feed, line);
    buffer_clear(&sse->line);
    return status;
}

bool sse_is_between_events(const struct sse *sse)
{
    return !sse->has_data && sse->line.size == 0;
}

static struct buffer emptied(struct buffer buffer)
{
    if (buffer.capacity > LARGEST_KEPT_BUFFER) {
        buffer_free(&buffer);
    }
    buffer_clear(&buffer);
    return buffer;
}

void sse_reset(struct sse *sse)
{
    *sse = (struct sse){.line = emptied(sse->line), .data = emptied(sse->data)};
}

void sse_free(struct sse *sse)
{
    buffer_free(&sse->line);
    buffer_free(&sse->data);
    *sse = (struct sse){0};
}
