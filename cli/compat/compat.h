#ifndef COMPAT_H
#define COMPAT_H

#include "cli/compat/dialect.h"

#define COMPAT_NAME "compat"
#define COMPAT_SUMMARY "Stand in for another benchmark, with its arguments and its outputs"

/* NULL past the last. */
const struct dialect *compat_dialect_at(size_t index);

/* Says why, if there is none. */
const struct dialect *compat_find(const char *name);

void compat_write_overview(struct buffer *out);

/* `words` follow the dialect's name, and end with NULL. */
enum exit_code compat_run(const struct dialect *dialect, char **words);

#endif
