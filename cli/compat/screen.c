#include "cli/compat/screen.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"

static void defuse(struct buffer *text)
{
    for (size_t at = 0; at < text->size;) {
        struct span character = {text->data + at, text->size - at};
        character.size = text_character_size(character);
        bool is_safe = character.size > 0 && (*character.data == '\n' || *character.data == '\t' ||
                                              !text_is_control(character));
        size_t size = character.size > 0 ? character.size : 1;
        if (!is_safe) {
            memset(text->data + at, '?', size);
        }
        at += size;
    }
}

void screen_show(struct screen *screen, struct buffer *text)
{
    if (!screen->spool && !screen->has_failed) {
        screen->spool = spool_open("-", SPOOL_ATOMIC, &screen->failure);
        screen->has_failed = !screen->spool;
    }
    defuse(text);
    if (screen->spool && text->failed) {
        spool_fail(screen->spool, "out of memory");
    } else if (screen->spool) {
        spool_add(screen->spool, buffer_span(text));
    }
    buffer_free(text);
}

void screen_say(struct screen *screen, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    struct buffer text = {.failed = vasprintf(&line, format, arguments) < 0};
    va_end(arguments);
    if (!text.failed) {
        buffer_printf(&text, "%s\n", line);
        free(line);
    }
    screen_show(screen, &text);
}

bool screen_close(struct screen *screen, struct error *error)
{
    if (screen->spool) {
        screen->has_failed = !spool_close(&screen->spool, &screen->failure);
    }
    *error = screen->failure;
    return !screen->has_failed;
}
