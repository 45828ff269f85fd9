#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdbool.h>

#include "common/base/span.h"
#include "common/base/util.h"

/* Lines on standard error. Their text is sanitized, so it may quote a user or a server. */

/* "throng: <text>", for why the program ends. Waits until it is written. */
void console_error(const char *format, ...) PRINTF_LIKE(1);

/* A line about a run in progress. Dropped if the reader has stalled, so that a paused terminal
 * or a full pipe never holds up a heartbeat. */
void console_note(const char *format, ...) PRINTF_LIKE(1);

/* Like a note, but of any length, and its line breaks stay. Lines after the first are indented. */
void console_passage(struct span text);

/* Like a note, but whole lines that the caller has made safe, with their spaces as they are. */
void console_table(struct span lines);

/* Like a note, but on a terminal each one replaces the last. */
void console_progress(const char *format, ...) PRINTF_LIKE(1);
void console_end_progress(void);

bool console_is_terminal(void);

/* While a full screen is up, every line is held back, and none is dropped for a stalled reader.
 * Beyond CONSOLE_HELD_BYTES the oldest are, and a line says how many. */
#define CONSOLE_HELD_BYTES (8 * 1024 * 1024)
void console_hold(void);

/* Whole lines, valid until the next one comes. */
struct span console_held(void);

/* Ends the hold without writing, which could block. `first` is what the screen still owes the
 * terminal; it and the held lines go out with console_catch_up, as do any that come until then. */
void console_release(struct span first);

/* Waits until that is written. Call it before writing to standard output. */
void console_catch_up(void);

#endif
