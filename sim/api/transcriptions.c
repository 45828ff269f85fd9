/* Audio transcription: a form with a WAV file. */

#include <inttypes.h>

#include "sim/api/api.h"
#include "sim/http/form_parts.h"

#define TRANSCRIPT_TOKENS 16
#define AUDIO_MS_PER_TOKEN 100
#define RIFF_HEAD_BYTES 12
#define CHUNK_HEAD_BYTES 8
#define FORMAT_BYTES 16
#define BYTE_RATE_OFFSET 8
#define LEAST_BYTES_PER_S 100

static size_t little_endian_32(const char *at)
{
    const unsigned char *bytes = (const unsigned char *)at;
    return bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
}

/* Rounded up. Negative if this is no WAV file. */
static int64_t wav_length_ms(struct span file)
{
    if (file.size < RIFF_HEAD_BYTES || !span_starts_with(file, "RIFF") ||
        memcmp(file.data + 8, "WAVE", 4) != 0) {
        return -1;
    }
    size_t bytes_per_s = 0;
    for (size_t at = RIFF_HEAD_BYTES; at + CHUNK_HEAD_BYTES <= file.size;) {
        const char *chunk = file.data + at;
        at += CHUNK_HEAD_BYTES;
        /* A file that was written to a pipe declares more than it holds. */
        size_t size = little_endian_32(chunk + 4);
        size = size < file.size - at ? size : file.size - at;
        if (memcmp(chunk, "fmt ", 4) == 0 && size >= FORMAT_BYTES) {
            bytes_per_s = little_endian_32(file.data + at + BYTE_RATE_OFFSET);
        } else if (memcmp(chunk, "data", 4) == 0 && bytes_per_s >= LEAST_BYTES_PER_S) {
            return divide_up((int64_t)size * 1000, (int64_t)bytes_per_s);
        }
        at += size + size % 2;
    }
    return -1;
}

static bool is_true(struct span value)
{
    return span_is(value, "1") || span_is_in_any_case(value, "true");
}

static void read_part(struct body_reader *reader, struct span name, struct span value)
{
    struct request_body *body = reader->body;
    if (span_is(name, "file")) {
        reader->has_input = true;
        body->audio_ms = wav_length_ms(value);
        if (body->audio_ms < 0) {
            body_refuse(reader, "file", "must be a WAV file.");
        }
    } else if (span_is(name, "model")) {
        buffer_clear(&reader->texts->model);
        buffer_append(&reader->texts->model, value.data, value.size);
    } else if (span_is(name, "stream")) {
        body->stream = is_true(value);
    } else if (span_is(name, "stream_include_usage")) {
        body->include_usage = is_true(value);
    } else if (span_is(name, "stream_continuous_usage_stats")) {
        body->continuous_usage = is_true(value);
    }
}

static void read_form(struct body_reader *reader)
{
    const struct request_source *source = reader->source;
    struct form_parts parts = form_parts_start(source->content_type, source->bytes);
    struct span name;
    struct span value;
    while (form_parts_next(&parts, &name, &value)) {
        if (!body_lists(source->route->dropped_fields, name)) {
            read_part(reader, name, value);
        }
    }
    if (parts.failed) {
        body_refuse(reader, "", "The body is not valid multipart/form-data.");
    }
    reader->body->max_tokens = TRANSCRIPT_TOKENS;
    reader->body->ignore_eos = true;
}

static void count_audio(struct body_reader *reader)
{
    reader->body->prompt_tokens = divide_up(reader->body->audio_ms, AUDIO_MS_PER_TOKEN);
}

static void start(struct reply *reply, struct span request_id)
{
    (void)request_id;
    buffer_printf(&reply->opening,
                  "data: {\"id\":\"transcribe-%032" PRIx64
                  "\",\"object\":\"transcription.chunk\",\"created\":%" PRId64 ",\"model\":",
                  reply->id, reply->created_s);
    reply_add_model(reply, &reply->opening);
    buffer_append_text(&reply->opening, ",\"choices\":[");
}

