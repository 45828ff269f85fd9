#include "cli/compat/native_flags.h"

#include <stdio.h>

#include "cli/options/slots.h"
#include "common/base/console.h"

static bool mentions(const char *message, const char *flag)
{
    for (const char *at = message; (at = strstr(at, flag)); at++) {
        /* The end of the text is found too. */
        if ((at == message || strchr(" (", at[-1])) && strchr(" .,;:)'", at[strlen(flag)])) {
            return true;
        }
    }
    return false;
}

static bool has_letter(const struct options *arguments, char letter)
{
    const struct option *row;
    for (size_t i = 0; (row = options_row(arguments, i)) && row->letter != letter; i++) {
    }
    return row != NULL;
}

static void explain(const char *flag, const char *name, const struct options *native)
{
    const char *origin = options_origin(native, name);
    if (options_given(native, name) && origin[0] == '-' && strcmp(origin, "--native") != 0) {
        console_note("Note: here, %s is %s.", flag, origin);
    } else {
        console_note("Note: here, %s is --native %s=VALUE.", flag, name);
    }
}

void native_flags_explain(const char *message, const struct options *arguments,
                          const struct options *native)
{
    const struct option *row;
    for (size_t i = 0; (row = options_row(native, i)); i++) {
        char letter[] = {'-', row->letter, '\0'};
        char flag[OPTION_NAME_CAPACITY];
        snprintf(flag, sizeof flag, "--%s", row->name);
        if (row->letter && mentions(message, letter) && !has_letter(arguments, row->letter)) {
            explain(letter, row->name, native);
        } else if (mentions(message, flag) && !slot_named(arguments, row->name)) {
            explain(flag, row->name, native);
        }
    }
}
