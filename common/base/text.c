#include "common/base/text.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

#include "common/base/util.h"

bool text_list_add(struct text_list *list, struct span text)
{
    if (!array_reserve(&list->items, &list->capacity, list->count + 1, sizeof(char *))) {
        return false;
    }
    char *copy = strndup(text.size ? text.data : "", text.size);
    if (copy) {
        list->items[list->count++] = copy;
    }
    return copy != NULL;
}

void text_list_free(struct text_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free(list->items);
    *list = (struct text_list){0};
}

bool text_replace(char **text, const char *value)
{
    char *copy = strdup(value);
    if (copy) {
        free(*text);
        *text = copy;
    }
    return copy != NULL;
}

size_t text_character_size(struct span text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (text.size == 0) {
        return 0;
    }
    if (bytes[0] < 0x80) {
        return 1;
    }
    size_t size = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || text.size < size) {
        return 0;
    }
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    unsigned lowest = bytes[0] == 0xE0 ? 0xA0 : bytes[0] == 0xF0 ? 0x90 : 0x80;
    unsigned highest = bytes[0] == 0xED ? 0x9F : bytes[0] == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < lowest || bytes[1] > highest) {
        return 0;
    }
    for (size_t i = 2; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
    }
    return size;
}

bool text_is_control(struct span character)
{
    const unsigned char *bytes = (const unsigned char *)character.data;
    size_t size = character.size;
    if (size == 1) {
        return bytes[0] < 0x20 || bytes[0] == 0x7F;
    }
    if (size == 2) {
        return bytes[0] == 0xC2 && bytes[1] < 0xA0;
    }
    return size == 3 && bytes[0] == 0xE2 &&
           ((bytes[1] == 0x80 && bytes[2] >= 0xA8 && bytes[2] <= 0xAE) ||
            (bytes[1] == 0x81 && bytes[2] >= 0xA6 && bytes[2] <= 0xA9));
}

void text_sanitize(char *out, size_t capacity, struct span text)
{
    static const char ellipsis[] = "...";
    assert(capacity >= sizeof ellipsis);
    size_t used = 0;
    size_t ellipsis_at = 0;
    bool space_owed = false;
    for (size_t at = 0; at < text.size;) {
        const char *character = text.data + at;
        size_t size = text_character_size((struct span){character, text.size - at});
        at += size ? size : 1;
        if (*character != '\0' && strchr(" \t\r\n", *character)) {
            space_owed = used > 0;
            continue;
        }
        if (size == 0 || text_is_control((struct span){character, size})) {
            character = "?";
            size = 1;
        }
        if (used + space_owed + size >= capacity) {
            memcpy(out + ellipsis_at, ellipsis, sizeof ellipsis);
            return;
        }
        if (space_owed) {
            out[used++] = ' ';
            space_owed = false;
        }
        memcpy(out + used, character, size);
        used += size;
        if (used + sizeof ellipsis <= capacity) {
            ellipsis_at = used;
        }
    }
    out[used] = '\0';
}

char *text_sanitized_copy(struct span text)
{
    char *copy = malloc(text.size + sizeof "...");
    char *next = copy;
    for (bool has_more = copy != NULL; has_more;) {
        struct span word;
        has_more = span_split(&text, ' ', &word);
        text_sanitize(next, word.size + sizeof "...", word);
        next += strlen(next);
        *next++ = has_more ? ' ' : '\0';
    }
    return copy;
}

bool text_is_http_token(struct span text)
{
    static const char marks[] = "!#$%&'*+-.^_`|~";
    for (size_t i = 0; i < text.size; i++) {
        if (!isalnum((unsigned char)text.data[i]) &&
            !memchr(marks, text.data[i], sizeof marks - 1)) {
            return false;
        }
    }
    return text.size > 0;
}
