#ifndef TOKENIZER_PATTERN_H
#define TOKENIZER_PATTERN_H

#include "common/tokenizer/characters.h"
#include "common/tokenizer/loading.h"
#include "common/tokenizer/shortcuts.h"

/* Something to find in well-formed text: a regular expression, else any one character of a class,
 * else a string. It never matches nothing. */
struct pattern {
    struct regex *regex;
    shortcut_match *shortcut; /* if the expression is a well-known one */
    character_test *test;
    bool may_start[256]; /* whether a character of the class can start with the byte */
    struct buffer literal;
};

/* Reads the step's "pattern". Free it after a failure too. */
bool pattern_load(struct pattern *pattern, const json_t *step, struct loading *loading);
bool pattern_compile(struct pattern *pattern, struct span source, struct loading *loading);
void pattern_set_class(struct pattern *pattern, character_test *test);
void pattern_free(struct pattern *pattern);

struct match {
    size_t start;
    size_t end;
};

/* The first match at or after `from`; with none, both ends are the text's size. False if the search
 * could not finish. */
bool pattern_find(struct pattern *pattern, struct span text, size_t from, struct match *match);

#endif
