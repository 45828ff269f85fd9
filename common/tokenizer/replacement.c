#include "common/tokenizer/replacement.h"

#include "common/tokenizer/utf8.h"

#define MAX_GROWTH 64

bool replacement_load(struct replacement *replacement, const json_t *step, size_t *growth,
                      struct loading *loading)
{
    struct span content;
    if (!pattern_load(&replacement->pattern, step, loading) ||
        !loading_text(loading, step, "content", &content)) {
        return false;
    }
    int64_t shortest = max_i64(1, (int64_t)replacement->pattern.literal.size);
    *growth *= (size_t)max_i64(1, divide_up((int64_t)content.size, shortest));
    if (*growth > MAX_GROWTH) {
        return loading_unsupported(loading, "a Replace that can make text over %d times as long",
                                   MAX_GROWTH);
    }
    buffer_append(&replacement->content, content.data, content.size);
    return !replacement->content.failed || loading_out_of_memory(loading);
}

void replacement_free(struct replacement *replacement)
{
    pattern_free(&replacement->pattern);
    buffer_free(&replacement->content);
}

void replacement_apply(struct replacement *replacement, struct span text, struct buffer *out)
{
    struct span literal = buffer_span(&replacement->pattern.literal);
    struct span content = buffer_span(&replacement->content);
    if (literal.size == 1 && content.size >= 1 && content.size <= 4) {
        utf8_substitute(text, literal.data[0], content, out);
        return;
    }
    for (size_t at = 0; at < text.size;) {
        struct match match;
        if (!pattern_find(&replacement->pattern, text, at, &match)) {
            out->failed = true;
            return;
        }
        buffer_append(out, text.data + at, match.start - at);
        if (match.end > match.start) {
            buffer_append(out, content.data, content.size);
        }
        at = match.end;
    }
}
