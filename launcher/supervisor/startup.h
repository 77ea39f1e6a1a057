/* Waiting for a child process to report that it is ready, before the event loop runs. */
#pragma once

#include "common/error.h"
#include "common/message.h"

/* Starting takes milliseconds, so a process that is silent for this long is stuck. */
enum { STARTUP_TIMEOUT_MS = 60000, STARTUP_NO_TIMEOUT = -1 };

enum startup_result {
    STARTUP_READY,
    STARTUP_ENDED,     /* the child closed the channel */
    STARTUP_ABANDONED, /* the time ran out, or the user sent a signal; `error` says which */
};

/* `route` is from the proxy or from the sandbox. `fd` is as for message_receive. */
enum startup_result startup_await(int channel, enum message_route route, int timeout_ms,
                                  struct message *message, int *fd, struct error *error);
