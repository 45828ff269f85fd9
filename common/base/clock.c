#include "common/base/clock.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0) {
        abort(); /* Only an unknown clock id fails, and Linux has had these three since 2.6. */
    }
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t clock_monotonic_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

int64_t clock_wall_ns(void)
{
    return read_clock_ns(CLOCK_REALTIME);
}

int64_t clock_cpu_ns(void)
{
    return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t clock_cpu_wait_ns(void)
{
    /* Kept open, so that it can still be read when descriptors run out. */
    static _Thread_local int fd = -1;
    if (fd < 0) {
        fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    }
    char line[96] = "";
    const char *second = pread(fd, line, sizeof line - 1, 0) > 0 ? strchr(line, ' ') : NULL;
    return second ? strtoll(second, NULL, 10) : 0;
}

int64_t s_to_ns(double seconds)
{
    double limit_s = ns_to_s(NEVER_NS) - 1;
    if (seconds <= -limit_s) {
        return -NEVER_NS;
    }
    return seconds < limit_s ? llround(seconds * (double)NS_PER_S) : NEVER_NS;
}
