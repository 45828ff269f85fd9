#ifndef RESPONSE_TRANSCRIPT_H
#define RESPONSE_TRANSCRIPT_H

#include "worker/transport/http1/response_parser.h"

/* What the parser makes of a response that comes in parts of `step` bytes. Returns its last news.
 */
static inline enum response_news response_transcribe(struct span bytes, size_t step, bool is_head,
                                                     struct buffer *out)
{
    struct response_parser parser = {0};
    enum response_news news = RESPONSE_NEEDS_BYTES;
    response_parser_begin(&parser, is_head);
    for (size_t at = 0; at < bytes.size && news < RESPONSE_END; at += step) {
        struct span part = {bytes.data + at, bytes.size - at < step ? bytes.size - at : step};
        do {
            struct response_piece piece;
            news = response_parser_next(&parser, &part, &piece);
            if (news == RESPONSE_HEADER) {
                buffer_printf(out, "[%.*s=%.*s]", (int)piece.name.size, piece.name.data,
                              (int)piece.bytes.size, piece.bytes.data);
            } else if (news == RESPONSE_HEAD_END) {
                buffer_printf(out, "<%d %s>", parser.status, parser.stays_open ? "keep" : "close");
            } else if (news == RESPONSE_BODY) {
                buffer_append(out, piece.bytes.data, piece.bytes.size);
            }
        } while (news != RESPONSE_NEEDS_BYTES && news < RESPONSE_END);
    }
    response_parser_free(&parser);
    return news;
}

#endif
