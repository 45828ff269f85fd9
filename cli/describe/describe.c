#include "cli/describe/describe.h"

#include <stdio.h>

#include "common/base/console.h"

static const struct format {
    const char *name;
    void (*append)(const struct command *const *commands, struct buffer *out);
} formats[] = {
    {"man", describe_for_man},
    {"bash", describe_for_bash},
    {"zsh", describe_for_zsh},
    {"fish", describe_for_fish},
};

static enum exit_code print(const struct format *format, const struct command *const *commands)
{
    struct buffer text = {0};
    format->append(commands, &text);
    bool ok = !text.failed && fputs(buffer_text(&text), stdout) != EOF && fflush(stdout) == 0;
    buffer_free(&text);
    if (!ok) {
        console_error("cannot write the description for %s", format->name);
    }
    return ok ? EXIT_CODE_DONE : EXIT_CODE_INCOMPLETE;
}

enum exit_code describe_main(int argc, char **argv, const struct command *const *commands)
{
    for (size_t i = 0; argc == 2 && i < COUNT_OF(formats); i++) {
        if (strcmp(argv[1], formats[i].name) == 0) {
            return print(&formats[i], commands);
        }
    }
    console_error("usage: describe man|bash|zsh|fish");
    return EXIT_CODE_USAGE;
}
