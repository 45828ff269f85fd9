/* Like build/describe, for a made-up program that has every form of flag. */

#include "cli/describe/describe.h"

static const char *const colours[] = {"red|crimson", "green", NULL};

static const struct option rows[] = {
    {.name = "paint_colour",
     .letters = "pc",
     .type = &option_choice,
     .choices = colours,
     .help = "It's [one] of: \\ `these` \"$HOME\""},
    {.name = "port",
     .letter = 'p',
     .type = &option_port,
     .variable = "SAMPLE_PORT",
     .help = ".A line of roff may not start so"},
    {.name = "plain", .type = &option_switch, .help = "Has one form"},
    {.name = "both", .type = &option_switch, .has_no_form = true, .help = "Has two"},
    {.name = "out", .type = &option_text, .placeholder = "FOLDER", .help = "A folder"},
    {.name = "key",
     .type = &option_token,
     .variable = "SAMPLE_KEY",
     .variable_only = true,
     .help = "Has no flag"},
    {.name = "gone", .type = &option_switch, .help = "Is refused"},
};

static const struct option_section section = OPTION_SECTION("Sample", rows);
static const struct command_section sections[] = {{&section, 0}};
static const struct refused_option refused[] = {{"gone", "it is"}, {"rowless", "it is too"}, {0}};

static const struct command sample = {
    .name = "compat sample",
    .summary = "Stand in for nobody's program",
    .usage = "[options]",
    .example = "-pc 'red'",
    .sections = sections,
    .section_count = COUNT_OF(sections),
    .refused = refused,
    .is_foreign = true,
};

int main(int argc, char **argv)
{
    return (int)describe_main(argc, argv, (const struct command *const[]){&sample, NULL});
}
