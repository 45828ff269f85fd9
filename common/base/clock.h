#ifndef CLOCK_H
#define CLOCK_H

#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* Later than any instant, yet safe to add a duration or a clock offset to. */
#define NEVER_NS (INT64_MAX / 2)

int64_t clock_monotonic_ns(void);
int64_t clock_wall_ns(void);

/* CPU time of all threads of this process. */
int64_t clock_cpu_ns(void);

/* How long this thread has been ready to run while something else had the core. 0 where the kernel
 * does not say. */
int64_t clock_cpu_wait_ns(void);

static inline double ns_to_ms(int64_t ns)
{
    return (double)ns / (double)NS_PER_MS;
}

static inline double ns_to_s(int64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}

/* Rounds to the nearest nanosecond. NaN and anything too large become NEVER_NS. */
int64_t s_to_ns(double seconds);

#endif
