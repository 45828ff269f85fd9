#include <stdlib.h>
#include <time.h>

#include "cli/describe/describe.h"
#include "cli/describe/roff.h"
#include "cli/options/help.h"
#include "cli/options/slots.h"
#include "common/version.h"

static const char *const exit_meanings[] = {
    [EXIT_CODE_DONE] = "Done. A run that a signal ended early is judged like any other.",
    [EXIT_CODE_REQUESTS_FAILED] = "More requests failed than `--max-error-rate` allows, or none "
                                  "succeeded.",
    [EXIT_CODE_USAGE] = "Bad usage or input.",
    [EXIT_CODE_THRESHOLD_MISSED] = "A threshold was missed.",
    [EXIT_CODE_INCOMPLETE] = "The result is incomplete: a worker was lost, or an output could not "
                             "be written. Also thresholds with an invalid verdict.",
    [EXIT_CODE_COULD_NOT_START] = "Could not start: the server is unreachable, workers are "
                                  "missing, or limits are too low.",
};

static void append_title(struct buffer *out)
{
    /* Reproducible builds set this. */
    const char *fixed = getenv("SOURCE_DATE_EPOCH");
    time_t made = fixed && *fixed ? (time_t)strtoll(fixed, NULL, 10) : time(NULL);
    struct tm parts;
    char date[32] = "";
    out->failed |= !gmtime_r(&made, &parts) || strftime(date, sizeof date, "%F", &parts) == 0;
    buffer_printf(out, ".TH THRONG 1 %s \"Throng " THRONG_VERSION "\" \"User Commands\"\n", date);
    /* Hyphenation would break flags. */
    buffer_append_text(out, ".nh\n.ad l\n.SH NAME\nthrong \\- load-test LLM inference servers\n");
}

static void append_row(const struct command *command, const struct option *option,
                       struct buffer *out)
{
    char variable[OPTION_NAME_CAPACITY];
    option_variable(command, option, variable);
    struct buffer flag = {0};
    struct buffer text = {0};
    help_append_flag(command, option, &flag);
    help_append_meaning(option, &text);
    buffer_append_text(&text, ".");
    help_append_bounds(option, &text);
    if (option->fallback || option_has_no_form(command, option)) {
        buffer_printf(&text, " Default: %s.", help_default(option));
    }
    if (option->variable_only) {
        buffer_append_text(&text, " A variable only.");
    } else if (*variable) {
        buffer_printf(&text, " Variable: %s.", variable);
    }
    roff_line(out, ".TP\n.B ", "%s", option->variable_only ? variable : buffer_text(&flag));
    roff_prose(out, "%s", buffer_text(&text));
    out->failed |= flag.failed || text.failed;
    buffer_free(&flag);
    buffer_free(&text);
}

/* A shared section is described once, unless that would lose a row or a variable's name. NULL if it
 * is described here. */
static const struct command *described_under(const struct command *const *commands,
                                             const struct command *command,
                                             const struct option_section *section)
{
    const struct command *first = help_first_with(commands, section);
    bool is_alike = first && first != command && help_count_refused(first, section) == 0 &&
                    first->is_foreign == command->is_foreign &&
                    first->variable_prefix == command->variable_prefix;
    return is_alike ? first : NULL;
}

static void append_reference(const struct command *command, const struct option_section *section,
                             const struct command *other, struct buffer *out)
{
    struct buffer exceptions = {0};
    help_append_exceptions(command, section, &exceptions);
    roff_prose(out, "%s: as for `throng %s`%s.", section->title, other->name,
               buffer_text(&exceptions));
    out->failed |= exceptions.failed;
    buffer_free(&exceptions);
}

static void append_command(const struct command *const *commands, const struct command *command,
                           struct buffer *out)
{
    roff_line(out, ".SH ", "throng %s", command->name);
    roff_prose(out, "%s.", command->summary);
    const char *gap = ".PP\n";
    for (size_t i = 0; i < command->section_count; i++) {
        const struct option_section *section = command->sections[i].section;
        const struct command *other = described_under(commands, command, section);
        if (other && help_count_refused(command, section) < section->count) {
            buffer_append_text(out, gap);
            append_reference(command, section, other, out);
            gap = ".br\n";
        }
    }
    for (size_t i = 0; i < command->section_count; i++) {
        const struct option_section *section = command->sections[i].section;
        if (described_under(commands, command, section) ||
            help_count_refused(command, section) == section->count) {
            continue;
        }
        roff_line(out, ".SS ", "%s", section->title);
        for (size_t row = 0; row < section->count; row++) {
            if (!command_refusal(command, section->options[row].name)) {
                append_row(command, &section->options[row], out);
            }
        }
    }
}

static void append_opening(const struct command *const *commands, struct buffer *out)
{
    buffer_append_text(out, ".SH SYNOPSIS\n.nf\n");
    for (; *commands; commands++) {
        roff_line(out, "", "`throng %s` %s", (*commands)->name, (*commands)->usage);
    }
    roff_line(out, "", "`throng help` [COMMAND]");
    roff_line(out, "", "`throng --version`");
    buffer_append_text(out, ".fi\n.SH DESCRIPTION\n");
    roff_prose(out, "Throng load-tests LLM inference servers, from one core or from many machines. "
                    "It keeps one global schedule, merges exact percentiles, leaves out the "
                    "warm-up, and tells you whether the generator itself kept up.");
    buffer_append_text(out, ".PP\n");
    roff_prose(
        out,
        "Each option is a flag, a variable and a key in the YAML file that `--config` names: "
        "`--run-time`, `THRONG_RUN_TIME` and `run_time`. A flag beats a variable, and a variable "
        "beats the file. A value that starts with a dash needs the form `--name=value`. A DURATION "
        "is written like 30s, 1m30s, 2h or 250ms; a bare number is seconds.");
    buffer_append_text(out, ".PP\n");
    roff_prose(out, "`throng compat` takes the flags of the program that it stands in for. In "
                    "their names _ equals -, and they have only the variables that are listed.");
}

static void append_closing(const struct command *const *commands, struct buffer *out)
{
    buffer_append_text(out, ".SH EXIT STATUS\n");
    for (size_t code = 0; code < COUNT_OF(exit_meanings); code++) {
        roff_line(out, ".TP\n.B ", "%zu", code);
        roff_prose(out, "%s", exit_meanings[code]);
    }
    buffer_append_text(out, ".PP\nWhen several apply, the first of 2, 5, 4, 3, 1 wins.\n"
                            ".SH EXAMPLES\n");
    for (; *commands; commands++) {
        if ((*commands)->example) {
            buffer_append_text(out, ".TP\n");
            roff_line(out, ".B ", "throng %s %s", (*commands)->name, (*commands)->example);
            roff_prose(out, "%s.", (*commands)->summary);
        }
    }
    buffer_append_text(out, ".SH SEE ALSO\n");
    roff_prose(out, "The manual and example configs are in `share/doc/throng`, under the prefix "
                    "that holds the program, such as /usr or /usr/local. Begin with README.md.");
}

void describe_for_man(const struct command *const *commands, struct buffer *out)
{
    append_title(out);
    append_opening(commands, out);
    for (size_t i = 0; commands[i]; i++) {
        append_command(commands, commands[i], out);
    }
    append_closing(commands, out);
}
