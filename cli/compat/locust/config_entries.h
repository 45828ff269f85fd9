#ifndef LOCUST_CONFIG_ENTRIES_H
#define LOCUST_CONFIG_ENTRIES_H

#include "common/base/error.h"
#include "common/base/text.h"

/* What a config file says, in its order and before any of it has a meaning. */

struct config_entry {
    char *key;
    struct text_list values; /* one, unless it is a list */
    bool is_list;
    size_t line;
};

/* All zero is empty. */
struct config_entries {
    struct config_entry *items;
    size_t count;
    size_t capacity;
    size_t line; /* where the reader is, and so where it failed */
};

/* A new last entry on the present line, without a value. NULL if memory runs out. */
struct config_entry *config_entries_add(struct config_entries *entries, struct span key);
void config_entries_free(struct config_entries *entries);

/* Both take UTF-8 without NUL, whose lines end in LF. Errors quote nothing, as it may be secret. */

/* Lines of `key = value`, `key: value`, `key value` or `key`. In conf_syntax.c. */
bool conf_parse(struct span text, struct config_entries *entries, struct error *error);

/* The table [tool.locust] of a TOML file; the rest is only stepped over. In toml_syntax.c. */
bool toml_parse(struct span text, struct config_entries *entries, struct error *error);

/* For an option that repeats: makes a list of a value that is written [a, b] or ["a", "b"]. False
 * if memory runs out. */
bool conf_split_list(struct config_entry *entry);

#endif