static void add_whole(const struct reply *reply, int64_t tokens, bool finished, struct buffer *out)
{
    buffer_append_text(out, "{\"text\":\"");
    reply_add_words(0, tokens, out);
    buffer_append_text(out, "\"");
    if (finished && reply->may_count) {
        buffer_printf(out, ",\"usage\":{\"type\":\"duration\",\"seconds\":%" PRId64 "}",
                      divide_up(reply->asked.audio_ms, 1000));
    }
    buffer_append_text(out, "}");
}

static void add_usage(const struct reply *reply, int64_t tokens, struct buffer *out)
{
    buffer_printf(out,
                  ",\"usage\":{\"prompt_tokens\":%" PRId64 ",\"total_tokens\":%" PRId64
                  ",\"completion_tokens\":%" PRId64 "}",
                  reply->asked.prompt_tokens, reply->asked.prompt_tokens + tokens, tokens);
}

static int64_t add_tokens(const struct reply *reply, struct token_range range, struct buffer *out)
{
    buffer_append(out, reply->opening.data, reply->opening.size);
    buffer_append_text(out, "{\"delta\":{\"content\":\"");
    reply_add_words(range.first, range.end, out);
    buffer_append_text(out, range.finishes ? "\"},\"finish_reason\":\"stop\"}]" : "\"}}]");
    if (reply->may_count && reply->asked.include_usage && reply->asked.continuous_usage) {
        add_usage(reply, range.end, out);
    }
    buffer_append_text(out, "}\n\n");
    return 1;
}

static void add_ending(const struct reply *reply, int64_t tokens, struct buffer *out)
{
    if (reply->may_count && reply->asked.include_usage) {
        buffer_append(out, reply->opening.data, reply->opening.size);
        buffer_append_text(out, "]");
        add_usage(reply, tokens, out);
        buffer_append_text(out, "}\n\n");
    }
}

const struct api api_transcriptions = {
    .read_form = read_form,
    .input_field = "file",
    .check = count_audio,
    .start = start,
    .add_whole = add_whole,
    .add_tokens = add_tokens,
    .add_ending = add_ending,
    .ends_with_done = true,
    .takes_one_step = true,
};

static int64_t add_typed_tokens(const struct reply *reply, struct token_range range,
                                struct buffer *out)
{
    (void)reply;
    buffer_append_text(out, "data: {\"type\":\"transcript.text.delta\",\"delta\":\"");
    reply_add_words(range.first, range.end, out);
    buffer_append_text(out, "\"}\n\n");
    return 1;
}

static void add_typed_whole(const struct reply *reply, int64_t tokens, bool finished,
                            struct buffer *out)
{
    buffer_append_text(out, "{\"type\":\"transcript.text.done\",\"text\":\"");
    reply_add_words(0, tokens, out);
    buffer_append_text(out, "\"");
    if (finished && reply->may_count) {
        buffer_printf(out,
                      ",\"usage\":{\"type\":\"tokens\",\"input_tokens\":%" PRId64
                      ",\"output_tokens\":%" PRId64 ",\"total_tokens\":%" PRId64 "}",
                      reply->asked.prompt_tokens, tokens, reply->asked.prompt_tokens + tokens);
    }
    buffer_append_text(out, "}");
}

static void add_typed_ending(const struct reply *reply, int64_t tokens, struct buffer *out)
{
    buffer_append_text(out, "data: ");
    add_typed_whole(reply, tokens, true, out);
    buffer_append_text(out, "\n\n");
}

const struct api api_typed_transcriptions = {
    .read_form = read_form,
    .input_field = "file",
    .check = count_audio,
    .add_whole = add_whole,
    .add_tokens = add_typed_tokens,
    .add_ending = add_typed_ending,
    .takes_one_step = true,
};

const struct api api_llamacpp_transcriptions = {
    .read_form = read_form,
    .input_field = "file",
    .check = count_audio,
    .add_whole = add_typed_whole,
    .add_tokens = add_typed_tokens,
    .add_ending = add_typed_ending,
    .ends_with_done = true,
    .takes_one_step = true,
};
