#ifndef DESCRIBE_H
#define DESCRIBE_H

#include "cli/options/command.h"
#include "common/base/exit_code.h"

/* Describes the commands in the manual, to `man` and to the shells. The build runs this, and
 * `throng` holds none of it. A list of commands ends with NULL. */

/* Prints the format that argv[1] names. */
enum exit_code describe_main(int argc, char **argv, const struct command *const *commands);

void describe_for_man(const struct command *const *commands, struct buffer *out);

/* The tables of docs/options.md. */
void describe_for_manual(const struct command *const *commands, struct buffer *out);

/* These append only tables. The build adds the code that reads them, from completion.SHELL. */
void describe_for_bash(const struct command *const *commands, struct buffer *out);
void describe_for_zsh(const struct command *const *commands, struct buffer *out);
void describe_for_fish(const struct command *const *commands, struct buffer *out);

#endif
