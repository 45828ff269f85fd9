#include "cli/describe/describe.h"
#include "cli/describe/offers.h"

static void append_subcommand(const char *parent, const char *word, const char *summary,
                              struct buffer *out)
{
    (void)summary;
    buffer_printf(out, "    [[ $1 == '%s' ]] && subcommands+=(%s)\n", parent, word);
}

static void append_flag(const struct command *command, const struct offer *offer,
                        struct buffer *out)
{
    static const char *const kinds[] = {
        [OFFER_NO_VALUE] = "none", [OFFER_ANYTHING] = "anything", [OFFER_WORDS] = "words",
        [OFFER_FILES] = "files",   [OFFER_FOLDERS] = "folders",   [OFFER_HOSTS] = "hosts",
    };
    (void)command;
    buffer_printf(out, "            '%s%s %s", offer->dashes, offer->name, kinds[offer->value]);
    offer_append_words(offer->option, out);
    buffer_append_text(out, "'\n");
}

void describe_for_bash(const struct command *const *commands, struct buffer *out)
{
    buffer_append_text(out, "# Completes throng in bash.\n\n_throng_describe() {\n");
    offers_of_subcommands(commands, append_subcommand, out);
    buffer_append_text(out, "    case $1 in\n");
    for (; *commands; commands++) {
        buffer_printf(out, "    '%s')\n        operands=%s\n        flags=(\n", (*commands)->name,
                      offers_file_operands(*commands) ? "files" : "");
        offers_of_flags(*commands, append_flag, out);
        buffer_append_text(out, "        )\n        ;;\n");
    }
    buffer_append_text(out, "    esac\n}\n\n");
}
