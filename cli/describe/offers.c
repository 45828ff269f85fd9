#include "cli/describe/offers.h"

#include <ctype.h>
#include <stdio.h>

#include "cli/compat/compat.h"

static const struct option help_option = {
    .name = "help",
    .letter = 'h',
    .type = &option_switch,
    .help = "List the options",
};

static const char *placeholder_of(const struct option *option)
{
    const char *text = option->placeholder ? option->placeholder : option->type->placeholder;
    return text ? text : "";
}

/* The "auto" of "N|auto". NULL if there is none. */
static const char *literal_of(const struct option *option)
{
    const char *bar = strrchr(placeholder_of(option), '|');
    return bar && islower((unsigned char)bar[1]) ? bar + 1 : NULL;
}

static enum offer_value value_of(const struct option *option)
{
    if (option->type == &option_switch) {
        return OFFER_NO_VALUE;
    }
    if (option_choice_spelling(option, 0).size > 0 || literal_of(option)) {
        return OFFER_WORDS;
    }
    const char *placeholder = placeholder_of(option);
    if (strstr(placeholder, "FOLDER") || strstr(placeholder, "DIR")) {
        return OFFER_FOLDERS;
    }
    if (strstr(placeholder, "FILE") || option->type == &option_path) {
        return OFFER_FILES;
    }
    return strstr(placeholder, "HOST") ? OFFER_HOSTS : OFFER_ANYTHING;
}

static void offer_spellings(const struct command *command, const struct option *option,
                            offer_writer *write, struct buffer *out)
{
    const char letter[] = {option->letter, '\0'};
    bool has_no_form = option != &help_option && option_has_no_form(command, option);
    const struct {
        const char *dashes, *prefix, *name;
    } spellings[] = {
        {"--", "", option->name},
        {"--", "no-", has_no_form ? option->name : NULL},
        {"-", "", option->letters},
        {"-", "", option->letter ? letter : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (spellings[i].name) {
            struct offer offer = {
                .option = option,
                .dashes = spellings[i].dashes,
                .is_negation = *spellings[i].prefix != '\0',
                .value = value_of(option),
            };
            snprintf(offer.name, sizeof offer.name, "%s%s", spellings[i].prefix, spellings[i].name);
            write(command, &offer, out);
        }
    }
}

void offers_of_flags(const struct command *command, offer_writer *write, struct buffer *out)
{
    for (size_t i = 0; i < command->section_count; i++) {
        const struct option_section *section = command->sections[i].section;
        for (size_t row = 0; row < section->count; row++) {
            const struct option *option = &section->options[row];
            if (!option->variable_only && !command_refusal(command, option->name)) {
                offer_spellings(command, option, write, out);
            }
        }
    }
    if (!command->is_foreign) {
        offer_spellings(command, &config_option, write, out);
    }
    offer_spellings(command, &help_option, write, out);
}

bool offers_file_operands(const struct command *command)
{
    for (const char *const *name = command->operands; *name; name++) {
        const struct option *option = command_option_named(command, *name);
        if (option && value_of(option) == OFFER_FILES) {
            return true;
        }
    }
    return false;
}

void offer_append_words(const struct option *option, struct buffer *out)
{
    struct span word;
    for (size_t i = 0; (word = option_choice_spelling(option, i)).size > 0; i++) {
        buffer_printf(out, " %.*s", (int)word.size, word.data);
    }
    const char *literal = literal_of(option);
    if (literal) {
        buffer_printf(out, " %s", literal);
    }
}

void offers_of_subcommands(const struct command *const *commands, subcommand_writer *write,
                           struct buffer *out)
{
    for (; *commands; commands++) {
        const char *space = strchr((*commands)->name, ' ');
        write(space ? COMPAT_NAME : "", space ? space + 1 : (*commands)->name, (*commands)->summary,
              out);
    }
    write("", COMPAT_NAME, COMPAT_SUMMARY, out);
    write("", "help", "List the commands, or the options of one", out);
    write("", "version", "Print the version", out);
}

void offer_append_hint(const char *help, const char *special, const char *quote, struct buffer *out)
{
    for (const char *at = help; *at && !(strchr(";.", *at) && at[1] == ' '); at++) {
        if (*at == '\'') {
            buffer_append_text(out, quote);
        } else {
            buffer_printf(out, "%s%c", strchr(special, *at) ? "\\" : "", *at);
        }
    }
}
