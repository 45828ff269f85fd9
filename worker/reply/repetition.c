#include "worker/reply/repetition.h"

#include <ctype.h>

#include "common/json/scanner.h"

/* Streams seldom echo, and a token may equal a shorter prompt by chance. */
#define SHORTEST_STREAMED_ECHO 8

/* A decoder may put its start token and a space before the prompt. */
static struct span without_echo(struct span text, struct span prompt)
{
    struct span rest = span_after(text, scanner_match_prefix(text, span_of("<s>")));
    rest = span_after(rest, span_starts_with(rest, " ") && !span_starts_with(prompt, " ") ? 1 : 0);
    size_t echoed = scanner_match_prefix(rest, prompt);
    return echoed > 0 ? span_after(rest, echoed) : text;
}

/* The prompt may hold the ending too, and the server may have trimmed it. */
static struct span after_echo_ending(struct span text, struct span prompt, const char *ending)
{
    while (prompt.size > 0 && isspace((unsigned char)prompt.data[prompt.size - 1])) {
        prompt.size--;
    }
    struct span rest = span_after(text, scanner_match_prefix(text, prompt));
    const char *found = memmem(rest.data, rest.size, ending, strlen(ending));
    return found ? span_after(rest, (size_t)(found - rest.data) + strlen(ending)) : rest;
}

bool repetition_remove(struct buffer *known, bool is_first, bool is_whole_reply,
                       struct choice_event *said)
{
    struct span whole = said->text;
    if (!is_first && said->text_is_whole) {
        said->text.size = 0;
    } else if (!is_first && said->text_may_be_whole) {
        size_t repeated = scanner_match_prefix(whole, buffer_span(known));
        said->text = span_after(whole, repeated < whole.size ? repeated : 0);
    } else if (said->echo_ending) {
        said->text = after_echo_ending(whole, buffer_span(known), said->echo_ending);
    } else if (is_first && known->size >= (is_whole_reply ? 1 : SHORTEST_STREAMED_ECHO)) {
        said->text = without_echo(whole, buffer_span(known));
    }
    if (said->text_may_be_whole) {
        /* One event that does not repeat the last shows that none will. */
        bool still_may = is_first || said->text.size < whole.size;
        buffer_clear(known);
        scanner_unescape(still_may ? whole : span_of(""), known);
    }
    return !known->failed;
}
