#include "proxy/conn/tls_origin.h"

#include "common/memory.h"
#include "common/text.h"
#include "proxy/conn/reject.h"
#include "proxy/conn/tls_intercept.h"
#include "proxy/conn/tls_late.h"

struct helper_session {
    struct event event; /* for the session's channel */
    bool is_end_checked;
    char failure[MESSAGE_TEXT_SIZE];
};

/* Returns our end of a new channel, after sending the other end as `type`. Returns -1 on failure.
 */
static int send_new_channel(int recipient, enum message_type type)
{
    int ends[2];
    if (!message_try_channel(ends))
        return -1;
    const bool sent = message_send(recipient, &(struct message){.type = type}, ends[1]);
    close(ends[1]);
    if (sent)
        return ends[0];
    close(ends[0]);
    return -1;
}

static int find_helper(struct connections *set)
{
    if (set->late_helper >= 0)
        return set->late_helper;
    if (set->tls_helper < 0)
        set->tls_helper =
            send_new_channel(set->gate->access_log.supervisor, MESSAGE_TLS_HELPER_WANTED);
    return set->tls_helper;
}

static bool hand_to_helper(struct connection *connection)
{
    struct connections *set = connection->set;
    const int channel = send_new_channel(find_helper(set), MESSAGE_TLS_SESSION);
    if (channel < 0)
        return false;
    connection->helper = memory_zeroed(sizeof *connection->helper);
    event_assign(&connection->helper->event, set->gate->base, channel, EV_READ, connection_wake,
                 connection);
    event_add(&connection->helper->event, NULL);
    const struct destination *destination = &connection->egress.destination;
    const struct message request = {
        MESSAGE_TLS_CONNECT,
        .as.tls_connect = message_destination(destination->host.text, destination->port)};
    const bool sent = message_send(channel, &request, connection->server.fd);
    io_socket_close(&connection->server, true);
    return sent;
}

bool tls_origin_begin(struct connection *connection)
{
    if (!tls_intercept_reserve(connection))
        return reject_begin(connection, REASON_LIMIT);
    /* A TLS server never speaks first, and such bytes must not pass for a verified response. */
    if (connection->down.held.length > 0)
        return reject_begin(connection, REASON_PROTOCOL);
    if (connection->set->gate->inspector)
        return tls_intercept_connect(connection, TLS_HTTP1);
    return tls_origin_use_helper(connection);
}

bool tls_origin_use_helper(struct connection *connection)
{
    /* A late helper that could not make its CA has exited. */
    if (!hand_to_helper(connection))
        return reject_begin(connection, errno == EPIPE && !connection->originates_tls
                                            ? REASON_NOT_INSPECTABLE
                                            : REASON_LIMIT);
    return connection_enter(connection, STAGE_TLS_HELPER);
}

/* A client that speaks TLS needs its own handshake first, even to be told of a failure. */
static bool proceed(struct connection *connection, enum stage stage)
{
    if (!connection->originates_tls)
        return tls_late_accept(connection);
    return connection_enter(connection, stage);
}

static bool fail(struct connection *connection, const char *failure)
{
    connection->egress.state = EGRESS_FAILED;
    connection->egress.failure = failure;
    return proceed(connection, STAGE_REJECTING);
}

static bool take_failure(struct connection *connection, const struct message_tls_failed *failed)
{
    char *failure = connection->helper->failure;
    text_escape(failed->text, strlen(failed->text), failure, MESSAGE_TEXT_SIZE);
    if (!failed->bad_certificate)
        return fail(connection, failure);
    connection->egress.failure = failure;
    egress_refuse(&connection->egress, REASON_BAD_CERTIFICATE);
    return proceed(connection, STAGE_REJECTING);
}

bool tls_origin_await_helper(struct connection *connection)
{
    if (connection->client.error)
        return connection_end(connection, "reset by the client");
    struct message reply;
    int plain = -1;
    const enum message_result result = message_receive(event_get_fd(&connection->helper->event),
                                                       ROUTE_TLS_HELPER_TO_PROXY, &reply, &plain);
    if (result == MESSAGE_NONE) {
        if (!connection_waited(connection, CONNECTION_HANDSHAKE_MS))
            return false;
        connection->egress.dial_error = ETIMEDOUT;
        return fail(connection, "the TLS handshake did not finish");
    }
    if (result == MESSAGE_RECEIVED && reply.type == MESSAGE_TLS_READY && plain >= 0) {
        connection_attach_server(connection, plain);
        connection->egress.tls_verified = true;
        return proceed(connection, STAGE_HTTP);
    }
    memory_auto_close(&plain);
    if (result == MESSAGE_RECEIVED && reply.type == MESSAGE_TLS_FAILED)
        return take_failure(connection, &reply.as.tls_failed);
    return fail(connection, "the TLS helper failed");
}

/* A Unix socket cannot be reset, so a cut response would otherwise look complete. */
void tls_origin_check_end(struct connection *connection)
{
    struct helper_session *session = connection->helper;
    if (!session || !connection->server.ended || session->is_end_checked)
        return;
    session->is_end_checked = true;
    struct message last;
    const enum message_result result =
        message_receive(event_get_fd(&session->event), ROUTE_TLS_HELPER_TO_PROXY, &last, NULL);
    if (result == MESSAGE_RECEIVED && last.type == MESSAGE_TLS_TRUNCATED)
        tls_late_truncate(connection);
    else if (result != MESSAGE_RECEIVED || last.type != MESSAGE_TLS_ENDED)
        connection->server.error = ECONNRESET;
}

void tls_origin_end(struct connection *connection)
{
    if (!connection->helper)
        return;
    event_del(&connection->helper->event);
    close(event_get_fd(&connection->helper->event));
    free(connection->helper);
    connection->helper = NULL;
}
