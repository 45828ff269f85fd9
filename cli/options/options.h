#ifndef OPTIONS_H
#define OPTIONS_H

#include "cli/options/command.h"

/* A command's settings, and where each value came from. */
struct options;

/* A later source beats an earlier one. */
enum option_source {
    OPTION_UNSET,
    OPTION_FROM_DEFAULT,
    OPTION_FROM_FILE,
    OPTION_FROM_VARIABLE,
    OPTION_FROM_FLAG,
};

/* Reads `words` (what follows the command's name, ending with NULL), the environment and the config
 * file, and overwrites the secrets in `words`. `all_commands` ends with NULL, or is NULL; it only
 * serves to say where a stray option belongs. NULL on bad input. */
struct options *options_read(const struct command *command,
                             const struct command *const *all_commands, char **words,
                             struct error *error);

/* A flag's value, given on behalf of `origin`, which messages then name. */
struct option_value {
    const char *name;
    const char *origin;
    const char *text;
};

/* From these values, the defaults, and of the variables only those that have no flag. They are not
 * checked against each other until options_finish. NULL on bad input. */
struct options *options_make(const struct command *command, const struct option_value *values,
                             size_t count, struct error *error);
bool options_finish(struct options *options, struct error *error);

/* The command's rows in order, without --config; NULL past the last. */
const struct option *options_row(const struct options *options, size_t index);

/* Frees *options, if any, with the settings and the text in their fields, and sets it to NULL. */
void options_destroy(struct options **options);

/* The command's struct, of `settings_size` bytes. */
void *options_settings(const struct options *options);

/* In all of these, `name` must be one of the command's options. */

enum option_source options_source(const struct options *options, const char *name);

/* True if the user set it, in any way. */
bool options_given(const struct options *options, const char *name);

/* For messages: "--qps", "THRONG_QPS" or "qps (plan.yaml:3)". The flag, if it was not given. */
const char *options_origin(const struct options *options, const char *name);

/* Puts that origin before the error's message. Returns false. */
bool options_blame(const struct options *options, const char *name, struct error *error);

/* Sets a default that depends on other options. Does nothing if the user gave a value. */
bool options_imply(struct options *options, const char *name, const char *text,
                   struct error *error);

/* Sets a value as if the user had, on behalf of `origin`, which messages then name. */
bool options_set_for(struct options *options, const char *name, const char *origin,
                     const char *text, struct error *error);

/* One value as in a record, but also that of a file. The caller owns it; NULL if memory runs out.
 */
json_t *options_value(const struct options *options, const char *name);

/* The effective values by config key, null where there is none, with secrets redacted. A config
 * file may hold it. The caller owns it; NULL if memory runs out. */
json_t *options_record(const struct options *options);

#endif
