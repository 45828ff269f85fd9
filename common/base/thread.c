#include "common/base/thread.h"

#include <errno.h>
#include <signal.h>

int thread_start(pthread_t *thread, void *(*work)(void *argument), void *argument)
{
    sigset_t all;
    sigset_t before;
    int problem = sigfillset(&all) == 0 ? pthread_sigmask(SIG_SETMASK, &all, &before) : errno;
    if (problem == 0) {
        problem = pthread_create(thread, NULL, work, argument);
        (void)pthread_sigmask(SIG_SETMASK, &before, NULL); /* It has just worked. */
    }
    return problem;
}
