#include "cli/compat/argument_types.h"

#include "cli/host_type.h"
#include "cli/load/list_types.h"
#include "cli/load/load_types.h"
#include "common/url.h"
#include "master/report/json_building.h"

static bool check_utf8(const char *text, struct error *error)
{
    size_t size = 1;
    for (struct span rest = span_of(text); rest.size > 0 && size > 0;) {
        size = text_character_size(rest);
        rest = (struct span){rest.data + size, rest.size - size};
    }
    return size > 0 || error_set(error, "the value is not UTF-8; convert it");
}

static bool parse_any_text(const struct option *option, const char *text, void *field,
                           struct error *error)
{
    (void)option;
    return check_utf8(text, error) && (text_replace(field, text) || error_out_of_memory(error));
}

static json_t *record_any_text(const struct option *option, const void *field)
{
    (void)option;
    return json_string(*(char *const *)field);
}

static bool parse_name_or_url(const struct option *option, const char *text, void *field,
                              struct error *error)
{
    return strstr(text, "://")
               ? url_check(text, error) && (text_replace(field, text) || error_out_of_memory(error))
               : host_type.parse(option, text, field, error);
}

static json_t *record_name_or_url(const struct option *option, const void *field)
{
    (void)option;
    const char *text = *(char *const *)field;
    return strstr(text, "://") ? list_record_url(text) : json_string(text);
}

static void conceal_url(char *text)
{
    url_list_type.conceal(text);
}

static bool parse_word(const struct option *option, const char *text, void *field,
                       struct error *error)
{
    (void)option;
    return !*text || (check_utf8(text, error) &&
                      (text_list_add(field, span_of(text)) || error_out_of_memory(error)));
}

static json_t *record_words(const struct option *option, const void *field)
{
    (void)option;
    return texts_json(field);
}

static bool parse_pair(const struct option *option, const char *text, void *field,
                       struct error *error)
{
    bool is_pair = text[0] != '=' && strchr(text, '=');
    return is_pair || (!*text && option->type->may_stand_alone)
               ? parse_word(option, text, field, error)
               : error_set(error, "write it as KEY=VALUE");
}

static bool parse_header(const struct option *option, const char *text, void *field,
                         struct error *error)
{
    int size = (int)strcspn(text, ":=");
    if (!text[size]) {
        return !*text || error_set(error, "write a header as NAME=VALUE or NAME:VALUE");
    }
    struct buffer line = {0};
    buffer_printf(&line, "%.*s:%s", size, text, text + size + 1);
    bool ok = line.failed ? error_out_of_memory(error)
                          : header_type.parse(option, buffer_text(&line), field, error);
    buffer_free(&line);
    return ok;
}

static json_t *record_secret(const struct option *option, const void *field)
{
    (void)option, (void)field;
    return json_string(OPTION_REDACTED);
}

static void conceal_value(char *text)
{
    char *value = strpbrk(text, ":=");
    option_conceal_all(value ? value + 1 : text);
}

const struct option_type any_text_type = {
    .placeholder = "TEXT",
    .parse = parse_any_text,
    .record = record_any_text,
    .release = option_release_text,
};

const struct option_type name_or_url_type = {
    .placeholder = "HOST",
    .parse = parse_name_or_url,
    .record = record_name_or_url,
    .release = option_release_text,
    .conceal = conceal_url,
};

#define WORDS \
    .release = option_release_texts, .repeats = true, .takes_words = true, .may_stand_alone = true

const struct option_type words_type = {
    .placeholder = "WORD ...",
    .parse = parse_word,
    .record = record_words,
    WORDS,
};

const struct option_type pairs_type = {
    .placeholder = "KEY=VALUE ...",
    .parse = parse_pair,
    .record = record_words,
    WORDS,
};

const struct option_type header_words_type = {
    .placeholder = "NAME=VALUE ...",
    .parse = parse_header,
    .record = record_secret,
    .conceal = conceal_value,
    WORDS,
};

const struct option_type secret_pair_type = {
    .placeholder = "NAME=VALUE",
    .parse = parse_pair,
    .record = record_secret,
    .release = option_release_texts,
    .conceal = conceal_value,
    .repeats = true,
};
