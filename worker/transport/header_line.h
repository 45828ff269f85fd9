#ifndef HEADER_LINE_H
#define HEADER_LINE_H

#include <ctype.h>

#include "common/base/span.h"

/* Trims both. False for a line without a colon, or one that continues another. */
static inline bool header_split(struct span line, struct span *name, struct span *value)
{
    if (!span_split(&line, ':', name) || isspace((unsigned char)*name->data)) {
        return false;
    }
    *name = span_trim(*name, ASCII_SPACES);
    *value = span_trim(line, ASCII_SPACES);
    return true;
}

#endif
