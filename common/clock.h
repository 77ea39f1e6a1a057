/* Time for deadlines and durations. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

/* Milliseconds on a clock that never jumps and keeps counting while the machine sleeps. */
static inline int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A pointer to `ms` as a timeval, for libevent. It lasts until the end of the block. */
#define CLOCK_AFTER(ms) (&(const struct timeval){(ms) / 1000, (ms) % 1000 * 1000L})
