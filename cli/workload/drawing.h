#ifndef DRAWING_H
#define DRAWING_H

#include "cli/options/options.h"
#include "master/dataset/dataset.h"

/* Puts into the plan the draws (--draw) that workers cannot make, once `request` has been read. */
bool drawing_settle(struct options *options, const struct dataset_request *request,
                    struct error *error);

#endif
