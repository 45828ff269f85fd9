#ifndef MODEL_LIST_H
#define MODEL_LIST_H

#include "cli/compat/translation.h"

/* Asks for a server's list of models, with the address, key, headers and certificates that have
 * been translated so far. Returns its entries, at least one, each an object whose "id" is a string;
 * the caller owns them. NULL on failure, which is then one to start. */
json_t *model_list_ask(struct translation *translation, const char *path, struct error *error);

#endif
