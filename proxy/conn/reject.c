#include "proxy/conn/reject.h"

#include "proxy/conn/http1.h"
#include "proxy/wire/http.h"
#include "proxy/wire/socks.h"

#include <errno.h>

bool refusal_begin(struct connection *connection, enum reason reason)
{
    passage_refuse(&connection->passage, reason);
    return connection_enter(connection, STAGE_REFUSING);
}

static void write_http(const struct passage *passage, struct buffer *out)
{
    AUTO_DENIAL struct denial denial = denial_of_passage(passage);
    denial_write(&denial, out);
}

bool refusal_answer(struct connection *connection, const struct denial *denial)
{
    denial_write(denial, &connection->down.out);
    connection_drop_server(connection,
                           connection->passage.state == PASSAGE_REFUSED ? "refused" : NULL);
    return connection_enter(connection, STAGE_CLOSING);
}

static enum socks_reply socks_reply_for(const struct passage *passage)
{
    if (passage->state == PASSAGE_REFUSED)
        return passage->reason == REASON_PROTOCOL ? SOCKS_UNSUPPORTED : SOCKS_NOT_ALLOWED;
    if (passage->dial_error == ECONNREFUSED)
        return SOCKS_REFUSED;
    return passage->dial_error == ETIMEDOUT ? SOCKS_TIMED_OUT : SOCKS_UNREACHABLE;
}

/* Inside a tunnel only the client's own bytes show what it would understand. */
static enum parse_result write_in_kind(struct connection *connection)
{
    const struct passage *passage = &connection->passage;
    const struct reader bytes = buffer_bytes(&connection->up.held);
    const enum parse_result tls = tls_detect(bytes);
    const enum parse_result http = connection->exchange ? PARSE_DONE : http_detect(bytes);
    if (http == PARSE_DONE)
        write_http(passage, &connection->down.out);
    else if (tls == PARSE_DONE && !connection->client.session && passage->state == PASSAGE_REFUSED)
        tls_write_denial(&connection->down.out);
    else
        return tls == PARSE_INCOMPLETE || http == PARSE_INCOMPLETE ? PARSE_INCOMPLETE
                                                                   : PARSE_INVALID;
    return PARSE_DONE;
}

bool refusal_explain(struct connection *connection)
{
    const struct passage *passage = &connection->passage;
    if (exchange_is_answering(connection))
        return connection_end(connection, "refused");
    if (connection->tunnelled) {
        const enum parse_result result = write_in_kind(connection);
        if (result == PARSE_INCOMPLETE && connection->server.fd < 0 && !connection->client.ended &&
            !connection_waited(connection, connection->client.session ? CONNECTION_HANDSHAKE_MS
                                                                      : REFUSAL_LISTEN_MS))
            return false;
        if (result != PARSE_DONE)
            return connection_end(connection, "refused");
    } else if (passage->via == VIA_SOCKS5) {
        socks_write_reply(socks_reply_for(passage), &connection->down.out);
    } else {
        write_http(passage, &connection->down.out);
    }
    connection_drop_server(connection, "refused");
    return connection_enter(connection, STAGE_CLOSING);
}

bool refusal_close(struct connection *connection)
{
    buffer_free(&connection->up.held);
    flow_finish(&connection->down);
    const bool crowded = connection->set->count > connection->set->limit;
    if (connection->down.finished && (connection->client.ended || crowded ||
                                      connection_waited(connection, CONNECTION_LINGER_MS)))
        return connection_end(connection, NULL);
    return false;
}
