#ifndef LOCUST_ROLES_H
#define LOCUST_ROLES_H

#include "cli/compat/translation.h"

/* Chooses among `run`, `master` and `worker`, and translates the flags of that role. */
bool locust_translate_role(struct translation *translation, struct error *error);

#endif
