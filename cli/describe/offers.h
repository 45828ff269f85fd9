#ifndef OFFERS_H
#define OFFERS_H

#include "cli/options/slots.h"

/* What a shell should offer, whatever the shell. */

enum offer_value {
    OFFER_NO_VALUE,
    OFFER_ANYTHING,
    OFFER_WORDS,
    OFFER_FILES,
    OFFER_FOLDERS,
    OFFER_HOSTS,
};

/* One spelling of a flag. */
struct offer {
    const struct option *option;
    const char *dashes;
    char name[OPTION_NAME_CAPACITY];
    bool is_negation;
    enum offer_value value;
};

typedef void offer_writer(const struct command *command, const struct offer *offer,
                          struct buffer *out);

void offers_of_flags(const struct command *command, offer_writer *write, struct buffer *out);

bool offers_file_operands(const struct command *command);

/* For OFFER_WORDS: appends them, each after a space. */
void offer_append_words(const struct option *option, struct buffer *out);

/* `parent` is what comes before the word: "" or "compat". */
typedef void subcommand_writer(const char *parent, const char *word, const char *summary,
                               struct buffer *out);

void offers_of_subcommands(const struct command *const *commands, subcommand_writer *write,
                           struct buffer *out);

/* Appends the first sentence or clause of the help, for use within single quotes. Each of `special`
 * gets a backslash, and a single quote becomes `quote`. */
void offer_append_hint(const char *help, const char *special, const char *quote,
                       struct buffer *out);

#endif
