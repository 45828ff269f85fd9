#ifndef METADATA_TYPE_H
#define METADATA_TYPE_H

#include "cli/options/option.h"

/* A struct text_list of "KEY=VALUE", with each key once and in the order first given. */
extern const struct option_type metadata_type;

#endif
