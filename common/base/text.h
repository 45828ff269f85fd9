#ifndef TEXT_H
#define TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/span.h"

/* Owned strings; all zero is an empty list. */
struct text_list {
    char **items;
    size_t count;
    size_t capacity;
};

/* Appends a copy. False if memory runs out. */
bool text_list_add(struct text_list *list, struct span text);
void text_list_free(struct text_list *list);

/* Frees *text and puts a copy of `value` there. False, with *text unchanged, if memory runs out. */
bool text_replace(char **text, const char *value);

/* Length of the well-formed UTF-8 character that `text` starts with, or 0. */
size_t text_character_size(struct span text);

/* Of one such character: C0 and C1 controls, and the marks that reorder or break a line. */
bool text_is_control(struct span character);

/* A token in the words of RFC 9110, as a method and a header's name are. */
bool text_is_http_token(struct span text);

/* Copies untrusted bytes as one line that is safe on a terminal and valid in JSON: white space is
 * folded, controls and broken UTF-8 become '?', and what does not fit ends in "...".
 * `capacity` counts the NUL, and is at least 4. */
void text_sanitize(char *out, size_t capacity, struct span text);

/* The same, but whole, and with its spaces as they are, which a name needs. The caller frees it.
 * NULL if memory runs out. */
char *text_sanitized_copy(struct span text);

#endif
