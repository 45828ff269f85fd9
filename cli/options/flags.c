#include "cli/options/flags.h"

#include <ctype.h>
#include <stdio.h>

#include "cli/options/slots.h"
#include "cli/options/spelling.h"

struct flag {
    struct slot *slot;
    char *attached_value; /* NULL if the word holds none */
    bool negated;
};

/* "-" and negative numbers are values. */
static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && word[1] != '.' && !isdigit((unsigned char)word[1]);
}

static struct flag find_long_flag(const struct options *options, char *word)
{
    char name[OPTION_NAME_CAPACITY];
    size_t size = strcspn(word, "=");
    snprintf(name, sizeof name, "%.*s", (int)size, word);
    struct flag flag = {slot_named(options, name), word[size] ? word + size + 1 : NULL, false};
    if (!flag.slot && span_starts_with(span_of(name), "no-")) {
        struct slot *slot = slot_named(options, name + strlen("no-"));
        flag.slot = slot && option_has_no_form(options->command, slot->option) ? slot : NULL;
        flag.negated = true;
    }
    if (flag.slot && flag.slot->option->variable_only) {
        flag.slot = NULL;
    }
    return flag;
}

static bool has_letter(const struct command *command, char letter)
{
    for (size_t i = 0; i < command->section_count; i++) {
        const struct option_section *section = command->sections[i].section;
        for (size_t row = 0; row < section->count; row++) {
            if (section->options[row].letter == letter) {
                return true;
            }
        }
    }
    return false;
}

static void refuse_letter(const struct options *options, char letter, struct error *error)
{
    const char *name = options->command->name;
    for (const struct command *const *other = options->all_commands; other && *other; other++) {
        if (has_letter(*other, letter)) {
            error_set(error, "`throng %s` has no flag -%c; that belongs to `throng %s`", name,
                      letter, (*other)->name);
            return;
        }
    }
    error_set(error, "unknown flag -%c; see `throng %s --help`", letter, name);
}

static struct flag find_letters(const struct options *options, char *word)
{
    struct span written = {word + 1, strcspn(word + 1, "=")};
    char *end = word + 1 + written.size;
    for (size_t i = 0; i < options->slot_count; i++) {
        const char *letters = options->slots[i].option->letters;
        if (letters && span_is(written, letters)) {
            return (struct flag){&options->slots[i], *end ? end + 1 : NULL, false};
        }
    }
    return (struct flag){0};
}

static bool check_foreign_flag(const struct command *command, const char *word, struct error *error)
{
    char name[OPTION_NAME_CAPACITY];
    bool is_long = word[1] == '-';
    snprintf(name, sizeof name, "%.*s", is_long ? (int)strcspn(word + 2, "=") : 1,
             word + 1 + is_long);
    const struct refused_option *row = command->is_foreign ? command_refusal(command, name) : NULL;
    return !row || error_set(error, "%s%s does not go with `throng %s`: %s", is_long ? "--" : "-",
                             name, command->name, row->reason);
}

/* On failure the flag has no slot. */
static struct flag find_flag(const struct options *options, char *word, struct error *error)
{
    struct flag lettered = find_letters(options, word);
    if (lettered.slot || !check_foreign_flag(options->command, word, error)) {
        return lettered;
    }
    if (word[1] == '-') {
        struct flag flag = find_long_flag(options, word + 2);
        if (!flag.slot) {
            struct span written = {word + 2, strcspn(word + 2, "=")};
            options_refuse_name(options, OPTION_FROM_FLAG, written, error);
        }
        return flag;
    }
    /* Else "-model x" would ask for the model "odel". */
    if (strcspn(word, "=") > strlen("-n") && find_long_flag(options, word + 1).slot) {
        int size = (int)strcspn(word, "=");
        error_set(error, "unknown flag %.*s; did you mean -%.*s?", size, word, size, word);
        return (struct flag){0};
    }
    for (size_t i = 0; i < options->slot_count; i++) {
        if (options->slots[i].option->letter == word[1]) {
            char *value = word[2] ? word + 2 + (word[2] == '=') : NULL;
            return (struct flag){&options->slots[i], value, false};
        }
    }
    refuse_letter(options, word[1], error);
    return (struct flag){0};
}

