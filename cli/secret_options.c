#include "cli/secret_options.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/small_file.h"
#include "common/base/text.h"

#define SECRET_MIN_CHARACTERS 8
#define SECRET_MAX_SIZE 4096
#define ADVICE "make one with `head -c 24 /dev/urandom | base64`"

static size_t count_characters(struct span text)
{
    size_t count = 0;
    for (size_t at = 0; at < text.size; count++) {
        size_t size = text_character_size((struct span){text.data + at, text.size - at});
        at += size ? size : 1;
    }
    return count;
}

static bool take_secret(struct span written, char **secret, struct error *error)
{
    struct span text = span_trim(span_without_byte_order_mark(written), ASCII_SPACES);
    if (text.size > SECRET_MAX_SIZE) {
        return error_set(error, "the secret is longer than %d bytes; " ADVICE, SECRET_MAX_SIZE);
    }
    if (memchr(text.data, '\0', text.size)) {
        return error_set(error, "the secret holds a NUL byte; save it as UTF-8 text, or " ADVICE);
    }
    if (count_characters(text) < SECRET_MIN_CHARACTERS) {
        return error_set(error, "the secret must have at least %d characters; " ADVICE,
                         SECRET_MIN_CHARACTERS);
    }
    char *copy = strndup(text.data, text.size);
    if (!copy) {
        return error_out_of_memory(error);
    }
    free(*secret);
    *secret = copy;
    return true;
}

/* Checked later, since --secret-file may beat it. */
static bool keep_secret(const struct option *option, const char *text, void *field,
                        struct error *error)
{
    (void)option;
    return text_replace(field, text) || error_out_of_memory(error);
}

static const struct option_type secret_type = {
    .placeholder = "SECRET",
    .parse = keep_secret,
    .release = option_release_text,
    .conceal = option_conceal_all,
};

static const struct option secret_options[] = {
    {
        .name = "secret",
        .type = &secret_type,
        .offset = offsetof(struct secret_settings, text),
        .variable_only = true,
        .help = "Text of at least 8 characters that the master and its workers share. It encrypts "
                "and authenticates their link. Beyond loopback, a master without one makes one",
    },
    {
        .name = "secret-file",
        .type = &option_path,
        .offset = offsetof(struct secret_settings, path),
        .help = "Read the secret from this file, without the white space around it",
    },
    {
        .name = "plaintext",
        .type = &option_switch,
        .offset = offsetof(struct secret_settings, allows_plaintext),
        .unrecorded = true,
        .help = "Do without a secret beyond loopback. Anyone on the network can then read the link "
                "and join it, so it carries no API key or header",
    },
};

const struct option_section secret_section = OPTION_SECTION("Secret", secret_options);

bool secret_finish(const struct options *options, struct secret_settings *secret,
                   struct error *error)
{
    const char *text_origin = "THRONG_SECRET";
    const char *file_origin = options_origin(options, "secret-file");
    enum option_source text_source = options_source(options, "secret");
    enum option_source file_source = options_source(options, "secret-file");
    if (!secret->text && !secret->path) {
        return true;
    }
    if (secret->allows_plaintext) {
        return error_set(error, "%s does not go with %s, which encrypts the link; remove one",
                         options_origin(options, "plaintext"),
                         secret->text ? text_origin : file_origin);
    }
    if (text_source == file_source) {
        return error_set(error, "%s and %s are both set; unset one", text_origin, file_origin);
    }
    if (secret->text && text_source > file_source) {
        return take_secret(span_of(secret->text), &secret->text, error) ||
               error_set(error, "%s: %s", text_origin, error->message);
    }
    struct buffer content = {0};
    bool ok = small_file_read(secret->path, (size_t)2 * SECRET_MAX_SIZE, &content, error) &&
              (take_secret(buffer_span(&content), &secret->text, error) ||
               error_set(error, "%.200s: %s", secret->path, error->message));
    buffer_free(&content);
    return ok || error_set(error, "%s: %s", file_origin, error->message);
}

bool secret_read_line(struct secret_settings *secret, struct error *error)
{
    char line[SECRET_MAX_SIZE + 1];
    size_t size = 0;
    while (size < sizeof line && read(STDIN_FILENO, &line[size], 1) == 1 && line[size] != '\n') {
        size++;
    }
    return take_secret((struct span){line, size}, &secret->text, error) ||
           error_set(error, "--tethered: on standard input, %s", error->message);
}
