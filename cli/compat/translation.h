#ifndef TRANSLATION_H
#define TRANSLATION_H

#include "cli/options/options.h"
#include "common/base/exit_code.h"
#include "common/base/text.h"

/* Turns another program's arguments into native options. It remembers which arguments were used,
 * and the rest get a note, so none can be ignored in silence.
 *
 * A `flag` is the name of one of that program's options. Messages about the native option name it,
 * and it counts as used. Running out of memory shows when the options are made. */
struct translation {
    const struct options *arguments;
    const struct command *command; /* `run`, `master` or `worker` */
    enum exit_code failure_code;   /* if the translation fails */
    struct text_list values;       /* names, origins and texts, in turn */
    struct text_list overrides;    /* likewise; they come last */
    struct text_list used;
    bool failed;
};

struct translation translation_start(const struct options *arguments);
void translation_free(struct translation *translation);

/* `flag` is NULL for what the program always does. A native option that repeats gains a value. */
void translation_set(struct translation *translation, const char *native, const char *flag,
                     const char *format, ...) PRINTF_LIKE(4);

/* The flag's value or default as it is, if it has one; of a list, each. Not for secrets, or for
 * `inf`. */
void translation_copy(struct translation *translation, const char *native, const char *flag);

void translation_set_each(struct translation *translation, const char *native, const char *flag,
                          const struct text_list *texts);

/* Replaces all values that the dialect gives this option. */
void translation_override(struct translation *translation, const char *native, const char *flag,
                          const char *text);

/* For a flag that has its effect in another way. Returns whether the user gave it. */
bool translation_use(struct translation *translation, const char *flag);

/* If the user gave it: "Note: FLAG has no effect: REASON." */
void translation_pass_over(struct translation *translation, const char *flag, const char *reason);

/* Notes each flag that was given and not used. If its help starts with this, the rest is why. */
#define NO_EFFECT "No effect: "
void translation_note_unused(struct translation *translation);

/* The native options so far, not yet checked against each other. NULL on failure. */
struct options *translation_make_options(const struct translation *translation,
                                         struct error *error);

/* Writes those that differ from the defaults to standard output, as a config file. */
bool translation_print(const struct translation *translation, const struct options *native,
                       struct error *error);

#endif
