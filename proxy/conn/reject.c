#include "proxy/conn/reject.h"

#include "proxy/conn/http1.h"
#include "proxy/wire/http.h"
#include "proxy/wire/socks.h"

#include <errno.h>

bool reject_begin(struct connection *connection, enum reason reason)
{
    egress_refuse(&connection->egress, reason);
    return connection_enter(connection, STAGE_REJECTING);
}

static void write_http(const struct egress *egress, struct buffer *out)
{
    AUTO_ERROR_PAGE struct error_page page = error_page_for_egress(egress);
    error_page_write(&page, out);
}

bool reject_answer(struct connection *connection, const struct error_page *page)
{
    error_page_write(page, &connection->down.out);
    connection_drop_server(connection,
                           connection->egress.state == EGRESS_REFUSED ? "refused" : NULL);
    return connection_enter(connection, STAGE_CLOSING);
}

static enum socks_reply socks_reply_for(const struct egress *egress)
{
    if (egress->state == EGRESS_REFUSED)
        return egress->reason == REASON_PROTOCOL ? SOCKS_UNSUPPORTED : SOCKS_NOT_ALLOWED;
    if (egress->dial_error == ECONNREFUSED)
        return SOCKS_REFUSED;
    return egress->dial_error == ETIMEDOUT ? SOCKS_TIMED_OUT : SOCKS_UNREACHABLE;
}

/* Inside a tunnel, only the client's first bytes show which protocol the reply must use. */
static enum parse_result write_in_client_protocol(struct connection *connection)
{
    const struct egress *egress = &connection->egress;
    const struct reader bytes = buffer_bytes(&connection->up.held);
    const enum parse_result tls = tls_detect(bytes);
    const enum parse_result http = connection->exchange ? PARSE_DONE : http_detect(bytes);
    if (http == PARSE_DONE) {
        write_http(egress, &connection->down.out);
        return PARSE_DONE;
    }
    if (tls == PARSE_DONE && !connection->client.tls && egress->state == EGRESS_REFUSED) {
        tls_write_denial(&connection->down.out);
        return PARSE_DONE;
    }
    return tls == PARSE_INCOMPLETE || http == PARSE_INCOMPLETE ? PARSE_INCOMPLETE : PARSE_INVALID;
}

bool reject_explain(struct connection *connection)
{
    const struct egress *egress = &connection->egress;
    if (http1_is_answering(connection))
        return connection_end(connection, "refused");
    if (connection->tunnelled) {
        const enum parse_result result = write_in_client_protocol(connection);
        if (result == PARSE_INCOMPLETE && connection->server.fd < 0 && !connection->client.ended) {
            const bool is_in_tls = connection->client.tls || connection->late;
            const int wait_ms = is_in_tls ? CONNECTION_HANDSHAKE_MS : REJECT_DETECT_MS;
            if (!connection_waited(connection, wait_ms))
                return false;
        }
        if (result != PARSE_DONE)
            return connection_end(connection, "refused");
    } else if (egress->via == VIA_SOCKS5) {
        socks_write_reply(socks_reply_for(egress), &connection->down.out);
    } else {
        write_http(egress, &connection->down.out);
    }
    connection_drop_server(connection, "refused");
    return connection_enter(connection, STAGE_CLOSING);
}

bool reject_close(struct connection *connection)
{
    buffer_free(&connection->up.held);
    relay_finish(&connection->down);
    const bool over_limit = connection->set->count > connection->set->limit;
    if (!connection->down.finished)
        return false;
    if (connection->client.ended || over_limit)
        return connection_end(connection, NULL);
    if (connection_waited(connection, CONNECTION_LINGER_MS))
        return connection_end(connection, NULL);
    return false;
}
