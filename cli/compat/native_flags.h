#ifndef NATIVE_FLAGS_H
#define NATIVE_FLAGS_H

#include "cli/options/options.h"

/* An error of the run names flags of `throng run`. Notes what stands for each of those that the
 * program's `arguments` lack. */
void native_flags_explain(const char *message, const struct options *arguments,
                          const struct options *native);

#endif
