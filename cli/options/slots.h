#ifndef SLOTS_H
#define SLOTS_H

#include "cli/options/options.h"
#include "common/base/span.h"

/* What the readers of flags, variables and files share. Private to this folder, and to a
 * command's `read_files`. */

#define OPTION_NAME_CAPACITY 80

/* One option of the command being read. */
struct slot {
    const struct option *option;
    void *field;
    enum option_source source;
    char *origin;
    size_t file_line; /* of its key in the config file; 0 if it is not there */
};

struct options {
    const struct command *command;
    const struct command *const *all_commands;
    void *settings;
    char *config_path;
    struct slot *slots;
    size_t slot_count;
};

/* --config, which every command has. */
extern const struct option config_option;

/* With every field unset. NULL if memory runs out. */
struct options *options_new(const struct command *command,
                            const struct command *const *all_commands);

/* NULL if there is none. */
struct slot *slot_named(const struct options *options, const char *name);
const struct option *command_option_named(const struct command *command, const char *name);
const struct refused_option *command_refusal(const struct command *command, const char *name);

bool option_has_no_form(const struct command *command, const struct option *option);

/* Parses `text` into the field, unless a stronger source has set it. The error names no origin. */
bool slot_assign(struct slot *slot, enum option_source source, const char *origin, const char *text,
                 struct error *error);

void option_key(const struct option *option, char key[OPTION_NAME_CAPACITY]);

/* Empty if it has none. */
void option_variable(const struct command *command, const struct option *option,
                     char variable[OPTION_NAME_CAPACITY]);

/* Lower case, with dashes for underscores and spaces; cut if it does not fit. */
void option_normalize_name(struct span written, char name[OPTION_NAME_CAPACITY]);

/* Explains a flag (without its dashes) or a config key that the command does not take. */
bool options_refuse_name(const struct options *options, enum option_source source,
                         struct span written, struct error *error);

#endif
