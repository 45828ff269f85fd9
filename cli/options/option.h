#ifndef OPTION_H
#define OPTION_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

/* One row describes an option. The name "request-timeout" yields the flag --request-timeout, the
 * variable THRONG_REQUEST_TIMEOUT and the config key request_timeout:
 *
 *     {
 *         .name = "request-timeout",
 *         .type = &option_duration,
 *         .offset = offsetof(struct plan, request_timeout_ns),
 *         .fallback = "10m",
 *         .min = "1ms",
 *         .help = "Fail a request that has not finished in this time",
 *     },
 */
struct option {
    const char *name;
    const struct option_type *type;
    size_t offset;           /* of the field, in the section's struct */
    const char *placeholder; /* for help, if the type's own is too vague */
    const char *fallback;    /* as a user would write it; with none, the field stays zero */
    const char *min;         /* for numbers and durations; "0" if left out */
    const char *max;
    /* Ends with NULL. In "exponential|poisson" the second is another spelling of the first. */
    const char *const *choices;
    const char *(*choice_at)(size_t index); /* in place of `choices`; NULL past the end */
    const char *help;                       /* without a final full stop */
    /* These three are for another program's command. */
    const char *variable; /* without one, it has none */
    const char *letters;  /* "pcml" for -pcml */
    bool has_no_form;     /* a switch that --no-NAME turns off */
    char letter;          /* 'u' for -u */
    bool variable_only;   /* flags and files are too easily seen */
    bool unrecorded;      /* left out of options_record */
};

/* How text becomes a field. Only `parse` is required. */
struct option_type {
    const char *placeholder;
    /* Replaces the field's value or, if the type repeats, adds to it. The error gives the cause and
     * the remedy; the caller adds where the text came from. */
    bool (*parse)(const struct option *option, const char *text, void *field, struct error *error);
    /* A value that `parse` takes back, secrets apart. NULL if memory runs out. */
    json_t *(*record)(const struct option *option, const void *field);
    void (*release)(void *field);
    /* Overwrites the secret parts of a command-line word. Set for every type that may hold any. */
    void (*conceal)(char *text);
    bool repeats;
    bool takes_words;     /* after one flag, each word up to the next flag is another value */
    bool may_stand_alone; /* without a value, which is then empty */
    bool is_json;         /* so a config file may write it as a mapping, at any depth */
};

extern const struct option_type option_switch;      /* bool: --name and --no-name */
extern const struct option_type option_integer;     /* int64_t */
extern const struct option_type option_port;        /* int64_t, up to 65535 */
extern const struct option_type option_real;        /* double; "inf" only if that is the max */
extern const struct option_type option_fraction;    /* double, 0 to 1: "0.05" or "5%" */
extern const struct option_type option_duration;    /* int64_t, nanoseconds */
extern const struct option_type option_choice;      /* int64_t: the index of the choice */
extern const struct option_type option_choice_name; /* char *: the choice itself */
extern const struct option_type option_text;        /* char *: one line of UTF-8 */
extern const struct option_type option_path;        /* char * */
extern const struct option_type option_token;       /* char *: a secret, such as an API key */

/* A numeric macro as text, for a bound. */
#define OPTION_LITERAL(macro) OPTION_QUOTE(macro)
#define OPTION_QUOTE(text) #text

/* Stands for a secret in a record. */
#define OPTION_REDACTED "***"
#define OPTION_LEFT_OUT "\"" OPTION_REDACTED "\" stands for a secret that was left out of a result"

/* The first spelling of a choice; empty past the last. */
struct span option_choice_spelling(const struct option *option, size_t index);

/* Appends "a, b or c", or nothing if the option has no choices. */
void option_list_choices(const struct option *option, struct buffer *out);

/* For the `parse` of other types: refuses empty text, controls and broken UTF-8, quoting none. */
bool option_check_line(const char *text, struct error *error);

/* The `parse` and `record` of option_text, for a field that is or starts with a char *. */
bool option_parse_text(const struct option *option, const char *text, void *field,
                       struct error *error);
json_t *option_record_text(const struct option *option, const void *field);

/* The `record` of a struct text_list: a list, even of one. */
json_t *option_record_texts(const struct option *option, const void *field);

/* The `release` of a char * field and of a struct text_list, and the `conceal` of a word that is
 * all secret. */
void option_release_text(void *field);
void option_release_texts(void *field);
void option_conceal_all(char *text);

#endif
