#ifndef RESPONSE_PARSER_H
#define RESPONSE_PARSER_H

#include <stdint.h>

#include "common/base/buffer.h"

/* Takes an HTTP/1.x response apart, however its bytes are cut. It copies only a line that is cut,
 * and does no I/O. */

#define RESPONSE_MAX_LINE_BYTES (100 * 1024)
#define RESPONSE_MAX_HEAD_BYTES (300 * 1024) /* with interim heads; trailers have as many again */

enum response_stage {
    STAGE_STATUS_LINE,
    STAGE_HEADERS,
    STAGE_SIZED_BODY,
    STAGE_BODY_UNTIL_CLOSE,
    STAGE_CHUNK_SIZE,
    STAGE_CHUNK,
    STAGE_CHUNK_END,
    STAGE_TRAILERS,
    STAGE_DONE,
};

struct response_parser {
    enum response_stage stage;
    int status;
    uint64_t left_bytes; /* of a chunk or a sized body */
    size_t head_bytes;
    struct buffer line;
    bool line_is_spent;
    bool answers_head_request;
    bool has_length;
    bool is_encoded;
    bool is_chunked;
    bool asks_to_close;
    bool stays_open; /* as of the end of the head: another request may follow */
};

enum response_news {
    RESPONSE_NEEDS_BYTES,
    RESPONSE_HEADER, /* of the final head */
    RESPONSE_HEAD_END,
    RESPONSE_BODY,
    RESPONSE_END,
    RESPONSE_NOT_HTTP, /* failures from here on, after which it takes no more */
    RESPONSE_BAD_HEAD,
    RESPONSE_BAD_CHUNK,
    RESPONSE_OUT_OF_MEMORY,
};

/* Valid until the next call. */
struct response_piece {
    struct span name;
    struct span bytes; /* a header's value, trimmed, or a part of the body */
};

/* On one that is zeroed, or has been used. */
void response_parser_begin(struct response_parser *parser, bool answers_head_request);
void response_parser_free(struct response_parser *parser);

/* Takes what it needs off the front of `input`. A body that runs until the close has no end. */
enum response_news response_parser_next(struct response_parser *parser, struct span *input,
                                        struct response_piece *piece);

#endif
