#include "cli/load/pem.h"

#include <ctype.h>

#define BEGIN "-----BEGIN "
#define END "-----END "
#define DASHES "-----"

/* Files joined with cat may have a byte order mark on any line. */
static struct span take_line(struct span *text)
{
    struct span line = {text->data, 0};
    while (line.size < text->size && line.data[line.size] != '\n' && line.data[line.size] != '\r') {
        line.size++;
    }
    *text = span_after(*text, line.size + (line.size < text->size));
    return span_trim(span_without_byte_order_mark(line), ASCII_SPACES);
}

static bool is_base64(struct span line)
{
    for (size_t i = 0; i < line.size; i++) {
        char digit = line.data[i];
        if (!isalnum((unsigned char)digit) && digit != '+' && digit != '/' && digit != '=') {
            return false;
        }
    }
    return true;
}

static void append_line(struct buffer *out, struct span line)
{
    if (line.size > 0) {
        buffer_append(out, line.data, line.size);
        buffer_append_text(out, "\n");
    }
}

static bool refuse_encrypted(struct error *error)
{
    return error_set(error, "holds an encrypted key; decrypt it with "
                            "`openssl pkey -in FILE -out plain.pem`");
}

static bool copy_block(struct span first_line, struct span *text, struct buffer *out,
                       struct error *error)
{
    struct span label = span_after(first_line, strlen(BEGIN));
    size_t digits = 0;
    append_line(out, first_line);
    while (text->size > 0) {
        struct span line = take_line(text);
        append_line(out, line);
        if (span_starts_with(line, "Proc-Type:")) {
            return refuse_encrypted(error);
        }
        if (span_starts_with(line, END) && line.size == strlen(END) + label.size &&
            memcmp(line.data + strlen(END), label.data, label.size) == 0 && digits > 0 &&
            digits % 4 == 0) {
            return !out->failed || error_out_of_memory(error);
        }
        if (!is_base64(line)) {
            break;
        }
        digits += line.size;
    }
    return error_set(error, "holds a PEM block that is damaged or cut short; copy the file again");
}

static bool take_key(struct span first_line, struct span *text, struct buffer *key,
                     struct error *error)
{
    if (span_starts_with(first_line, BEGIN "ENCRYPTED ")) {
        return refuse_encrypted(error);
    }
    if (span_starts_with(first_line, BEGIN "OPENSSH ")) {
        return error_set(error, "holds an SSH key; give the key of the TLS certificate");
    }
    if (key->size > 0) {
        return error_set(error, "holds more than one private key; keep only the one to use");
    }
    return copy_block(first_line, text, key, error);
}

bool pem_split(struct span text, struct pem_blocks *blocks, struct error *error)
{
    if (span_starts_with(text, "\xFF\xFE") || span_starts_with(text, "\xFE\xFF")) {
        return error_set(error, "is UTF-16; save it as UTF-8");
    }
    bool ok = true;
    while (ok && text.size > 0) {
        struct span line = take_line(&text);
        if (!span_starts_with(line, BEGIN)) {
            continue;
        }
        if (span_ends_with(line, " CERTIFICATE" DASHES)) {
            ok = copy_block(line, &text, &blocks->certificates, error);
        } else if (span_ends_with(line, " PRIVATE KEY" DASHES)) {
            ok = take_key(line, &text, &blocks->key, error);
        }
    }
    return ok;
}

void pem_blocks_free(struct pem_blocks *blocks)
{
    buffer_free(&blocks->certificates);
    buffer_free(&blocks->key);
}
