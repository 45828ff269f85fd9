#ifndef ACCESS_TOKEN_H
#define ACCESS_TOKEN_H

#include "common/base/buffer.h"
#include "common/base/error.h"

/* Where the user keeps a token. One of `command` and `token` is set. */
struct token_source {
    const char *flag; /* this and `variable` are for messages */
    const char *command;
    const char *variable;
    const char *token;
};

/* Fills an empty buffer with a bearer token that is fit for a header: the command's if there is
 * one, else the variable's. No error quotes it, the command, or what that printed. */
bool access_token_get(const struct token_source *source, struct buffer *token, struct error *error);

/* Runs a shell command as such a one is run, and appends what it prints. The error is to follow the
 * command's name. */
bool access_token_run_command(const char *command, struct buffer *output, struct error *error);

#endif
