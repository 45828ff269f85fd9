#include "cli/load/metadata_type.h"

#include "common/base/text.h"

#define MAX_PAIRS 1000

/* As for one line of text, but JSON may be laid out over several. */
static bool check_text(const char *text, struct error *error)
{
    struct buffer line = {0};
    for (; *text; text++) {
        buffer_append(&line, strchr("\t\r\n", *text) ? " " : text, 1);
    }
    bool ok =
        line.failed ? error_out_of_memory(error) : option_check_line(buffer_text(&line), error);
    buffer_free(&line);
    return ok;
}

static bool put_pair(struct text_list *pairs, const char *pair, struct error *error)
{
    for (size_t i = 0; i < pairs->count; i++) {
        if (strncmp(pairs->items[i], pair, strcspn(pair, "=") + 1) == 0) {
            return text_replace(&pairs->items[i], pair) || error_out_of_memory(error);
        }
    }
    if (pairs->count == MAX_PAIRS) {
        return error_set(error, "more than %d keys; remove some", MAX_PAIRS);
    }
    return text_list_add(pairs, span_of(pair)) || error_out_of_memory(error);
}

/* A config file's mapping comes as "KEY: VALUE". */
static bool parse_pair(const struct option *option, const char *text, void *field,
                       struct error *error)
{
    (void)option;
    const char *equals = text + strcspn(text, "=");
    const char *colon = strstr(text, ": ");
    const char *key_end = colon && colon < equals ? colon : equals;
    if (key_end == text || *key_end == '\0') {
        return error_set(error, "write KEY=VALUE, and quote a value that has spaces");
    }
    struct buffer pair = {0};
    buffer_append(&pair, text, (size_t)(key_end - text));
    buffer_printf(&pair, "=%s", key_end + (key_end == colon ? 2 : 1));
    bool ok = pair.failed ? error_out_of_memory(error)
                          : check_text(buffer_text(&pair), error) &&
                                put_pair(field, buffer_text(&pair), error);
    buffer_free(&pair);
    return ok;
}

const struct option_type metadata_type = {
    .placeholder = "KEY=VALUE",
    .parse = parse_pair,
    .record = option_record_texts,
    .release = option_release_texts,
    .repeats = true,
    .takes_words = true,
};
