#ifndef LOCUST_SERVER_H
#define LOCUST_SERVER_H

#include "cli/compat/translation.h"

/* Translates the address, the provider and the model. As the script does, it looks for what was
 * not given in the URL, and then asks the server. The credentials must be translated already. */
bool locust_translate_server(struct translation *translation, struct error *error);

/* The script's name for a native provider. */
const char *locust_provider_name(const char *native);

#endif
