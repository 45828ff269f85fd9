#ifndef HEADER_LINE_H
#define HEADER_LINE_H

#include <ctype.h>
#include <strings.h>

#include "common/base/span.h"

static inline struct span header_trim(struct span text)
{
    while (text.size > 0 && isspace((unsigned char)*text.data)) {
        text = (struct span){text.data + 1, text.size - 1};
    }
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

/* In any letter case. */
static inline bool header_is(struct span word, const char *wanted)
{
    return word.size == strlen(wanted) && strncasecmp(word.data, wanted, word.size) == 0;
}

/* False for a line without a colon, or one that continues another. */
static inline bool header_split(struct span line, struct span *name, struct span *value)
{
    const char *colon = memchr(line.data, ':', line.size);
    if (!colon || isspace((unsigned char)*line.data)) {
        return false;
    }
    size_t size = (size_t)(colon - line.data);
    *name = header_trim((struct span){line.data, size});
    *value = header_trim((struct span){colon + 1, line.size - size - 1});
    return true;
}

#endif
