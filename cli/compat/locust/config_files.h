#ifndef LOCUST_CONFIG_FILES_H
#define LOCUST_CONFIG_FILES_H

#include "cli/options/options.h"
#include "common/base/span.h"

/* Reads ~/.locust.conf, locust.conf and pyproject.toml where they exist, and `path` unless it is
 * NULL. A later one beats an earlier one, key by key. */
bool locust_config_read(struct options *options, const char *path, struct error *error);

/* One of them, whose name tells its syntax. It sets only what is still unset. Errors start with
 * "path:line". */
bool locust_config_parse(struct options *options, const char *path, struct span content,
                         struct error *error);

#endif
