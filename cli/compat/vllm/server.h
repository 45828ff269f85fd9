#ifndef VLLM_SERVER_H
#define VLLM_SERVER_H

#include "cli/compat/translation.h"

/* Sets the address, the model and its tokenizer. It may ask the server and the hub, so it comes
 * after all that can be refused without them. */
bool vllm_translate_server(struct translation *translation, struct error *error);

#endif
