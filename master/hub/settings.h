#ifndef HUB_SETTINGS_H
#define HUB_SETTINGS_H

#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

/* What the environment says, under the names that huggingface_hub reads. */
struct hub_settings {
    struct buffer endpoint; /* with no slash at its end */
    struct buffer cache;
    struct buffer token;          /* empty: none */
    const char *token_origin;     /* where it came from, in words */
    const char *offline_variable; /* NULL: online */
    const char *ca_variable;      /* NULL: the system's certificates */
    bool avoids_symlinks;
    int64_t answer_timeout_ns;
    int64_t stall_timeout_ns;
};

/* Free the settings even after a failure. */
bool hub_settings_read(struct hub_settings *settings, struct error *error);
void hub_settings_free(struct hub_settings *settings);

/* Appends `path`, with the home folder in place of a leading ~. */
void hub_expand_home(const char *path, struct buffer *out);

#endif
