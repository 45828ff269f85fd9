#include "common/base/console.h"

#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/text.h"

#define LINE_CAPACITY 1024
#define ERASE_LINE "\r\033[K"

static bool progress_showing;

static struct backlog {
    enum {
        BACKLOG_NONE,
        BACKLOG_HELD,
        BACKLOG_RELEASED
    } state;
    struct buffer first;
    struct buffer lines;
    int64_t dropped_lines;
} backlog;

static void drop_older_half(void)
{
    size_t size = 0;
    while (size < backlog.lines.size / 2) {
        size += strcspn(backlog.lines.data + size, "\n") + 1;
        backlog.dropped_lines++;
    }
    buffer_consume(&backlog.lines, size);
}

static void put_line(const char *prefix, const char *text)
{
    if (backlog.state == BACKLOG_NONE) {
        console_end_progress();
        fprintf(stderr, "%s%s\n", prefix, text);
        return;
    }
    if (backlog.lines.size > CONSOLE_HELD_BYTES) {
        drop_older_half();
    }
    buffer_printf(&backlog.lines, "%s%s\n", prefix, text);
    backlog.dropped_lines += backlog.lines.failed;
}

void console_hold(void)
{
    console_end_progress();
    backlog.state = BACKLOG_HELD;
}

struct span console_held(void)
{
    return buffer_span(&backlog.lines);
}

void console_release(struct span first)
{
    buffer_append(&backlog.first, first.data, first.size);
    backlog.state = BACKLOG_RELEASED;
}

void console_catch_up(void)
{
    if (backlog.state != BACKLOG_RELEASED) {
        return;
    }
    fwrite(buffer_text(&backlog.first), 1, backlog.first.size, stderr);
    if (backlog.dropped_lines > 0) {
        fprintf(stderr, "(%" PRId64 " lines were too many to keep; --headless holds none back.)\n",
                backlog.dropped_lines);
    }
    fputs(buffer_text(&backlog.lines), stderr);
    buffer_free(&backlog.first);
    buffer_free(&backlog.lines);
    backlog = (struct backlog){0};
}

bool console_is_terminal(void)
{
    const char *term = getenv("TERM");
    return isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0);
}

static bool reader_keeps_up(void)
{
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    return backlog.state != BACKLOG_NONE || (poll(&output, 1, 0) == 1 && output.revents == POLLOUT);
}

static void write_line(const char *prefix, size_t width, bool stays, const char *format,
                       va_list arguments)
{
    char raw[LINE_CAPACITY];
    char clean[LINE_CAPACITY];
    vsnprintf(raw, sizeof raw, format, arguments);
    text_sanitize(clean, width, span_of(raw));
    if (stays) {
        put_line(prefix, clean);
    } else {
        fprintf(stderr, "%s%s", progress_showing ? ERASE_LINE : "", clean);
        progress_showing = true;
    }
}

void console_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line("throng: ", LINE_CAPACITY, true, format, arguments);
    va_end(arguments);
}

void console_note(const char *format, ...)
{
    if (reader_keeps_up()) {
        va_list arguments;
        va_start(arguments, format);
        write_line("", LINE_CAPACITY, true, format, arguments);
        va_end(arguments);
    }
}

void console_passage(struct span text)
{
    for (const char *indent = ""; text.size > 0 && reader_keeps_up(); indent = "    ") {
        size_t size = 0;
        while (size < text.size && text.data[size] != '\n' && size < LINE_CAPACITY / 2) {
            size_t character =
                text_character_size((struct span){text.data + size, text.size - size});
            size += character > 0 ? character : 1;
        }
        char clean[LINE_CAPACITY];
        text_sanitize(clean, sizeof clean, (struct span){text.data, size});
        put_line(clean[0] ? indent : "", clean);
        size += size < text.size && text.data[size] == '\n';
        text = (struct span){text.data + size, text.size - size};
    }
}

void console_table(struct span lines)
{
    for (struct span line; span_split(&lines, '\n', &line) && reader_keeps_up();) {
        char text[LINE_CAPACITY];
        snprintf(text, sizeof text, "%.*s", (int)line.size, line.data);
        put_line("", text);
    }
}

/* A line that wraps could not be erased. */
static size_t terminal_width(void)
{
    struct winsize size;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 10;
    return known ? (size_t)min_i64(size.ws_col, LINE_CAPACITY) : 80;
}

void console_progress(const char *format, ...)
{
    if (backlog.state == BACKLOG_NONE && reader_keeps_up()) {
        bool in_place = console_is_terminal();
        va_list arguments;
        va_start(arguments, format);
        write_line("", in_place ? terminal_width() : LINE_CAPACITY, !in_place, format, arguments);
        va_end(arguments);
    }
}

void console_end_progress(void)
{
    if (progress_showing) {
        fputs(ERASE_LINE, stderr);
        progress_showing = false;
    }
}
