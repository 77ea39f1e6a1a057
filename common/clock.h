/* Time for deadlines and durations. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

/* Milliseconds on a clock that never jumps and keeps counting while the machine sleeps. */
static inline int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Milliseconds since 1970. */
static inline int64_t clock_real_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The CPU time that a process has used. */
static inline uint64_t clock_cpu_ms(const struct rusage *usage)
{
    return (uint64_t)((usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000 +
                      (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1000);
}

/*
 * Returns a process's CPU time as RLIMIT_CPU counts it, or 0 on failure. The limit uses a clock
 * that is sampled at each tick, and on a busy machine runs well ahead of the exact time that wait4
 * reports. The low bits of a CPU clock's id select the kind of clock, and 0 is the sampled kind.
 */
static inline uint64_t clock_sampled_cpu_ms(pid_t pid)
{
    enum { CLOCK_KIND_BITS = 3 };
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0)
        return 0;
    if (clock_gettime(clock & ~CLOCK_KIND_BITS, &used) < 0)
        return 0;
    return (uint64_t)(used.tv_sec * 1000 + used.tv_nsec / 1000000);
}

/* A pointer to `ms` as a timeval, for libevent. The pointer is valid until the end of the block. */
#define CLOCK_AFTER(ms) (&(const struct timeval){(ms) / 1000, (ms) % 1000 * 1000L})
