#include "proxy/conn/handover.h"

#include "common/clock.h"

#include <poll.h>

/* Each handover costs the supervisor a fork. */
enum { WINDOW_MS = 250, MAX_PER_WINDOW = 16 };

bool handover_is_wanted(const struct connection *connection, const struct destination *destination)
{
    return connection->set->has_sandbox && strcmp(destination->host.text, INSIDE_HOST) == 0 &&
           destination->port < INSIDE_SERVICE_END;
}

static bool is_within_rate(struct connections *set)
{
    const int64_t now = clock_ms();
    if (now - set->handovers.since_ms >= WINDOW_MS) {
        set->handovers.since_ms = now;
        set->handovers.count = 0;
    }
    return set->handovers.count++ < MAX_PER_WINDOW;
}

/* A channel is writable while it is at most a quarter full, which leaves room for questions. */
static bool has_room(int channel)
{
    return poll(&(struct pollfd){.fd = channel, .events = POLLOUT}, 1, 0) > 0;
}

bool handover_to_supervisor(struct connection *connection, const struct destination *destination)
{
    const int supervisor = connection->set->gate->asks.supervisor;
    const struct message message = {MESSAGE_INSIDE_CLIENT,
                                    .as.inside = {(enum inside_service)destination->port}};
    if (!connection->set->draining && is_within_rate(connection->set) && has_room(supervisor))
        message_send(supervisor, &message, connection->client.fd);
    return connection_end(connection, NULL);
}
