/* Random bytes from the kernel. glibc has arc4random only from 2.36 on. */
#pragma once

#include "common/error.h"

#include <sys/random.h>

/* Fills up to 256 bytes, or ends the process. */
static inline void random_fill(void *out, size_t length)
{
    if (getrandom(out, length, 0) != (ssize_t)length)
        error_fatal("cannot get random bytes: %m");
}
