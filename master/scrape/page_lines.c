#include "master/scrape/page_lines.h"

#include <stdlib.h>

#define LONGEST_NUMBER 400 /* the largest double without an exponent, and decimals */

static struct span take(struct span *text, size_t size)
{
    struct span taken = {text->data, size};
    *text = (struct span){text->data + size, text->size - size};
    return taken;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

static size_t skip_blanks(struct span *text)
{
    size_t size = 0;
    while (size < text->size && is_blank(text->data[size])) {
        size++;
    }
    return take(text, size).size;
}

static bool take_mark(struct span *text, char mark)
{
    struct span rest = *text;
    skip_blanks(&rest);
    if (rest.size == 0 || rest.data[0] != mark) {
        return false;
    }
    take(&rest, 1);
    *text = rest;
    return true;
}

static struct span take_word(struct span *text)
{
    size_t size = 0;
    skip_blanks(text);
    while (size < text->size && !is_blank(text->data[size])) {
        size++;
    }
    return take(text, size);
}

static struct span take_name(struct span *text)
{
    size_t size = 0;
    for (skip_blanks(text); size < text->size; size++) {
        char at = text->data[size];
        if (!((at >= 'a' && at <= 'z') || (at >= 'A' && at <= 'Z') || at == '_' || at == ':' ||
              (size > 0 && at >= '0' && at <= '9'))) {
            break;
        }
    }
    return take(text, size);
}

bool page_is_metric_name(struct span text)
{
    size_t size = text.size;
    return size > 0 && take_name(&text).size == size;
}

static bool take_quoted(struct span *text, struct span *inside)
{
    if (!take_mark(text, '"')) {
        return false;
    }
    for (size_t size = 0; size < text->size; size += text->data[size] == '\\' ? 2 : 1) {
        if (text->data[size] == '"') {
            *inside = take(text, size);
            take(text, 1);
            return true;
        }
    }
    return false;
}

bool page_next_label(struct span *labels, struct span *name, struct span *value)
{
    struct span rest = *labels;
    *name = take_name(&rest);
    if ((name->size == 0 && !take_quoted(&rest, name)) || !take_mark(&rest, '=') ||
        !take_quoted(&rest, value)) {
        return false;
    }
    (void)take_mark(&rest, ',');
    *labels = rest;
    return true;
}

bool page_read_number(struct span text, double *value)
{
    char copy[LONGEST_NUMBER + 1];
    if (text.size == 0 || text.size > LONGEST_NUMBER) {
        return false;
    }
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    char *end;
    *value = strtod(copy, &end);
    return end == copy + text.size && !strpbrk(copy, "xX(");
}

static bool read_sample(struct span text, struct page_line *line)
{
    line->name = take_name(&text);
    if (take_mark(&text, '{')) {
        struct span name;
        struct span value;
        line->labels = text;
        while (page_next_label(&text, &name, &value)) {
        }
        line->labels.size -= text.size;
        if (!take_mark(&text, '}')) {
            return false;
        }
    } else if (skip_blanks(&text) == 0) {
        return false;
    }
    if (line->name.size == 0 || !page_read_number(take_word(&text), &line->value)) {
        return false;
    }
    /* A time may follow, and after that an exemplar. */
    double time;
    return take_mark(&text, '#') || (skip_blanks(&text), text.size == 0) ||
           page_read_number(take_word(&text), &time);
}

static bool read_type(struct span text, struct page_line *line)
{
    if (!span_is(take_word(&text), "TYPE")) {
        return false;
    }
    line->name = take_word(&text);
    line->type = take_word(&text);
    return page_is_metric_name(line->name) && line->type.size > 0;
}

bool page_next_line(struct span *page, struct page_line *line)
{
    while (page->size > 0) {
        struct span text;
        span_split(page, '\n', &text);
        *line = (struct page_line){.type = {text.data, 0}, .labels = {text.data, 0}};
        if (take_mark(&text, '#') ? read_type(text, line) : read_sample(text, line)) {
            return true;
        }
    }
    return false;
}
