#ifndef SHELL_WORDS_H
#define SHELL_WORDS_H

#include "common/base/buffer.h"

/* Appends text to stand between single quotes in a POSIX shell, which the caller writes. */
void shell_words_append_quoted(struct buffer *out, const char *text);

#endif
