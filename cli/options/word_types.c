/* Option types for switches, choices and text. */

#include <stdio.h>
#include <stdlib.h>

#include "cli/options/option.h"
#include "cli/options/spelling.h"
#include "common/base/text.h"
#include "master/report/json_building.h"

#define LONGEST_LINE 16384
#define CHOICE_CAPACITY 48

/* `spellings` is like "a|b|c". */
static bool is_one_of(const char *text, const char *spellings)
{
    for (const char *at = spellings; *at;) {
        size_t size = strcspn(at, "|");
        if (span_is_in_any_case((struct span){at, size}, text)) {
            return true;
        }
        at += size + (at[size] == '|');
    }
    return false;
}

static bool parse_switch(const struct option *option, const char *text, void *field,
                         struct error *error)
{
    (void)option;
    bool on = is_one_of(text, "true|yes|on|1");
    if (!on && !is_one_of(text, "false|no|off|0")) {
        return error_set(error, "\"%.40s\" is neither on nor off; write true or false", text);
    }
    *(bool *)field = on;
    return true;
}

static json_t *record_switch(const struct option *option, const void *field)
{
    (void)option;
    return json_boolean(*(const bool *)field);
}

static const char *choice_at(const struct option *option, size_t index)
{
    return option->choice_at ? option->choice_at(index)
           : option->choices ? option->choices[index]
                             : NULL;
}

struct span option_choice_spelling(const struct option *option, size_t index)
{
    const char *spellings = choice_at(option, index);
    return spellings ? (struct span){spellings, strcspn(spellings, "|")} : span_of("");
}

static void choice_name(const struct option *option, size_t index, char name[CHOICE_CAPACITY])
{
    struct span spelling = option_choice_spelling(option, index);
    snprintf(name, CHOICE_CAPACITY, "%.*s", (int)spelling.size, spelling.data);
}

void option_list_choices(const struct option *option, struct buffer *out)
{
    for (size_t i = 0; choice_at(option, i); i++) {
        char name[CHOICE_CAPACITY];
        choice_name(option, i, name);
        buffer_printf(out, "%s%s", i == 0 ? "" : choice_at(option, i + 1) ? ", " : " or ", name);
    }
}

static bool parse_choice(const struct option *option, const char *text, void *field,
                         struct error *error)
{
    char guess[CHOICE_CAPACITY] = "";
    struct spelling spelling = {.written = text};
    const char *spellings;
    for (size_t i = 0; (spellings = choice_at(option, i)); i++) {
        if (is_one_of(text, spellings)) {
            *(int64_t *)field = (int64_t)i;
            return true;
        }
        char name[CHOICE_CAPACITY];
        choice_name(option, i, name);
        spelling_consider(&spelling, name);
        if (spelling.best == name) {
            memcpy(guess, name, sizeof guess);
            spelling.best = guess;
        }
    }
    struct buffer choices = {0};
    option_list_choices(option, &choices);
    error_set(error, "\"%.40s\" is not one of %s%s%s%s", text, buffer_text(&choices),
              *guess ? "; did you mean " : "", guess, *guess ? "?" : "");
    buffer_free(&choices);
    return false;
}

static json_t *record_choice(const struct option *option, const void *field)
{
    char name[CHOICE_CAPACITY];
    choice_name(option, (size_t)(*(const int64_t *)field), name);
    return json_string(name);
}

static bool parse_choice_name(const struct option *option, const char *text, void *field,
                              struct error *error)
{
    int64_t index = 0;
    if (!parse_choice(option, text, &index, error)) {
        return false;
    }
    char name[CHOICE_CAPACITY];
    choice_name(option, (size_t)index, name);
    return text_replace(field, name) || error_out_of_memory(error);
}

bool option_check_line(const char *text, struct error *error)
{
    struct span rest = span_of(text);
    if (text[strspn(text, " ")] == '\0') {
        return error_set(error, "the value is empty; give one, or leave the option out");
    }
    if (rest.size > LONGEST_LINE) {
        return error_set(error, "the value is too long; the most is %d bytes", LONGEST_LINE);
    }
    while (rest.size > 0) {
        size_t size = text_character_size(rest);
        const unsigned char *bytes = (const unsigned char *)rest.data;
        if (size == 0) {
            return error_set(error, "the value is not UTF-8; convert it");
        }
        if (bytes[0] < ' ' || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0)) {
            return error_set(error, "the value holds a line break or another control character; "
                                    "remove it");
        }
        rest = (struct span){rest.data + size, rest.size - size};
    }
    return true;
}

bool option_parse_text(const struct option *option, const char *text, void *field,
                       struct error *error)
{
    (void)option;
    return option_check_line(text, error) &&
           (text_replace(field, text) || error_out_of_memory(error));
}

json_t *option_record_text(const struct option *option, const void *field)
{
    (void)option;
    return json_string(*(char *const *)field);
}

static bool parse_path(const struct option *option, const char *text, void *field,
                       struct error *error)
{
    (void)option;
    if (!*text) {
        return error_set(error, "the file name is empty; give one, or leave the option out");
    }
    return text_replace(field, text) || error_out_of_memory(error);
}

static bool parse_token(const struct option *option, const char *text, void *field,
                        struct error *error)
{
    if (strcmp(text, OPTION_REDACTED) == 0) {
        return error_set(error, OPTION_LEFT_OUT "; give the real one with --%s", option->name);
    }
    return option_parse_text(option, text, field, error);
}

static json_t *record_token(const struct option *option, const void *field)
{
    (void)option;
    (void)field;
    return json_string(OPTION_REDACTED);
}

json_t *option_record_texts(const struct option *option, const void *field)
{
    (void)option;
    return texts_json(field);
}

void option_release_text(void *field)
{
    free(*(char **)field);
    *(char **)field = NULL;
}

void option_release_texts(void *field)
{
    text_list_free(field);
}

void option_conceal_all(char *text)
{
    memset(text, '*', strlen(text));
}

const struct option_type option_switch = {
    .placeholder = "",
    .parse = parse_switch,
    .record = record_switch,
};

const struct option_type option_choice = {
    .placeholder = "NAME",
    .parse = parse_choice,
    .record = record_choice,
};

const struct option_type option_choice_name = {
    .placeholder = "NAME",
    .parse = parse_choice_name,
    .record = option_record_text,
    .release = option_release_text,
};

const struct option_type option_text = {
    .placeholder = "TEXT",
    .parse = option_parse_text,
    .record = option_record_text,
    .release = option_release_text,
};

const struct option_type option_path = {
    .placeholder = "FILE",
    .parse = parse_path,
    .release = option_release_text,
};

const struct option_type option_token = {
    .placeholder = "KEY",
    .parse = parse_token,
    .record = record_token,
    .release = option_release_text,
    .conceal = option_conceal_all,
};
