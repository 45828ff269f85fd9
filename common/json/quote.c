#include "common/json/quote.h"

#include "common/base/text.h"
#include "common/json/lexer.h"

static bool is_plain_ascii(const char eight[sizeof(uint64_t)])
{
    uint64_t word;
    memcpy(&word, eight, sizeof word);
    return (lexer_mark_special(word) | (word & LEXER_TOP_BITS)) == 0;
}

/* How many bytes at the front of `text` may be copied as they are. */
static size_t plain_size(struct span text)
{
    size_t at = 0;
    while (at < text.size) {
        if (text.size - at >= sizeof(uint64_t) && is_plain_ascii(text.data + at)) {
            at += sizeof(uint64_t);
            continue;
        }
        unsigned char byte = (unsigned char)text.data[at];
        if (byte < 0x20 || byte == '"' || byte == '\\') {
            break;
        }
        size_t size =
            byte < 0x80 ? 1 : text_character_size((struct span){text.data + at, text.size - at});
        if (size == 0) {
            break;
        }
        at += size;
    }
    return at;
}

static void append_escape(struct buffer *out, unsigned char byte)
{
    static const char special[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *found = memchr(special, byte, sizeof special - 1);
    if (found) {
        const char escape[] = {'\\', letters[found - special]};
        buffer_append(out, escape, sizeof escape);
    } else if (byte < 0x20) {
        buffer_printf(out, "\\u%04x", byte);
    } else {
        buffer_append_text(out, "\xEF\xBF\xBD");
    }
}

void quote_json_inside(struct buffer *out, struct span text)
{
    size_t at = 0;
    while (at < text.size) {
        size_t size = plain_size((struct span){text.data + at, text.size - at});
        buffer_append(out, text.data + at, size);
        at += size;
        if (at < text.size) {
            append_escape(out, (unsigned char)text.data[at++]);
        }
    }
}

void quote_json(struct buffer *out, struct span text)
{
    buffer_append(out, "\"", 1);
    quote_json_inside(out, text);
    buffer_append(out, "\"", 1);
}
