#include "master/dataset/encoding.h"

#include "common/base/text.h"

#define SNIFFED_BYTES 4096
#define NOT_UTF8 '\xFF'

bool encoding_is_utf16(struct span head, bool *big_endian)
{
    *big_endian = span_starts_with(head, "\xFE\xFF");
    if (*big_endian || span_starts_with(head, "\xFF\xFE")) {
        return true;
    }
    /* Without a BOM, ASCII gives it away: its zero halves all lie on one side. */
    size_t size = head.size < SNIFFED_BYTES ? head.size : SNIFFED_BYTES;
    size_t ascii[2] = {0, 0};
    size_t line_ends = 0;
    size_t wide_line_ends[2] = {0, 0};
    for (size_t at = 0; at + 1 < size; at += 2) {
        for (size_t side = 0; side < 2; side++) {
            unsigned char byte = (unsigned char)head.data[at + side];
            bool is_ascii = byte > 0 && byte < 0x80 && head.data[at + 1 - side] == '\0';
            ascii[side] += is_ascii;
            line_ends += byte == '\n';
            wide_line_ends[side] += is_ascii && byte == '\n';
        }
    }
    *big_endian = ascii[1] > ascii[0];
    size_t side = *big_endian;
    return ascii[side] > 2 * ascii[1 - side] &&
           (ascii[side] * 8 >= size || wide_line_ends[side] * 2 > line_ends);
}

bool encoding_is_binary(struct span head)
{
    size_t size = head.size < SNIFFED_BYTES ? head.size : SNIFFED_BYTES;
    size_t controls = 0;
    for (size_t at = 0; at < size; at++) {
        controls += (unsigned char)head.data[at] < '\b';
    }
    return controls > 1 && controls * 64 > size;
}

static uint32_t unit_at(const char *at, bool big_endian)
{
    return (uint32_t)(unsigned char)at[!big_endian] << 8 | (unsigned char)at[big_endian];
}

static char *put_character(char *out, uint32_t code)
{
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[tail] | code >> (6 * tail));
    while (tail-- > 0) {
        *out++ = (char)(0x80 | ((code >> (6 * tail)) & 0x3F));
    }
    return out;
}

size_t encoding_from_utf16(struct span units, bool big_endian, bool is_last, struct buffer *out)
{
    char *first = buffer_reserve(out, units.size / 2 * 3 + 1);
    if (!first) {
        return units.size;
    }
    char *next = first;
    size_t at = 0;
    for (; units.size - at >= (is_last ? 2 : 4); at += 2) {
        uint32_t code = unit_at(units.data + at, big_endian);
        if (code < 0xD800 || code > 0xDFFF) {
            next = put_character(next, code);
            continue;
        }
        uint32_t low = units.size - at >= 4 ? unit_at(units.data + at + 2, big_endian) : 0;
        if (code < 0xDC00 && low >= 0xDC00 && low <= 0xDFFF) {
            next = put_character(next, 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00));
            at += 2;
        } else {
            *next++ = NOT_UTF8;
        }
    }
    if (is_last && at < units.size) {
        *next++ = NOT_UTF8;
        at++;
    }
    buffer_commit(out, (size_t)(next - first));
    return at;
}

struct span encoding_as_utf8(struct span file, struct buffer *converted)
{
    bool big_endian;
    if (encoding_is_utf16(file, &big_endian)) {
        encoding_from_utf16(file, big_endian, true, converted);
        file = buffer_span(converted);
    }
    return span_without_byte_order_mark(file);
}

size_t encoding_valid_size(struct span text)
{
    size_t at = 0;
    while (at < text.size && text.data[at] != '\0') {
        size_t size = (unsigned char)text.data[at] < 0x80
                          ? 1
                          : text_character_size((struct span){text.data + at, text.size - at});
        if (size == 0) {
            break;
        }
        at += size;
    }
    return at;
}

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct span encoding_trim(struct span text)
{
    while (text.size > 0) {
        size_t front = span_starts_with(text, "\xC2\xA0") ? 2 : is_space(text.data[0]);
        size_t back = span_ends_with(text, "\xC2\xA0") ? 2 : is_space(text.data[text.size - 1]);
        if (front + back == 0) {
            break;
        }
        text = (struct span){text.data + front, text.size - (front ? front : back)};
    }
    return text;
}
