#include "master/analysis/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void findings_add(struct findings *findings, const char *format, ...)
{
    char *sentence;
    va_list arguments;
    va_start(arguments, format);
    bool is_made = vasprintf(&sentence, format, arguments) >= 0;
    va_end(arguments);
    findings->failed |= !is_made || !text_list_add(findings->list, span_of(sentence));
    free(is_made ? sentence : NULL);
}