/* A stray word may be part of a secret whose quotes were forgotten. */
static bool refuse_word(const struct options *options, const struct option *previous,
                        const char *word, struct error *error)
{
    const char *extension = strrchr(word, '.');
    const struct slot *host = slot_named(options, "host");
    char advice[160];
    if (strstr(word, "://") && host && host->option->letter) {
        snprintf(advice, sizeof advice, "give a URL with -%c", host->option->letter);
    } else if (extension && (strcmp(extension, ".yaml") == 0 || strcmp(extension, ".yml") == 0)) {
        snprintf(advice, sizeof advice, "give a config file with --config");
    } else if (previous && option_has_no_form(options->command, previous)) {
        snprintf(advice, sizeof advice, "--%s takes no value, and --no-%s turns it off",
                 previous->name, previous->name);
    } else if (previous && previous->type == &option_switch) {
        snprintf(advice, sizeof advice, "--%s takes no value", previous->name);
    } else if (previous) {
        snprintf(advice, sizeof advice, "--%s takes one value, so quote any that has spaces",
                 previous->name);
    } else {
        snprintf(advice, sizeof advice, "see `throng %s --help`", options->command->name);
    }
    if (spelling_is_plain_word(word) && !(previous && previous->type->conceal)) {
        return error_set(error, "unexpected argument \"%s\"; %s", word, advice);
    }
    return error_set(error, "unexpected argument after %s%s; %s", previous ? "--" : "",
                     previous ? previous->name : options->command->name, advice);
}

/* Advances *words past the value, if that is a word of its own. */
static bool assign_flag(const struct flag *flag, char ***words, struct error *error)
{
    const struct option *option = flag->slot->option;
    char origin[OPTION_NAME_CAPACITY];
    char label[OPTION_NAME_CAPACITY + 8];
    snprintf(origin, sizeof origin, "--%s%s", flag->negated ? "no-" : "", option->name);
    if (option->letter && !flag->negated) {
        snprintf(label, sizeof label, "-%c/%s", option->letter, origin);
    } else {
        snprintf(label, sizeof label, "%s", origin);
    }

    char *value = flag->attached_value;
    if (flag->negated && value) {
        return error_set(error, "%s takes no value; leave out the = and what follows it", label);
    }
    bool has_word = **words && !looks_like_flag(**words);
    bool is_switch = option->type == &option_switch;
    if (!value && !is_switch && (has_word || !option->type->may_stand_alone)) {
        if (!has_word) {
            return error_set(error, "%s needs a value, as in %s=%s", label, origin,
                             option->placeholder ? option->placeholder : option->type->placeholder);
        }
        value = *(*words)++;
    }
    const char *text = value ? value : !is_switch ? "" : flag->negated ? "false" : "true";
    bool ok = slot_assign(flag->slot, OPTION_FROM_FLAG, origin, text, error);
    if (value && option->type->conceal) {
        option->type->conceal(value);
    }
    return ok || error_set(error, "%s: %s", label, error->message);
}

bool flags_read(struct options *options, char **words, struct error *error)
{
    const struct option *previous = NULL;
    const char *const *operand = options->command->operands;
    while (*words) {
        char *word = *words++;
        bool is_bare = !looks_like_flag(word);
        if (is_bare && !*operand) {
            return refuse_word(options, previous, word, error);
        }
        struct flag flag = is_bare ? (struct flag){slot_named(options, *operand), word, false}
                                   : find_flag(options, word, error);
        operand += is_bare;
        if (!flag.slot || !assign_flag(&flag, &words, error)) {
            return false;
        }
        previous = flag.slot->option;
        flag.attached_value = NULL;
        while (previous->type->takes_words && *words && !looks_like_flag(*words)) {
            if (!assign_flag(&flag, &words, error)) {
                return false;
            }
        }
    }
    return true;
}
