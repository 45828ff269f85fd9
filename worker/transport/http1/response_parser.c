#include "worker/transport/http1/response_parser.h"

#include <ctype.h>

#include "worker/transport/header_line.h"

#define VERSION_LEAD "HTTP/"
#define MAX_SIZE (UINT64_C(1) << 59)

void response_parser_begin(struct response_parser *parser, bool answers_head_request)
{
    buffer_free(&parser->line);
    *parser = (struct response_parser){.answers_head_request = answers_head_request};
}

void response_parser_free(struct response_parser *parser)
{
    buffer_free(&parser->line);
}

static struct span take(struct span *input, size_t size)
{
    struct span front = {input->data, size};
    *input = span_after(*input, size);
    return front;
}

/* False if its end has not come. `line` is then as much as there is, and else lacks its end. */
static bool take_line(struct response_parser *parser, struct span *input, struct span *line)
{
    if (parser->line_is_spent) {
        buffer_clear(&parser->line);
        parser->line_is_spent = false;
    }
    const char *end = memchr(input->data, '\n', input->size);
    *line = take(input, end ? (size_t)(end + 1 - input->data) : input->size);
    parser->head_bytes += line->size;
    if (!end || parser->line.size > 0) {
        buffer_append(&parser->line, line->data, line->size);
        *line = buffer_span(&parser->line);
        parser->line_is_spent = end != NULL;
    }
    return end != NULL;
}

static struct span without_line_end(struct span line)
{
    line.size -= span_ends_with(line, "\r\n") ? 2 : 1;
    return line;
}

/* Takes digits off the front. False if there are none, or too many. */
static bool take_number(struct span *text, unsigned base, uint64_t *number)
{
    size_t digits = 0;
    for (*number = 0; digits < text->size && *number < MAX_SIZE; digits++) {
        unsigned byte = (unsigned char)text->data[digits];
        unsigned value = byte - '0' < 10
                             ? byte - '0'
                             : ((byte | 0x20) - 'a' < 6 ? (byte | 0x20) - 'a' + 10 : base);
        if (value >= base) {
            break;
        }
        *number = *number * base + value;
    }
    take(text, digits);
    return digits > 0 && *number < MAX_SIZE;
}

static enum response_news read_status_line(struct response_parser *parser, struct span line)
{
    bool is_old = span_starts_with(line, VERSION_LEAD "1.0 ");
    if (!is_old && !span_starts_with(line, VERSION_LEAD "1.1 ")) {
        return RESPONSE_BAD_HEAD;
    }
    take(&line, strlen(VERSION_LEAD "1.1 "));
    line = span_trim(line, ASCII_SPACES);
    size_t size = line.size;
    uint64_t status;
    if (!take_number(&line, 10, &status) || size - line.size != 3 || status < 100 ||
        status == 101) {
        return RESPONSE_BAD_HEAD;
    }
    parser->status = (int)status;
    parser->stays_open = !is_old;
    parser->stage = STAGE_HEADERS;
    return RESPONSE_NEEDS_BYTES;
}

/* Of a list with commas. */
static struct span take_item(struct span *list)
{
    struct span item;
    span_split(list, ',', &item);
    return span_trim(item, ASCII_SPACES);
}

static bool read_length(struct response_parser *parser, struct span list)
{
    do {
        struct span item = take_item(&list);
        uint64_t length;
        if (!take_number(&item, 10, &length) || item.size > 0 ||
            (parser->has_length && length != parser->left_bytes)) {
            return false;
        }
        parser->has_length = true;
        parser->left_bytes = length;
    } while (list.size > 0);
    return true;
}

static bool heed_header(struct response_parser *parser, struct span name, struct span list)
{
    if (span_is_in_any_case(name, "content-length")) {
        return read_length(parser, list);
    }
    bool is_encoding = span_is_in_any_case(name, "transfer-encoding");
    while (list.size > 0 && (is_encoding || span_is_in_any_case(name, "connection"))) {
        struct span item = take_item(&list);
        if (!is_encoding) {
            parser->asks_to_close |= span_is_in_any_case(item, "close");
            parser->stays_open |= span_is_in_any_case(item, "keep-alive");
        } else if (item.size > 0 && !span_is_in_any_case(item, "identity")) {
            parser->is_encoded = true;
            parser->is_chunked = span_is_in_any_case(item, "chunked");
        }
    }
    return true;
}

static enum response_news end_head(struct response_parser *parser)
{
    if (parser->status < 200) {
        parser->stage = STAGE_STATUS_LINE;
        return RESPONSE_NEEDS_BYTES;
    }
    bool is_sized = parser->has_length && !parser->is_encoded;
    bool is_empty = parser->answers_head_request || parser->status == 204 ||
                    parser->status == 304 || (is_sized && parser->left_bytes == 0);
    parser->stage = is_empty             ? STAGE_DONE
                    : parser->is_chunked ? STAGE_CHUNK_SIZE
                    : is_sized           ? STAGE_SIZED_BODY
                                         : STAGE_BODY_UNTIL_CLOSE;
    parser->stays_open &= !parser->asks_to_close && parser->stage != STAGE_BODY_UNTIL_CLOSE;
    parser->head_bytes = 0;
    return RESPONSE_HEAD_END;
}

