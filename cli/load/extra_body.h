#ifndef EXTRA_BODY_H
#define EXTRA_BODY_H

#include "cli/load/attachments.h"

extern const struct option_type extra_body_type; /* struct attached_json */

/* Reads its file, if it names one. It `may_set_cap` where -o does not. */
bool extra_body_load(struct attached_json *body, bool may_set_cap, struct error *error);

#endif
