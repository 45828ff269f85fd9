#include <stdlib.h>

#include "worker/transport/http2/pool.h"
#include "worker/transport/outcome.h"

/* So large that no server waits for us. Nothing is buffered here, whatever their size. */
#define STREAM_WINDOW_BYTES (32 << 20)
#define CONNECTION_WINDOW_BYTES (1 << 30)

#define MAX_REQUEST_HEAD_BYTES (4 << 20)
#define WRITE_BYTES (64 << 10)

/* NULL once the stream has been released. */
static struct stream *stream_of(nghttp2_session *session, int32_t id)
{
    return nghttp2_session_get_stream_user_data(session, id);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *context)
{
    (void)flags;
    (void)context;
    struct stream *stream = stream_of(session, frame->hd.stream_id);
    if (!stream || stream->transfer->status != 0) {
        return 0; /* Trailers are of no use. */
    }
    /* nghttp2 has checked that this is :status, that it comes first, and that it is three digits.
     */
    if (name[0] == ':') {
        stream->status = (int)strtol((const char *)value, NULL, 10);
    } else if (stream->status >= 200 && stream->transfer->on_header) {
        stream->transfer->on_header(stream->transfer, (struct span){(const char *)name, name_size},
                                    (struct span){(const char *)value, value_size});
    }
    return 0;
}

/* Passes over it. HTTP/1.1 would not fail a request for a space after a value, either. */
static int on_invalid_header(nghttp2_session *session, const nghttp2_frame *frame,
                             const uint8_t *name, size_t name_size, const uint8_t *value,
                             size_t value_size, uint8_t flags, void *context)
{
    (void)session, (void)frame, (void)name, (void)name_size;
    (void)value, (void)value_size, (void)flags, (void)context;
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *context)
{
    (void)flags;
    const struct http2_connection *connection = context;
    struct stream *stream = stream_of(session, id);
    if (!stream || size == 0) {
        return 0;
    }
    struct transfer *transfer = stream->transfer;
    if (transfer->status == 0) {
        stream_end(stream, TRANSFER_BROKEN, CAUSE_MALFORMED);
    } else if (!transfer->on_bytes(transfer, (struct span){(const char *)data, size},
                                   connection->wire.arrival)) {
        stream_end(stream, TRANSFER_BROKEN, CAUSE_ABANDONED);
    }
    return 0;
}

static void take_reset(struct stream *stream, uint32_t code)
{
    struct http2_connection *connection = stream->connection;
    /* nghttp2 is about to close it, and a reset must not be answered with another. */
    nghttp2_session_set_stream_user_data(connection->session, stream->id, NULL);
    if (code == NGHTTP2_REFUSED_STREAM && stream->status == 0) {
        connection->retired = true;
        stream_refused(stream);
    } else if (code == NGHTTP2_HTTP_1_1_REQUIRED) {
        stream_end(stream, TRANSFER_BROKEN, CAUSE_NO_HTTP2);
    } else {
        stream_end(stream, TRANSFER_BROKEN,
                   stream->status ? "HTTP/2 stream reset mid-response"
                                  : "HTTP/2 stream reset before any reply");
    }
}

static void take_stream_frame(struct stream *stream, const nghttp2_frame *frame)
{
    if (frame->hd.type == NGHTTP2_RST_STREAM) {
        take_reset(stream, frame->rst_stream.error_code);
    } else if (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) {
        if (stream->transfer->status == 0) {
            stream->transfer->head_ns = stream->connection->wire.arrival.arrived_ns;
        }
        stream->transfer->status = stream->status >= 200 ? stream->status : 0;
        if (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) {
            stream->answered = true;
            bool whole = stream->transfer->status != 0;
            stream_end(stream, whole ? TRANSFER_COMPLETE : TRANSFER_BROKEN,
                       whole ? "" : CAUSE_MALFORMED);
        }
    }
}

