#ifndef VARIABLE_H
#define VARIABLE_H

#include <stdlib.h>

/* The environment's value, or NULL if it is not set or empty. */
static inline const char *variable_text(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

#endif
