#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/compat/compat.h"
#include "cli/options/help.h"
#include "cli/options/spelling.h"
#include "common/base/console.h"
#include "common/base/descriptors.h"
#include "common/version.h"

struct subcommand {
    const struct command *syntax;
    enum exit_code (*run)(const struct options *options);
};

#define PAIR_COMMAND(name) {&name##_syntax, name##_command},
static const struct subcommand subcommands[] = {COMMANDS(PAIR_COMMAND)};

/* Frees the text. */
static enum exit_code print(struct buffer *text)
{
    struct error error;
    bool ok = !text->failed || error_out_of_memory(&error);
    if (ok && (fputs(buffer_text(text), stdout) == EOF || fflush(stdout) != 0)) {
        ok = error_from_errno(&error, "cannot write to standard output");
    }
    buffer_free(text);
    if (!ok) {
        console_error("%s", error.message);
    }
    return ok ? EXIT_CODE_DONE : EXIT_CODE_INCOMPLETE;
}

static enum exit_code print_overview(void)
{
    struct buffer text = {0};
    buffer_append_text(&text,
                       "Throng load-tests LLM inference servers, from one machine or many.\n\n"
                       "Usage: throng COMMAND [options]\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        const struct command *command = subcommands[i].syntax;
        buffer_printf(&text, "  %-8s %s\n", command->name, command->summary);
    }
    buffer_printf(&text, "  %-8s %s\n", COMPAT_NAME, COMPAT_SUMMARY);
    buffer_printf(
        &text,
        "\nFor example:\n  throng %s %s\n\n"
        "`throng help COMMAND` lists its options; `throng --version` gives the version.\n",
        run_syntax.name, run_syntax.example);
    return print(&text);
}

static enum exit_code print_help(const struct command *command)
{
    struct buffer text = {0};
    help_for_terminal(command, &text);
    return print(&text);
}

static enum exit_code print_version(void)
{
    struct buffer text = {0};
    buffer_append_text(&text, "throng " THRONG_VERSION "\n");
    return print(&text);
}

/* Says why, if there is none. */
static const struct subcommand *find_subcommand(const char *word)
{
    const char *bare = word + strspn(word, "-");
    struct spelling spelling = {.written = bare};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (strcmp(word, subcommands[i].syntax->name) == 0) {
            return &subcommands[i];
        }
        spelling_consider(&spelling, subcommands[i].syntax->name);
    }
    spelling_consider(&spelling, COMPAT_NAME);
    spelling_consider(&spelling, "help");
    spelling_consider(&spelling, "version");
    if (spelling.best) {
        console_error("unknown command \"%s\"; did you mean `throng %s`?", word, spelling.best);
    } else if (spelling_is_plain_word(word)) {
        console_error("unknown command \"%s\"; `throng --help` lists the commands", word);
    } else {
        console_error("a command must come first, as in `throng run -H URL`; `throng --help` lists "
                      "the commands");
    }
    return NULL;
}

static bool is_help_flag(const char *word)
{
    return strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0;
}

/* False if the words ask for neither help nor the version. */
static bool answer_question(const struct command *command, char **words, enum exit_code *code)
{
    for (char **word = words; *word; word++) {
        if (is_help_flag(*word) || strcmp(*word, "--version") == 0) {
            *code = is_help_flag(*word) ? print_help(command) : print_version();
            return true;
        }
    }
    return false;
}

static enum exit_code run_subcommand(const struct subcommand *subcommand, char **words)
{
    enum exit_code code;
    if (answer_question(subcommand->syntax, words, &code)) {
        return code;
    }
    struct error error;
    struct options *options = options_read(subcommand->syntax, all_commands, words, &error);
    if (!options) {
        console_error("%s", error.message);
        return EXIT_CODE_USAGE;
    }
    code = subcommand->run(options);
    options_destroy(&options);
    return code;
}

static bool asks_for_help(const char *word)
{
    return is_help_flag(word) || strcmp(word, "help") == 0;
}

static enum exit_code dispatch_compat(char **words, bool wants_help)
{
    if (!words[0] || asks_for_help(words[0])) {
        struct buffer text = {0};
        compat_write_overview(&text);
        return print(&text);
    }
    const struct dialect *dialect = compat_find(words[0]);
    enum exit_code code;
    if (!dialect) {
        return EXIT_CODE_USAGE;
    }
    return wants_help                                           ? print_help(dialect->syntax)
           : answer_question(dialect->syntax, words + 1, &code) ? code
                                                                : compat_run(dialect, words + 1);
}

static enum exit_code dispatch(char **words)
{
    bool wants_help = !words[0] || asks_for_help(words[0]);
    if (wants_help && (!words[0] || !words[1] || asks_for_help(words[1]))) {
        return print_overview();
    }
    const char *name = words[wants_help];
    if (strcmp(name, "--version") == 0 || strcmp(name, "version") == 0) {
        return print_version();
    }
    if (strcmp(name, COMPAT_NAME) == 0) {
        return dispatch_compat(words + wants_help + 1, wants_help);
    }
    const struct subcommand *subcommand = find_subcommand(name);
    if (!subcommand) {
        return EXIT_CODE_USAGE;
    }
    return wants_help ? print_help(subcommand->syntax) : run_subcommand(subcommand, words + 1);
}

static void end_before_start(int number)
{
    (void)number;
    _exit(EXIT_CODE_COULD_NOT_START);
}

/* The kernel drops a signal for a container's first process unless it has a handler. A command
 * blocks these two, and takes them itself, once it has read its input. */
static bool heed_signals_as_init(void)
{
    return getpid() != 1 || (signal(SIGTERM, end_before_start) != SIG_ERR &&
                             signal(SIGINT, end_before_start) != SIG_ERR);
}

int main(int argc, char **argv)
{
    if (!descriptors_guard_standard()) {
        console_error("a standard stream is closed; redirect it to /dev/null instead");
        return EXIT_CODE_COULD_NOT_START;
    }
    if (!heed_signals_as_init()) {
        console_error("cannot take over signals");
        return EXIT_CODE_COULD_NOT_START;
    }
    return (int)dispatch(argv + (argc > 0));
}