static void take_settings(struct http2_connection *connection)
{
    uint32_t allowed = nghttp2_session_get_remote_settings(connection->session,
                                                           NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
    connection->greeted = true;
    connection->stream_limit = allowed < STREAMS_PER_CONNECTION ? allowed : STREAMS_PER_CONNECTION;
    if (allowed > 0) {
        connection->origin->stream_limit = connection->stream_limit;
    } else {
        connection->retired = true;
    }
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    struct http2_connection *connection = context;
    struct stream *stream = stream_of(session, frame->hd.stream_id);
    if (stream) {
        take_stream_frame(stream, frame);
    } else if (frame->hd.type == NGHTTP2_SETTINGS && !(frame->hd.flags & NGHTTP2_FLAG_ACK)) {
        take_settings(connection);
    } else if (frame->hd.type == NGHTTP2_GOAWAY) {
        connection->retired = connection->told_to_go = true;
        connection->last_processed_id = frame->goaway.last_stream_id;
    }
    return 0;
}

/* A stream that is still ours here was cut off by a GOAWAY, or nghttp2 found fault with it. */
static int on_stream_closed(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
    const struct http2_connection *connection = context;
    struct stream *stream = stream_of(session, id);
    if (!stream) {
        return 0;
    }
    nghttp2_session_set_stream_user_data(session, id, NULL);
    if (code != NGHTTP2_REFUSED_STREAM || stream->status != 0) {
        stream_end(stream, TRANSFER_BROKEN, CAUSE_MALFORMED);
    } else if (connection->last_processed_id > 0) {
        /* The server takes so many requests a connection, and this one's turn will come. */
        stream_try_again(stream);
    } else {
        stream_refused(stream);
    }
    return 0;
}

static int before_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const struct http2_connection *connection = context;
    struct stream *stream = stream_of(session, frame->hd.stream_id);
    if (stream && frame->hd.type == NGHTTP2_HEADERS) {
        stream->written = true;
        stream->wire_offset = connection->wire.sent_bytes + connection->wire.unsent.size;
    }
    return 0;
}

static ssize_t read_body(nghttp2_session *session, int32_t id, uint8_t *room, size_t capacity,
                         uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)source;
    (void)context;
    struct stream *stream = stream_of(session, id);
    if (!stream) {
        return NGHTTP2_ERR_DEFERRED; /* until its reset leaves */
    }
    struct span body = stream->request.body;
    size_t size = body.size - stream->uploaded_bytes;
    size = size < capacity ? size : capacity;
    memcpy(room, body.data + stream->uploaded_bytes, size);
    stream->uploaded_bytes += size;
    if (stream->uploaded_bytes == body.size) {
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    }
    return (ssize_t)size;
}

static bool make_session(struct http2_connection *connection)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *option = NULL;
    bool made = nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&option) == 0;
    if (made) {
        nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
        nghttp2_session_callbacks_set_on_invalid_header_callback(callbacks, on_invalid_header);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
        nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
        nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
        nghttp2_session_callbacks_set_before_frame_send_callback(callbacks, before_frame_sent);
        nghttp2_option_set_max_send_header_block_length(option, MAX_REQUEST_HEAD_BYTES);
        nghttp2_session *session = NULL;
        made = nghttp2_session_client_new2(&session, callbacks, connection, option) == 0;
        connection->session = made ? session : NULL;
    }
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    return made;
}

bool session_open(struct http2_connection *connection)
{
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW_BYTES},
    };
    return make_session(connection) &&
           nghttp2_submit_settings(connection->session, 0, settings, COUNT_OF(settings)) == 0 &&
           nghttp2_session_set_local_window_size(connection->session, 0, 0,
                                                 CONNECTION_WINDOW_BYTES) == 0;
}

bool session_submit(struct stream *stream)
{
    static const nghttp2_data_provider body = {.read_callback = read_body};
    struct http2_connection *connection = stream->connection;
    char length_text[LENGTH_TEXT_BYTES];
    size_t count = fields_of(connection->pool, stream, length_text);
    int32_t id =
        count == 0
            ? -1
            : nghttp2_submit_request(connection->session, NULL, connection->pool->fields, count,
                                     stream->request.body.size > 0 ? &body : NULL, stream);
    stream->id = id > 0 ? id : 0;
    connection->retired |= id == INT32_MAX;
    return id > 0;
}

void session_release(struct stream *stream)
{
    nghttp2_session *session = stream->connection->session;
    /* One that has not been written is not among nghttp2's streams yet, but in its queue. */
    if (stream->id == 0 || (stream->written && !stream_of(session, stream->id))) {
        return;
    }
    nghttp2_session_set_stream_user_data(session, stream->id, NULL);
    bool finished =
        stream->answered && nghttp2_session_get_stream_local_close(session, stream->id) == 1;
    if (!finished && nghttp2_submit_rst_stream(session, 0, stream->id, NGHTTP2_CANCEL) != 0) {
        stream->connection->retired = true;
    }
}

bool session_send(struct http2_connection *connection)
{
    struct wire *wire = &connection->wire;
    struct buffer *frames = &connection->pool->frames;
    wire_flush(wire);
    /* A request's headers and body are gathered, so that they leave in one packet. */
    for (ssize_t size = 1; connection->session && size > 0 && wire->unsent.size < WRITE_BYTES;) {
        const uint8_t *data;
        buffer_clear(frames);
        while (frames->size < WRITE_BYTES && !frames->failed &&
               (size = nghttp2_session_mem_send(connection->session, &data)) > 0) {
            buffer_append(frames, data, (size_t)size);
        }
        if (size < 0 || frames->failed) {
            return false;
        }
        wire_queue(wire, buffer_span(frames));
        wire_flush(wire);
    }
    return !wire->unsent.failed;
}