/* A folded line, and one without a colon, are passed over. */
static enum response_news read_header(struct response_parser *parser, struct span line,
                                      struct response_piece *piece)
{
    if (line.size == 0) {
        return end_head(parser);
    }
    if (memchr(line.data, '\0', line.size)) {
        return RESPONSE_BAD_HEAD;
    }
    if (parser->status < 200 || !header_split(line, &piece->name, &piece->bytes)) {
        return RESPONSE_NEEDS_BYTES;
    }
    return heed_header(parser, piece->name, piece->bytes) ? RESPONSE_HEADER : RESPONSE_BAD_HEAD;
}

static enum response_news read_chunk_size(struct response_parser *parser, struct span line)
{
    if (!take_number(&line, 16, &parser->left_bytes)) {
        return RESPONSE_BAD_CHUNK;
    }
    line = span_trim(line, ASCII_SPACES);
    parser->stage = parser->left_bytes > 0 ? STAGE_CHUNK : STAGE_TRAILERS;
    parser->head_bytes = 0;
    return line.size == 0 || line.data[0] == ';' ? RESPONSE_NEEDS_BYTES : RESPONSE_BAD_CHUNK;
}

/* So that what can never become right fails at once, and not when a line end happens to come. */
static enum response_news check_line_so_far(const struct response_parser *parser, struct span line)
{
    size_t lead = line.size < strlen(VERSION_LEAD) ? line.size : strlen(VERSION_LEAD);
    bool is_in_head = parser->stage <= STAGE_HEADERS;
    if (parser->line.failed) {
        return RESPONSE_OUT_OF_MEMORY;
    }
    if (parser->stage == STAGE_STATUS_LINE && memcmp(line.data, VERSION_LEAD, lead) != 0) {
        return parser->status == 0 ? RESPONSE_NOT_HTTP : RESPONSE_BAD_HEAD;
    }
    if (line.size > RESPONSE_MAX_LINE_BYTES || parser->head_bytes > RESPONSE_MAX_HEAD_BYTES) {
        return is_in_head ? RESPONSE_BAD_HEAD : RESPONSE_BAD_CHUNK;
    }
    bool is_garbled =
        (parser->stage == STAGE_CHUNK_SIZE && !isxdigit((unsigned char)*line.data)) ||
        (parser->stage == STAGE_CHUNK_END && *line.data != '\r' && *line.data != '\n');
    return is_garbled ? RESPONSE_BAD_CHUNK : RESPONSE_NEEDS_BYTES;
}

static enum response_news read_line(struct response_parser *parser, struct span *input,
                                    struct response_piece *piece)
{
    struct span line;
    bool is_whole = take_line(parser, input, &line);
    enum response_news news = check_line_so_far(parser, line);
    if (!is_whole || news != RESPONSE_NEEDS_BYTES) {
        return news;
    }
    line = without_line_end(line);
    switch (parser->stage) {
    case STAGE_STATUS_LINE:
        return read_status_line(parser, line);
    case STAGE_HEADERS:
        return read_header(parser, line, piece);
    case STAGE_CHUNK_SIZE:
        return read_chunk_size(parser, line);
    case STAGE_CHUNK_END:
        parser->stage = STAGE_CHUNK_SIZE;
        return line.size == 0 ? RESPONSE_NEEDS_BYTES : RESPONSE_BAD_CHUNK;
    default:
        parser->stage = line.size == 0 ? STAGE_DONE : STAGE_TRAILERS;
        return RESPONSE_NEEDS_BYTES;
    }
}

static struct span take_body(struct response_parser *parser, struct span *input)
{
    if (parser->stage == STAGE_BODY_UNTIL_CLOSE) {
        return take(input, input->size);
    }
    size_t size = input->size < parser->left_bytes ? input->size : (size_t)parser->left_bytes;
    parser->left_bytes -= size;
    if (parser->left_bytes == 0) {
        parser->stage = parser->stage == STAGE_CHUNK ? STAGE_CHUNK_END : STAGE_DONE;
    }
    return take(input, size);
}

enum response_news response_parser_next(struct response_parser *parser, struct span *input,
                                        struct response_piece *piece)
{
    enum response_news news = RESPONSE_NEEDS_BYTES;
    while (news == RESPONSE_NEEDS_BYTES && parser->stage != STAGE_DONE && input->size > 0) {
        if (parser->stage == STAGE_CHUNK || parser->stage == STAGE_SIZED_BODY ||
            parser->stage == STAGE_BODY_UNTIL_CLOSE) {
            piece->bytes = take_body(parser, input);
            return RESPONSE_BODY;
        }
        news = read_line(parser, input, piece);
    }
    return news == RESPONSE_NEEDS_BYTES && parser->stage == STAGE_DONE ? RESPONSE_END : news;
}
