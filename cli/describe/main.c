#include <stdlib.h>

#include "cli/commands.h"
#include "cli/compat/compat.h"
#include "cli/describe/describe.h"
#include "common/base/console.h"

int main(int argc, char **argv)
{
    size_t own = 0;
    size_t foreign = 0;
    while (all_commands[own]) {
        own++;
    }
    while (compat_dialect_at(foreign)) {
        foreign++;
    }
    const struct command **commands = calloc(own + foreign + 1, sizeof(const struct command *));
    if (!commands) {
        console_error("out of memory");
        return EXIT_CODE_INCOMPLETE;
    }
    for (size_t i = 0; i < own + foreign; i++) {
        commands[i] = i < own ? all_commands[i] : compat_dialect_at(i - own)->syntax;
    }
    enum exit_code code = describe_main(argc, argv, commands);
    free(commands);
    return (int)code;
}
