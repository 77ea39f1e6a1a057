#include "proxy/ways/refusal.h"

#include "proxy/ways/exchange.h"
#include "proxy/wire/http.h"
#include "proxy/wire/socks.h"

#include <errno.h>

bool refusal_begin(struct connection *connection, enum reason reason)
{
    passage_refuse(&connection->passage, reason);
    return connection_enter(connection, STAGE_REFUSING);
}

static const char *explain_refusal(const struct passage *passage, const char *target,
                                   struct buffer *body)
{
    const struct refusal refusal = {passage->destination, passage->reason, passage->guard};
    char text[ADVICE_TEXT_SIZE];
    advice_cause(&refusal, text);
    buffer_format(body, "sbx-net refused %s: %s.\n", *target ? target : "this request", text);
    if (advice_command(&refusal, text))
        buffer_format(body, "To allow it, run this outside the sandbox:\n  %s\n", text);
    return passage->reason == REASON_PROTOCOL && !*target ? "400 Bad Request" : "403 Forbidden";
}

static void write_http(const struct passage *passage, struct buffer *out)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&passage->destination, target);
    AUTO_BUFFER struct buffer body = {0};
    const char *status =
        passage->dial_error == ETIMEDOUT ? "504 Gateway Timeout" : "502 Bad Gateway";
    const char *cause = "unreachable";
    if (passage->state == PASSAGE_REFUSED) {
        status = explain_refusal(passage, target, &body);
        cause = decision_reason_name(passage->reason);
    } else {
        buffer_format(&body, "sbx-net allows %s, but cannot reach it: %s.\n", target,
                      passage->failure);
    }
    buffer_format(out,
                  "HTTP/1.1 %s\r\nX-Proxy-Error: %s\r\nContent-Type: text/plain\r\n"
                  "X-Content-Type-Options: nosniff\r\nContent-Length: %zu\r\n"
                  "Connection: close\r\n\r\n",
                  status, cause, body.length);
    buffer_add(out, body.memory, body.length);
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
    else if (tls == PARSE_DONE && passage->state == PASSAGE_REFUSED)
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
            !connection_waited(connection, REFUSAL_LISTEN_MS))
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
