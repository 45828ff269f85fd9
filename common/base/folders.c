#include "common/base/folders.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool folders_make_above(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        bool is_last = !strchr(slash + 1, '/');
        *slash = '\0';
        bool made = (access(path, F_OK) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST) &&
                    (!is_last || access(path, W_OK | X_OK) == 0);
        *slash = '/';
        if (!made) {
            return false;
        }
    }
    return true;
}
