#include "proxy/conn/tls_late.h"

#include "common/memory.h"
#include "common/text.h"

struct late_session {
    struct event event; /* for the session's channel */
};

static bool queue_request(const struct connection *connection, int channel, int plain)
{
    const struct destination *destination = &connection->egress.destination;
    const struct message request = {
        MESSAGE_TLS_ACCEPT,
        .as.tls_connect = message_destination(destination->host.text, destination->port)};
    if (!message_send(channel, &request, connection->client.fd))
        return false;
    if (!message_send(channel, &(struct message){.type = MESSAGE_TLS_PLAIN}, plain))
        return false;
    const struct reader hello = buffer_bytes(&connection->up.held);
    if (hello.length > RELAY_MAX_HELD)
        return false;
    return send(channel, hello.data, hello.length, MSG_NOSIGNAL) == (ssize_t)hello.length;
}

/* The whole request is queued before the helper gets the channel, so the helper waits for no part.
 */
static bool start_session(struct connection *connection, int plain)
{
    int ends[2];
    if (!message_try_channel(ends))
        return false;
    AUTO_CLOSE const int theirs = ends[1];
    connection->late = memory_zeroed(sizeof *connection->late);
    event_assign(&connection->late->event, connection->set->gate->base, ends[0], EV_READ,
                 connection_wake, connection);
    event_add(&connection->late->event, NULL);
    if (!queue_request(connection, ends[0], plain))
        return false;
    return message_send(connection->set->late_helper,
                        &(struct message){.type = MESSAGE_TLS_SESSION}, theirs);
}

bool tls_late_accept(struct connection *connection)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return connection_end(connection, "no socket was left for the TLS helper");
    AUTO_CLOSE const int theirs = ends[1];
    if (!start_session(connection, theirs)) {
        close(ends[0]);
        return connection_end(connection, "the TLS helper failed");
    }
    buffer_free(&connection->up.held);
    connection_replace_client(connection, ends[0]);
    return connection_enter(connection, STAGE_LATE_CLIENT);
}

bool tls_late_await_client(struct connection *connection)
{
    struct message reply;
    const enum message_result result = message_receive(event_get_fd(&connection->late->event),
                                                       ROUTE_TLS_HELPER_TO_PROXY, &reply, NULL);
    if (result == MESSAGE_NONE) {
        if (!connection_waited(connection, CONNECTION_HANDSHAKE_MS))
            return false;
        return connection_end(connection, "the client did not finish the TLS handshake");
    }
    if (result == MESSAGE_RECEIVED && reply.type == MESSAGE_TLS_READY)
        return connection_enter(connection,
                                connection->egress.tls_verified ? STAGE_HTTP : STAGE_REJECTING);
    if (result != MESSAGE_RECEIVED || reply.type != MESSAGE_TLS_FAILED)
        return connection_end(connection, "the TLS helper failed");
    char cause[MESSAGE_TEXT_SIZE];
    text_escape(reply.as.tls_failed.text, strlen(reply.as.tls_failed.text), cause, sizeof cause);
    AUTO_FREE char *error = memory_format(
        "%s; the client may not trust a CA that was created after the run started", cause);
    return connection_end(connection, error);
}

void tls_late_truncate(const struct connection *connection)
{
    if (connection->late)
        message_send(event_get_fd(&connection->late->event),
                     &(struct message){.type = MESSAGE_TLS_TRUNCATE}, -1);
}

/* A Unix socket cannot be reset, so a cut response would otherwise look complete. */
void tls_late_end(struct connection *connection, bool reset)
{
    if (!connection->late)
        return;
    const int channel = event_get_fd(&connection->late->event);
    if (reset)
        message_send(channel, &(struct message){.type = MESSAGE_TLS_RESET}, -1);
    event_del(&connection->late->event);
    close(channel);
    free(connection->late);
    connection->late = NULL;
}
