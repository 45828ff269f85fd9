#ifndef ARGUMENT_TYPES_H
#define ARGUMENT_TYPES_H

#include "cli/options/option.h"

/* Option types for what Python's argparse takes. */

/* char *: any UTF-8, also none, or several lines. */
extern const struct option_type any_text_type;

/* char *: a host's name or address, or with "://" a URL. */
extern const struct option_type name_or_url_type;

/* The rest are a struct text_list, and take every word up to the next flag, also none. */
extern const struct option_type words_type;
extern const struct option_type pairs_type; /* each "KEY=VALUE" */

/* Written K:V or K=V, and kept as the native --header takes it. */
extern const struct option_type header_words_type;

/* One "KEY=VALUE" a flag, whose value may be a secret. */
extern const struct option_type secret_pair_type;

#endif
