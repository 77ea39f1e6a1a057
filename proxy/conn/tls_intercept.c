#include "proxy/conn/tls_intercept.h"

#include "proxy/conn/http2.h"
#include "proxy/conn/reject.h"
#include "proxy/conn/tls_origin.h"

bool tls_intercept_reserve(struct connection *connection)
{
    if (connection->intercepted)
        return true;
    if (connection->set->intercepted_count >= INSPECTOR_MAX_CONNECTIONS)
        return false;
    connection->intercepted = true;
    connection->set->intercepted_count++;
    return true;
}

bool tls_intercept_connect(struct connection *connection, unsigned protocols)
{
    struct egress *egress = &connection->egress;
    struct io_socket *server = &connection->server;
    server->tls =
        inspector_connect(egress->gate->inspector, &egress->destination, protocols, server->fd);
    server->readable = true;
    return connection_enter(connection, STAGE_INTERCEPT_SERVER);
}

/* A proxy that relies on the late helper has not loaded libnghttp2. */
static bool can_intercept(const struct connection *connection)
{
    if (connection->set->gate->inspector)
        return true;
    return connection->set->late_helper >= 0 && connection->protocols != TLS_HTTP2;
}

bool tls_intercept_begin(struct connection *connection)
{
    if (!can_intercept(connection))
        return reject_begin(connection, REASON_NOT_INSPECTABLE);
    if (!tls_intercept_reserve(connection))
        return reject_begin(connection, REASON_LIMIT);
    if (connection->sent_early > 0 || connection->down.held.length > 0)
        return reject_begin(connection, REASON_PROTOCOL);
    /* Bytes that are queued already must go out before TLS starts, or they would be encrypted. */
    if (!relay_is_flushed(&connection->down) || !relay_is_flushed(&connection->up)) {
        if (!connection_waited(connection, CONNECTION_HANDSHAKE_MS))
            return false;
        return reject_begin(connection, REASON_PROTOCOL);
    }
    if (!connection->set->gate->inspector)
        return tls_origin_use_helper(connection);
    return tls_intercept_connect(connection, connection->protocols);
}

/* The client's handshake still continues, so that the client can be told the reason. */
static void fail_server_handshake(struct connection *connection)
{
    struct egress *egress = &connection->egress;
    const struct tls_socket *tls = connection->server.tls;
    const char *verify_error = inspector_verify_error(tls);
    if (verify_error) {
        egress->failure = verify_error;
        egress_refuse(egress, REASON_BAD_CERTIFICATE);
    } else {
        egress->state = EGRESS_FAILED;
        egress->dial_error = connection->server.ended ? 0 : ETIMEDOUT;
        egress->failure =
            tls->error_reason ? tls->error_reason : "the TLS handshake did not finish";
    }
    io_socket_close(&connection->server, true);
}

bool tls_intercept_server_handshake(struct connection *connection)
{
    struct egress *egress = &connection->egress;
    struct io_socket *client = &connection->client;
    egress->tls_verified = tls_socket_is_ready(connection->server.tls);
    if (!egress->tls_verified) {
        if (client->error)
            return connection_end(connection, "reset by the client");
        if (!connection->server.ended) {
            if (!connection_waited(connection, CONNECTION_HANDSHAKE_MS))
                return false;
        }
        fail_server_handshake(connection);
    }
    if (connection->originates_tls)
        return connection_enter(connection, egress->tls_verified ? STAGE_HTTP : STAGE_REJECTING);

    const enum tls_protocol protocol =
        egress->tls_verified ? inspector_protocol(connection->server.tls) : TLS_HTTP1;
    client->tls =
        inspector_accept(egress->gate->inspector, &egress->destination, protocol, client->fd);
    client->tls->early = connection->up.held;
    connection->up.held = (struct buffer){0};
    client->readable = true;
    return connection_enter(connection, STAGE_INTERCEPT_CLIENT);
}

bool tls_intercept_client_handshake(struct connection *connection)
{
    const struct tls_socket *tls = connection->client.tls;
    if (!tls_socket_is_ready(tls)) {
        if (!connection_client_gave_up(connection))
            return false;
        const char *error =
            tls->error_reason ? tls->error_reason : "the client did not finish the TLS handshake";
        return connection_end(connection, error);
    }
    if (!connection->egress.tls_verified)
        return connection_enter(connection, STAGE_REJECTING);
    if (inspector_protocol(tls) == TLS_HTTP2)
        return http2_begin(connection);
    return connection_enter(connection, STAGE_HTTP);
}
