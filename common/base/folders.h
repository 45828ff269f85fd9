#ifndef FOLDERS_H
#define FOLDERS_H

#include <stdbool.h>

/* Makes the folders above `path`, and checks that the last takes new files. The path is not empty,
 * and is as it was on return. False, with errno set, on failure. */
bool folders_make_above(char *path);

#endif
