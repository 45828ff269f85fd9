#ifndef SCREEN_H
#define SCREEN_H

#include "common/base/buffer.h"
#include "master/report/spool.h"

/* Standard output, for the lines that another program would print. A slow reader holds up nobody.
 * All zero is ready. */
struct screen {
    struct spool *spool;
    bool has_failed;
    struct error failure;
};

/* Takes the text, and leaves the buffer empty. It may be untrusted: controls other than line breaks
 * and tabs become '?'. */
void screen_show(struct screen *screen, struct buffer *text);

/* One line. */
void screen_say(struct screen *screen, const char *format, ...) PRINTF_LIKE(2);

/* Waits until all is written. False if anything was not. */
bool screen_close(struct screen *screen, struct error *error);

#endif
