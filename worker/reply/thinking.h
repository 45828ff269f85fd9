#ifndef THINKING_H
#define THINKING_H

#include <stdint.h>

#include "common/base/span.h"

#define THINKING_CLOSING "</think>"

/* Finds reasoning that a server left in the text: all up to the first </think>, wherever events cut
 * the tags. It starts with <think>, unless the chat template has opened that already; then it is
 * known only in hindsight. All zero is a text that has not begun. */
struct thinking {
    enum thinking_stage {
        THINKING_UNDECIDED,
        THINKING_INSIDE,
        THINKING_UNOPENED,
        THINKING_OVER,
    } stage;
    uint8_t matched; /* bytes of the tag that comes next */
};

struct text_parts {
    struct span reasoning; /* with the tags */
    struct span answer;
    bool all_before_was_reasoning;
};

/* Divides the next piece of a text, which is raw JSON. One that may yet turn out to be the start of
 * the opening tag is neither. */
struct text_parts thinking_divide(struct thinking *thinking, struct span raw);

#endif
