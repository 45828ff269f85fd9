#include "cli/describe/describe.h"
#include "cli/options/help.h"
#include "cli/options/slots.h"

/* A bar ends a cell, even within code. */
static void append_flag_cell(const struct command *command, const struct option *option,
                             struct buffer *out)
{
    struct buffer flag = {0};
    help_append_flag(command, option, &flag);
    for (const char *at = buffer_text(&flag); *at; at++) {
        buffer_printf(out, "%s%c", *at == '|' ? "\\" : "", *at);
    }
    out->failed |= flag.failed;
    buffer_free(&flag);
}

static void append_manual_row(const struct command *command, const struct option *option,
                              struct buffer *out)
{
    char key[OPTION_NAME_CAPACITY];
    char variable[OPTION_NAME_CAPACITY];
    option_key(option, key);
    option_variable(command, option, variable);
    if (option->variable_only) {
        buffer_printf(out, "| | `%s` | |", variable);
    } else {
        buffer_append_text(out, "| `");
        append_flag_cell(command, option, out);
        buffer_printf(out, "` | `%s` | `%s` |", variable, key);
    }
    buffer_printf(out, " %s | ", help_default(option) ? help_default(option) : "");
    help_append_meaning(option, out);
    buffer_append_text(out, ".");
    help_append_bounds(option, out);
    buffer_append_text(out, " |\n");
}

static void append_manual_command(const struct command *const *commands,
                                  const struct command *command, struct buffer *out)
{
    buffer_printf(out, "\n## throng %s\n\n%s.\n\n    throng %s %s\n", command->name,
                  command->summary, command->name, command->usage);
    if (command->example) {
        buffer_printf(out, "    throng %s %s\n", command->name, command->example);
    }
    bool shares = false;
    for (size_t i = 0; i < command->section_count; i++) {
        const struct option_section *section = command->sections[i].section;
        const struct command *first = help_first_with(commands, section);
        if (first && first != command && help_count_refused(command, section) < section->count) {
            buffer_printf(out, "%s- %s: as for [throng %s](#throng-%s)", shares ? "" : "\n",
                          section->title, first->name, first->name);
            help_append_exceptions(command, section, out);
            buffer_append_text(out, ".\n");
            shares = true;
        }
    }
    for (size_t i = 0; i < command->section_count; i++) {
        const struct option_section *section = command->sections[i].section;
        if (help_first_with(commands, section) != command) {
            continue;
        }
        buffer_printf(out,
                      "\n### %s\n\n| Flag | Variable | Key | Default | Meaning |\n"
                      "|---|---|---|---|---|\n",
                      section->title);
        for (size_t row = 0; row < section->count; row++) {
            append_manual_row(command, &section->options[row], out);
        }
    }
}

void describe_for_manual(const struct command *const *commands, struct buffer *out)
{
    for (size_t i = 0; commands[i]; i++) {
        append_manual_command(commands, commands[i], out);
    }
}
