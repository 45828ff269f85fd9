#ifndef THREAD_H
#define THREAD_H

#include <pthread.h>

/* Starts a thread that takes no signal, so that to it a closed pipe or a size limit is an error
 * like any other. Returns 0, or an errno. */
int thread_start(pthread_t *thread, void *(*work)(void *argument), void *argument);

#endif
