#include "cli/compat/translation.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/compat/python.h"
#include "cli/options/slots.h"
#include "common/base/console.h"
#include "master/report/output_file.h"

#define TEXTS_PER_VALUE 3

struct translation translation_start(const struct options *arguments)
{
    return (struct translation){
        .arguments = arguments, .command = &run_syntax, .failure_code = EXIT_CODE_USAGE};
}

void translation_free(struct translation *translation)
{
    text_list_free(&translation->values);
    text_list_free(&translation->overrides);
    text_list_free(&translation->used);
}

static bool is_listed(const struct text_list *list, size_t stride, const char *text)
{
    for (size_t i = 0; i < list->count; i += stride) {
        if (strcmp(list->items[i], text) == 0) {
            return true;
        }
    }
    return false;
}

bool translation_use(struct translation *translation, const char *flag)
{
    bool is_given = options_given(translation->arguments, flag);
    const char *name = slot_named(translation->arguments, flag)->option->name;
    translation->failed |= is_given && !is_listed(&translation->used, 1, name) &&
                           !text_list_add(&translation->used, span_of(name));
    return is_given;
}

static void add(struct translation *translation, struct text_list *list, const char *native,
                const char *flag, const char *text)
{
    if (flag) {
        translation_use(translation, flag);
    }
    const char *origin =
        flag ? options_origin(translation->arguments, flag) : "the program's default";
    translation->failed |= !text_list_add(list, span_of(native)) ||
                           !text_list_add(list, span_of(origin)) ||
                           !text_list_add(list, span_of(text));
}

void translation_set(struct translation *translation, const char *native, const char *flag,
                     const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    bool is_made = vasprintf(&text, format, arguments) >= 0;
    va_end(arguments);
    if (is_made) {
        add(translation, &translation->values, native, flag, text);
        free(text);
    }
    translation->failed |= !is_made;
}

void translation_set_each(struct translation *translation, const char *native, const char *flag,
                          const struct text_list *texts)
{
    translation_use(translation, flag);
    for (size_t i = 0; i < texts->count; i++) {
        add(translation, &translation->values, native, flag, texts->items[i]);
    }
}

void translation_override(struct translation *translation, const char *native, const char *flag,
                          const char *text)
{
    add(translation, &translation->overrides, native, flag, text);
}

static void copy_one(struct translation *translation, const char *native, const char *flag,
                     const json_t *value)
{
    struct buffer text = {0};
    if (json_is_string(value)) {
        buffer_append_text(&text, json_string_value(value));
    } else {
        python_write_json(value, &text);
    }
    add(translation, &translation->values, native, flag, buffer_text(&text));
    translation->failed |= text.failed;
    buffer_free(&text);
}

void translation_copy(struct translation *translation, const char *native, const char *flag)
{
    const struct slot *slot = slot_named(translation->arguments, flag);
    if (slot->option->type == &option_path && slot->source != OPTION_UNSET) {
        /* JSON cannot hold every file's name. */
        add(translation, &translation->values, native, flag, *(char *const *)slot->field);
        return;
    }
    json_t *value = options_value(translation->arguments, flag);
    for (size_t i = 0; i < json_array_size(value); i++) {
        copy_one(translation, native, flag, json_array_get(value, i));
    }
    if (value && !json_is_null(value) && !json_is_array(value)) {
        copy_one(translation, native, flag, value);
    }
    translation->failed |= !value;
    json_decref(value);
}

void translation_pass_over(struct translation *translation, const char *flag, const char *reason)
{
    if (translation_use(translation, flag)) {
        console_note("Note: %s has no effect: %s.", options_origin(translation->arguments, flag),
                     reason);
    }
}

void translation_note_unused(struct translation *translation)
{
    const struct option *row;
    for (size_t i = 0; (row = options_row(translation->arguments, i)); i++) {
        if (!is_listed(&translation->used, 1, row->name)) {
            translation_pass_over(translation, row->name,
                                  span_starts_with(span_of(row->help), NO_EFFECT)
                                      ? row->help + strlen(NO_EFFECT)
                                      : "it does not apply with the other arguments");
        }
    }
}

static struct option_value value_at(const struct text_list *list, size_t at)
{
    return (struct option_value){list->items[at], list->items[at + 1], list->items[at + 2]};
}

struct options *translation_make_options(const struct translation *translation, struct error *error)
{
    const struct text_list *own = &translation->values;
    const struct text_list *overrides = &translation->overrides;
    struct option_value *values =
        translation->failed ? NULL : calloc(own->count + overrides->count + 1, sizeof *values);
    if (!values) {
        error_out_of_memory(error);
        return NULL;
    }
    size_t count = 0;
    for (size_t at = 0; at < own->count; at += TEXTS_PER_VALUE) {
        if (!is_listed(overrides, TEXTS_PER_VALUE, own->items[at])) {
            values[count++] = value_at(own, at);
        }
    }
    for (size_t at = 0; at < overrides->count; at += TEXTS_PER_VALUE) {
        values[count++] = value_at(overrides, at);
    }
    struct options *native = options_make(translation->command, values, count, error);
    free(values);
    return native;
}

bool translation_print(const struct translation *translation, const struct options *native,
                       struct error *error)
{
    struct buffer text = {0};
    buffer_printf(&text, "# For `throng %s --config FILE`\n", translation->command->name);
    const struct option *row;
    for (size_t i = 0; (row = options_row(native, i)); i++) {
        if (options_source(native, row->name) != OPTION_FROM_FLAG) {
            continue;
        }
        char key[OPTION_NAME_CAPACITY];
        json_t *value = options_value(native, row->name);
        char *written = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        option_key(row, key);
        buffer_printf(&text, "%s: %s\n", key, written ? written : "");
        text.failed |= !written;
        free(written);
        json_decref(value);
    }
    bool ok = text.failed ? error_out_of_memory(error)
                          : output_file_write("-", buffer_span(&text), error);
    buffer_free(&text);
    return ok;
}
