#include "master/terminal/display.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <term.h>
#include <unistd.h>

#include "common/base/variable.h"

struct display {
    FILE *memory;
    SCREEN *screen;
    locale_t locale; /* 0 without UTF-8 */
    bool has_unicode;
    bool has_colors;
    bool has_second_screen;
    struct buffer last_words;
};

/* In a container the locale that LANG names is often not installed. */
static locale_t open_utf8_locale(void)
{
    const char *name = getenv(variable_text("LC_ALL")     ? "LC_ALL"
                              : variable_text("LC_CTYPE") ? "LC_CTYPE"
                                                          : "LANG");
    locale_t locale = newlocale(LC_CTYPE_MASK, "", 0);
    if (!locale && name && (strcasestr(name, "utf-8") || strcasestr(name, "utf8"))) {
        locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0);
    }
    if (locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") != 0) {
        freelocale(locale);
        return 0;
    }
    return locale;
}

static bool has_capability(const char *name)
{
    const char *value = tigetstr(name);
    return value && (intptr_t)value != -1;
}

/* Moves what ncurses has written to `out`. */
static void collect(struct display *display, struct buffer *out)
{
    int fd = fileno(display->memory);
    off_t size = fflush(display->memory) == 0 ? lseek(fd, 0, SEEK_CUR) : -1;
    char *room = size > 0 ? buffer_reserve(out, (size_t)size) : NULL;
    if (room && pread(fd, room, (size_t)size, 0) == size) {
        buffer_commit(out, (size_t)size);
    } else if (size != 0) {
        out->failed = true;
    }
    out->failed |= lseek(fd, 0, SEEK_SET) != 0;
}

static bool start_colors(void)
{
    static const short colors[] = {
        [STYLE_ACCENT] = COLOR_CYAN,    [STYLE_SECOND] = COLOR_MAGENTA, [STYLE_GOOD] = COLOR_GREEN,
        [STYLE_WARNING] = COLOR_YELLOW, [STYLE_BAD] = COLOR_RED,
    };
    bool ok = !variable_text("NO_COLOR") && has_colors() && start_color() == OK &&
              use_default_colors() == OK;
    for (short pair = STYLE_ACCENT; ok && pair < (short)COUNT_OF(colors); pair++) {
        ok = init_pair(pair, colors[pair], -1) == OK;
    }
    return ok;
}

/* Asked first, because newterm leaks when it fails. */
static bool is_known_terminal(FILE *memory)
{
    int found;
    return setupterm(NULL, fileno(memory), &found) == OK && del_curterm(cur_term) == OK;
}

/* ncurses takes these two signals for a clean-up that would go to our memory. */
static SCREEN *open_screen(FILE *memory)
{
    struct sigaction interrupt;
    struct sigaction terminate;
    if (sigaction(SIGINT, NULL, &interrupt) != 0 || sigaction(SIGTERM, NULL, &terminate) != 0) {
        return NULL;
    }
    SCREEN *screen = newterm(NULL, memory, memory);
    (void)sigaction(SIGINT, &interrupt, NULL);
    (void)sigaction(SIGTERM, &terminate, NULL);
    return screen;
}

/* Calls that ask for a terminal's modes fail on memory, and the drawing calls fail in the last
 * cell, so the results of ncurses say nothing here. What counts is whether bytes came out. */
static bool rehearse_leaving(struct display *display)
{
    typeahead(-1);
    leaveok(stdscr, TRUE);
    curs_set(0);
    refresh();
    collect(display, &display->last_words);
    buffer_clear(&display->last_words);
    endwin();
    collect(display, &display->last_words);
    return !display->last_words.failed && display->last_words.size > 0;
}

struct display *display_new(void)
{
    struct display *display = calloc(1, sizeof *display);
    int fd = display ? memfd_create("screen", MFD_CLOEXEC) : -1;
    if (fd < 0 || !(display->memory = fdopen(fd, "w+"))) {
        if (fd >= 0) {
            close(fd);
        }
        free(display);
        return NULL;
    }
    display->locale = open_utf8_locale();
    bool has_utf8 = display->locale && uselocale(display->locale);
    display->screen = is_known_terminal(display->memory) ? open_screen(display->memory) : NULL;
    if (display->screen && has_capability("cup") && has_capability("clear")) {
        /* The fonts of the kernel's console lack the dots that charts are made of. */
        display->has_unicode = has_utf8 && !span_starts_with(span_of(termname()), "linux");
        display->has_colors = start_colors();
        display->has_second_screen = has_capability("rmcup");
        if (rehearse_leaving(display)) {
            return display;
        }
    }
    display_destroy(&display);
    return NULL;
}

void display_destroy(struct display **display)
{
    struct display *self = *display;
    if (!self) {
        return;
    }
    if (self->screen) {
        delscreen(self->screen);
    }
    if (self->locale && uselocale(LC_GLOBAL_LOCALE)) {
        freelocale(self->locale);
    }
    (void)fclose(self->memory); /* Nothing in it is wanted. */
    buffer_free(&self->last_words);
    free(self);
    *display = NULL;
}

bool display_has_unicode(const struct display *display)
{
    return display->has_unicode;
}

bool display_has_second_screen(const struct display *display)
{
    return display->has_second_screen;
}

static void put_glyph(const struct display *display, int x, int y, struct glyph glyph)
{
    attr_t attributes = (glyph.style & STYLE_BOLD ? A_BOLD : 0) |
                        (glyph.style & STYLE_DIM ? A_DIM : 0) |
                        (glyph.style & STYLE_REVERSE ? A_REVERSE : 0);
    short pair = (short)(display->has_colors ? glyph.style & STYLE_COLOR_MASK : 0);
    cchar_t cell;
    if (setcchar(&cell, (wchar_t[]){glyph.character, 0}, attributes, pair, NULL) == OK) {
        mvadd_wch(y, x, &cell);
    }
}

void display_show(struct display *display, const struct canvas *canvas, struct buffer *out)
{
    /* Coming back, ncurses takes the size from its database, so ours must be set after that. */
    if (isendwin()) {
        for (int y = 0; !display->has_second_screen && y < canvas->height; y++) {
            buffer_append_text(out, "\n");
        }
        erase();
        refresh();
    }
    if (is_term_resized(canvas->height, canvas->width)) {
        out->failed |= resize_term(canvas->height, canvas->width) != OK;
        display_forget(display);
    }
    erase();
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++) {
            struct glyph glyph = canvas->glyphs[y * canvas->width + x];
            if (glyph.character != 0 && (glyph.character != L' ' || glyph.style != STYLE_PLAIN)) {
                put_glyph(display, x, y, glyph);
            }
        }
    }
    refresh();
    collect(display, out);
}

void display_leave(struct display *display, struct buffer *out)
{
    if (isendwin()) {
        return;
    }
    /* A terminal without a second screen, or tmux after a resize, would keep some of it. */
    erase();
    refresh();
    endwin();
    collect(display, out);
}

void display_forget(struct display *display)
{
    (void)display;
    clearok(curscr, TRUE);
}

struct span display_last_words(const struct display *display)
{
    return buffer_span(&display->last_words);
}
