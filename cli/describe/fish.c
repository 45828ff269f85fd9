#include "cli/describe/describe.h"
#include "cli/describe/offers.h"

static void append_hint(const char *lead, const char *help, struct buffer *out)
{
    buffer_printf(out, " -d '%s", lead);
    offer_append_hint(help, "\\", "\\'", out);
    buffer_append_text(out, "'\n");
}

static void append_subcommand(const char *parent, const char *word, const char *summary,
                              struct buffer *out)
{
    buffer_printf(out, "complete -c throng -n '__throng_follows %s' -a %s", parent, word);
    append_hint("", summary, out);
}

static void append_flag(const struct command *command, const struct offer *offer,
                        struct buffer *out)
{
    static const char *const values[] = {
        [OFFER_NO_VALUE] = "",
        [OFFER_ANYTHING] = " -x",
        [OFFER_WORDS] = " -x -a '",
        [OFFER_FILES] = " -r -F",
        [OFFER_FOLDERS] = " -x -a '(__fish_complete_directories)'",
        [OFFER_HOSTS] = " -x -a '(__fish_print_hostnames)'",
    };
    const char *form = offer->dashes[1] ? "-l" : offer->name[1] ? "-o" : "-s";
    buffer_printf(out, "complete -c throng -n '__throng_runs %s' %s %s%s", command->name, form,
                  offer->name, values[offer->value]);
    offer_append_words(offer->option, out);
    buffer_append_text(out, offer->value == OFFER_WORDS ? "'" : "");
    append_hint(offer->is_negation ? "Turn off: " : "", offer->option->help, out);
}

void describe_for_fish(const struct command *const *commands, struct buffer *out)
{
    buffer_append_text(out, "# Completes throng in fish.\n\n");
    offers_of_subcommands(commands, append_subcommand, out);
    for (; *commands; commands++) {
        buffer_append_text(out, "\n");
        offers_of_flags(*commands, append_flag, out);
        if (offers_file_operands(*commands)) {
            buffer_printf(out, "complete -c throng -n '__throng_runs %s' -F\n", (*commands)->name);
        }
    }
    buffer_append_text(out, "\n");
}
