#ifndef HELP_H
#define HELP_H

#include "cli/options/command.h"

/* Appends what `throng NAME --help` prints. */
void help_for_terminal(const struct command *command, struct buffer *out);

/* The parts of it that the manual, the man page and the completions share. */

/* Such as "-u, --users N". */
void help_append_flag(const struct command *command, const struct option *option,
                      struct buffer *out);

/* With the choices, and without a full stop. */
void help_append_meaning(const struct option *option, struct buffer *out);

/* Sentences, each after a space. */
void help_append_bounds(const struct option *option, struct buffer *out);

/* NULL if there is none. */
const char *help_default(const struct option *option);

size_t help_count_refused(const struct command *command, const struct option_section *section);

/* Such as ", without `--burst`, `--stages`". */
void help_append_exceptions(const struct command *command, const struct option_section *section,
                            struct buffer *out);

/* The command under which a shared section is described. */
const struct command *help_first_with(const struct command *const *commands,
                                      const struct option_section *section);

#endif
