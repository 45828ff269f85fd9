#ifndef ROFF_H
#define ROFF_H

#include "common/base/buffer.h"

/* Text in the language of man pages. Each call appends whole lines. */

/* Prose, in which `code` is set in bold. */
void roff_prose(struct buffer *out, const char *format, ...) PRINTF_LIKE(2);

/* One line after `lead`, which may be a request such as ".SS ". */
void roff_line(struct buffer *out, const char *lead, const char *format, ...) PRINTF_LIKE(3);

#endif
