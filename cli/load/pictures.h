#ifndef PICTURES_H
#define PICTURES_H

#include "cli/load/attachments.h"

/* Settles how many synthetic images a request has, and of which sizes. */
bool pictures_settle(struct options *options, struct attachments *attachments, struct plan *plan,
                     struct error *error);

#endif
