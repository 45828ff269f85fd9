#include "cli/options/help.h"

#include "cli/options/slots.h"

#define TERMINAL_WIDTH 100
#define TEXT_COLUMN 34

void help_append_flag(const struct command *command, const struct option *option,
                      struct buffer *out)
{
    if (option->letter) {
        buffer_printf(out, "-%c, ", option->letter);
    }
    if (option->letters) {
        buffer_printf(out, "-%s, ", option->letters);
    }
    if (option_has_no_form(command, option)) {
        buffer_printf(out, "--%s, --no-%s", option->name, option->name);
    } else if (option->type == &option_switch) {
        buffer_printf(out, "--%s", option->name);
    } else {
        buffer_printf(out, "--%s %s", option->name,
                      option->placeholder ? option->placeholder : option->type->placeholder);
    }
}

void help_append_meaning(const struct option *option, struct buffer *out)
{
    buffer_append_text(out, option->help);
    if (option->choices || option->choice_at) {
        buffer_append_text(out, ": ");
        option_list_choices(option, out);
    }
}

const char *help_default(const struct option *option)
{
    if (option->type != &option_switch) {
        return option->fallback;
    }
    bool on = false;
    struct error error;
    return option->fallback && option_switch.parse(option, option->fallback, &on, &error) && on
               ? "on"
               : "off";
}

/* Starts on a line that already has `column` characters. */
static void append_wrapped(const char *text, size_t column, struct buffer *out)
{
    bool line_is_new = true;
    while (*text) {
        size_t size = strcspn(text, " ");
        if (column + (line_is_new ? 2 : 1 + size) > (line_is_new ? TEXT_COLUMN : TERMINAL_WIDTH)) {
            buffer_append_text(out, "\n");
            column = 0;
        }
        size_t gap = column < TEXT_COLUMN ? TEXT_COLUMN - column : 1;
        buffer_printf(out, "%*s%.*s", (int)gap, "", (int)size, text);
        column += gap + size;
        line_is_new = false;
        text += size + strspn(text + size, " ");
    }
    buffer_append_text(out, "\n");
}

static void append_terminal_row(const struct command *command, const struct option *option,
                                struct buffer *out)
{
    size_t line_start = out->size;
    if (option->variable_only) {
        char variable[OPTION_NAME_CAPACITY];
        option_variable(command, option, variable);
        buffer_printf(out, "  %s (variable only)", variable);
    } else {
        buffer_append_text(out, option->letter || option->letters ? "  " : "      ");
        help_append_flag(command, option, out);
    }
    struct buffer text = {0};
    help_append_meaning(option, &text);
    if (option->fallback || option_has_no_form(command, option)) {
        buffer_printf(&text, " (default: %s)", help_default(option));
    }
    if (option->variable && !option->variable_only) {
        buffer_printf(&text, " [%s]", option->variable);
    }
    append_wrapped(buffer_text(&text), out->size - line_start, out);
    out->failed |= text.failed;
    buffer_free(&text);
}

static bool is_refused(const struct command *command, const struct option *option)
{
    return command_refusal(command, option->name) != NULL;
}

size_t help_count_refused(const struct command *command, const struct option_section *section)
{
    size_t count = 0;
    for (size_t row = 0; row < section->count; row++) {
        count += is_refused(command, &section->options[row]);
    }
    return count;
}

void help_append_exceptions(const struct command *command, const struct option_section *section,
                            struct buffer *out)
{
    const char *lead = ", without";
    for (size_t row = 0; row < section->count; row++) {
        if (is_refused(command, &section->options[row])) {
            buffer_printf(out, "%s `--%s`", lead, section->options[row].name);
            lead = ",";
        }
    }
}

void help_for_terminal(const struct command *command, struct buffer *out)
{
    buffer_printf(out, "Usage: throng %s %s\n\n%s.\n", command->name, command->usage,
                  command->summary);
    if (command->example) {
        buffer_printf(out, "\n  throng %s %s\n", command->name, command->example);
    }
    for (size_t i = 0; i < command->section_count; i++) {
        const struct option_section *section = command->sections[i].section;
        if (help_count_refused(command, section) < section->count) {
            buffer_printf(out, "\n%s:\n", section->title);
        }
        for (size_t row = 0; row < section->count; row++) {
            if (!is_refused(command, &section->options[row])) {
                append_terminal_row(command, &section->options[row], out);
            }
        }
    }
    if (command->is_foreign) {
        buffer_append_text(out, "\nIn a flag's name _ equals -. A flag beats the variable in its "
                                "brackets.\n");
        return;
    }
    buffer_append_text(out, "\nGeneral:\n");
    append_terminal_row(command, &config_option, out);
    buffer_printf(out, "%-*sShow this text\n", TEXT_COLUMN, "  -h, --help");

    const struct option sample = {.name = "some-name"};
    char variable[OPTION_NAME_CAPACITY];
    option_variable(command, &sample, variable);
    buffer_printf(out,
                  "\nA flag --some-name is also the variable %s and the config key some_name.\n"
                  "A DURATION is written like 30s, 1m30s, 2h or 250ms; a bare number is seconds.\n",
                  variable);
}

void help_append_bounds(const struct option *option, struct buffer *out)
{
    if (option->min) {
        buffer_printf(out, " At least %s.", option->min);
    }
    if (option->max && strcmp(option->max, "inf") != 0) {
        buffer_printf(out, " At most %s.", option->max);
    }
}

const struct command *help_first_with(const struct command *const *commands,
                                      const struct option_section *section)
{
    for (; *commands; commands++) {
        for (size_t i = 0; i < (*commands)->section_count; i++) {
            if ((*commands)->sections[i].section == section) {
                return *commands;
            }
        }
    }
    return NULL;
}
