#include "cli/describe/roff.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SOURCE_WIDTH 78

/* Left alone, most of these would be typeset as characters that a shell does not take. */
static const char *escape_of(char character)
{
    static const char plain[] = "\\-'\"~^";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(dq", "\\(ti", "\\(ha"};
    const char *found = strchr(plain, character);
    return found ? escapes[found - plain] : NULL;
}

static void append_escaped(struct span text, bool *is_bold, struct buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        const char *escape = escape_of(text.data[i]);
        if (text.data[i] == '`') {
            *is_bold = !*is_bold;
            escape = *is_bold ? "\\fB" : "\\fR";
        } else if (text.data[i] == '.' && i == 0) {
            escape = "\\&.";
        }
        buffer_append(out, escape ? escape : &text.data[i], escape ? strlen(escape) : 1);
    }
}

static void append_wrapped(const char *text, struct buffer *out)
{
    struct buffer word = {0};
    bool is_bold = false;
    size_t column = 0;
    while (*text) {
        size_t size = strcspn(text, " ");
        buffer_clear(&word);
        append_escaped((struct span){text, size}, &is_bold, &word);
        out->failed |= word.failed;
        bool fits = column + 1 + word.size <= SOURCE_WIDTH;
        buffer_printf(out, "%s%s", column == 0 ? "" : fits ? " " : "\n", buffer_text(&word));
        column = (fits ? column + 1 : 0) + word.size;
        text += size + strspn(text + size, " ");
    }
    buffer_free(&word);
}

/* Wraps the text if there is no `lead`. */
static __attribute__((format(printf, 3, 0))) void append(struct buffer *out, const char *lead,
                                                         const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        out->failed = true;
        return;
    }
    if (lead) {
        bool is_bold = false;
        buffer_append_text(out, lead);
        append_escaped(span_of(text), &is_bold, out);
    } else {
        append_wrapped(text, out);
    }
    buffer_append_text(out, "\n");
    free(text);
}

void roff_prose(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(out, NULL, format, arguments);
    va_end(arguments);
}

void roff_line(struct buffer *out, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(out, lead, format, arguments);
    va_end(arguments);
}
