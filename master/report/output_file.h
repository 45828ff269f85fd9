#ifndef OUTPUT_FILE_H
#define OUTPUT_FILE_H

#include <stdbool.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/span.h"

/* The path "-" is standard output. */

/* Before the load, so that a typing mistake does not cost a run. Changes nothing. */
bool output_file_check(const char *flag, const char *path, struct error *error);

/* Whether writing one would spoil the other, also through a link or if neither exists yet. */
bool output_file_is_same(const char *path, const char *other);

/* Whether it is standard output, a pipe or a device, and so cannot be read back. */
bool output_file_is_stream(const char *path);

bool output_file_is_standard_output(const char *path);

/* False, with errno set, on failure. */
bool output_file_write_all(int fd, struct span content);

/* A regular file is replaced in one step, so a reader sees the old one or the new one, whole. */
bool output_file_write(const char *path, struct span content, struct error *error);

/* The same, unless the buffer has failed. */
bool output_file_write_buffer(const char *path, const struct buffer *content, struct error *error);

/* Appends, after a line break unless the file is empty or ends in one. A failure leaves it as it
 * was. */
bool output_file_add_line(const char *path, struct span line, struct error *error);

#endif
