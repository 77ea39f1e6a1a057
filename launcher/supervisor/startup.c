#include "launcher/supervisor/startup.h"

#include "common/memory.h"
#include "launcher/supervisor/signals.h"

#include <poll.h>

/* A signal that arrives during a normal start stays pending, and is passed on to the command. */
enum { NORMAL_START_MS = 1000 };

enum startup_result startup_await(int channel, enum message_route route, int timeout_ms,
                                  struct message *message, int *fd, struct error *error)
{
    struct pollfd watched[] = {{channel, POLLIN, 0}, {-1, POLLIN, 0}};
    if (poll(watched, 1, NORMAL_START_MS) <= 0) {
        watched[1].fd = signals_open_terminating();
        poll(watched, COUNT_OF(watched), timeout_ms);
        close(watched[1].fd);
    }
    const enum message_result result = message_receive(channel, route, message, fd);
    if (result != MESSAGE_NONE)
        return result == MESSAGE_RECEIVED ? STARTUP_READY : STARTUP_ENDED;
    const char *child = route == ROUTE_PROXY_TO_SUPERVISOR ? "the proxy" : "the sandbox";
    if (watched[1].revents)
        error_format(error, "interrupted while %s was starting", child);
    else
        error_format(error, "%s did not start within %d s; is a network file system not answering?",
                     child, timeout_ms / 1000);
    return STARTUP_ABANDONED;
}
