#include "master/shell_words.h"

void shell_words_append_quoted(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        buffer_append_text(out, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    }
}
