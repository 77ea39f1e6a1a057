#include "proxy/conn/tls_intercept.h"

#include "proxy/conn/http2.h"
#include "proxy/conn/reject.h"

bool unwrap_begin(struct connection *connection)
{
    struct passage *passage = &connection->passage;
    struct side *server = &connection->server;
    if (!scope_has_host(passage->gate->scope, &passage->destination.host))
        return refusal_begin(connection, REASON_NOT_INSPECTABLE);
    if (connection->set->unwrapped_count >= INSPECTOR_MAX_CONNECTIONS)
        return refusal_begin(connection, REASON_LIMIT);
    if (connection->sent_early > 0 || connection->down.held.length > 0)
        return refusal_begin(connection, REASON_PROTOCOL);
    if (!flow_is_flushed(&connection->down) ||
        !flow_is_flushed(&connection->up)) /* those bytes are not for encrypting */
        return connection_waited(connection, CONNECTION_HANDSHAKE_MS) &&
               refusal_begin(connection, REASON_PROTOCOL);

    connection->unwrapped = true;
    connection->set->unwrapped_count++;
    server->session = inspector_connect(passage->gate->inspector, &passage->destination,
                                        connection->protocols, server->fd);
    server->readable = true;
    return connection_enter(connection, STAGE_UNWRAP_SERVER);
}

/* The client's handshake goes on all the same, so that it can be told why. */
static void give_up_server(struct connection *connection)
{
    struct passage *passage = &connection->passage;
    const struct session *session = connection->server.session;
    const char *fault = inspector_certificate_fault(session);
    if (fault) {
        passage->failure = fault;
        passage_refuse(passage, REASON_BAD_CERTIFICATE);
    } else {
        passage->state = PASSAGE_FAILED;
        passage->dial_error = connection->server.ended ? 0 : ETIMEDOUT;
        passage->failure = session->problem ? session->problem : "the TLS handshake did not finish";
    }
    side_close(&connection->server, true);
}

bool unwrap_meet_server(struct connection *connection)
{
    struct passage *passage = &connection->passage;
    struct side *client = &connection->client;
    passage->secured = session_is_ready(connection->server.session);
    if (!passage->secured && client->error)
        return connection_end(connection, "reset by the client");
    if (!passage->secured && !connection->server.ended &&
        !connection_waited(connection, CONNECTION_HANDSHAKE_MS))
        return false;
    if (!passage->secured)
        give_up_server(connection);

    const enum tls_protocol protocol =
        passage->secured ? inspector_protocol(connection->server.session) : TLS_HTTP1;
    client->session =
        inspector_accept(passage->gate->inspector, &passage->destination, protocol, client->fd);
    client->session->early = connection->up.held;
    connection->up.held = (struct buffer){0};
    client->readable = true;
    return connection_enter(connection, STAGE_UNWRAP_CLIENT);
}

bool unwrap_meet_client(struct connection *connection)
{
    const struct session *session = connection->client.session;
    if (!session_is_ready(session))
        return connection_gave_up(connection) &&
               connection_end(connection, session->problem
                                              ? session->problem
                                              : "the client did not finish the TLS handshake");
    if (!connection->passage.secured)
        return connection_enter(connection, STAGE_REFUSING);
    return inspector_protocol(session) == TLS_HTTP2 ? streams_begin(connection)
                                                    : connection_enter(connection, STAGE_HTTP);
}
