#ifndef COMMAND_H
#define COMMAND_H

#include "cli/options/option.h"

struct options;

/* Rows under one heading. Several commands may share it. */
struct option_section {
    const char *title;
    const struct option *options;
    size_t count;
};

#define OPTION_SECTION(title, rows)     \
    {                                   \
        (title), (rows), COUNT_OF(rows) \
    }

struct command_section {
    const struct option_section *section;
    size_t offset; /* of the section's struct, in the command's settings */
};

/* A row of a shared section that a command has no use for. Its help leaves it out. */
struct refused_option {
    const char *name;
    const char *reason; /* NULL if another rule deals with it */
};

/* What a subcommand takes. --config and --help come with every command. What it does is kept apart
 * (see cli/commands.h), so that tests and the manual's generator need not link that. */
struct command {
    const char *name;
    const char *summary;     /* one line, without a final full stop */
    const char *usage;       /* what follows "throng NAME" */
    const char *example;     /* likewise */
    const char *operands[3]; /* options whose values may come without their flags; ends with NULL */
    const char *variable_prefix; /* "THRONG_" if left out */
    const struct command_section *sections;
    size_t section_count;
    size_t settings_size;
    const struct refused_option *refused; /* NULL, or ends with a row without a name */
    /* Another program's. In its flags `_` equals `-`; its options have only the variables that
     * their rows name; and `refused` may name flags that have no row, a short one by its letter. */
    bool is_foreign;
    /* Optional, in place of reading YAML. `path` is that of --config, or NULL. */
    bool (*read_files)(struct options *options, const char *path, struct error *error);
    /* Its keys are passed over in a config file, so that one file can serve both commands. */
    const struct command *sibling;
    /* Optional. Runs when all values are in: checks them against each other, derives the rest. */
    bool (*finish)(struct options *options, struct error *error);
};

#endif
