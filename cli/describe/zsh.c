#include "cli/describe/describe.h"
#include "cli/describe/offers.h"

#define QUOTE "'\\''"

static void append_subcommand(const char *parent, const char *word, const char *summary,
                              struct buffer *out)
{
    buffer_printf(out, "    [[ $1 == '%s' ]] && subcommands+=('%s:", parent, word);
    offer_append_hint(summary, "\\", QUOTE, out);
    buffer_append_text(out, "')\n");
}

/* A specification for _arguments. */
static void append_flag(const struct command *command, const struct offer *offer,
                        struct buffer *out)
{
    static const char *const actions[] = {
        [OFFER_ANYTHING] = " ",        [OFFER_WORDS] = "(",      [OFFER_FILES] = "_files",
        [OFFER_FOLDERS] = "_files -/", [OFFER_HOSTS] = "_hosts",
    };
    (void)command;
    const struct option *option = offer->option;
    bool has_value = offer->value != OFFER_NO_VALUE;
    bool is_letter = !offer->dashes[1] && !offer->name[1];
    const char *joint = !has_value ? "" : is_letter ? "+" : "=";
    buffer_printf(out, "            '%s%s%s%s[%s", option->type->repeats ? "*" : "", offer->dashes,
                  offer->name, joint, offer->is_negation ? "Turn off: " : "");
    offer_append_hint(option->help, "\\[]", QUOTE, out);
    buffer_append_text(out, "]");
    if (has_value) {
        buffer_printf(out, ":%s:%s", option->name, actions[offer->value]);
        offer_append_words(option, out);
    }
    buffer_append_text(out, offer->value == OFFER_WORDS ? " )'\n" : "'\n");
}

void describe_for_zsh(const struct command *const *commands, struct buffer *out)
{
    buffer_append_text(out, "#compdef throng\n\n_throng_describe() {\n");
    offers_of_subcommands(commands, append_subcommand, out);
    buffer_append_text(out, "    case $1 in\n");
    for (; *commands; commands++) {
        buffer_printf(out, "    '%s')\n        flags=(\n", (*commands)->name);
        offers_of_flags(*commands, append_flag, out);
        if (offers_file_operands(*commands)) {
            buffer_append_text(out, "            '*:file:_files'\n");
        }
        buffer_append_text(out, "        )\n        ;;\n");
    }
    buffer_append_text(out, "    esac\n}\n\n");
}
