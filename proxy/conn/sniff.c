#include "proxy/conn/sniff.h"

#include "common/memory.h"
#include "proxy/conn/reject.h"
#include "proxy/wire/http.h"

_Static_assert((int)FLOW_MAX_HELD > (int)TLS_MAX_HELLO_RECORDS &&
                   (int)FLOW_MAX_HELD > HTTP_MAX_HEAD,
               "whatever is judged must fit in what is held");

bool tunnel_is_strict(const struct connection *connection, uint16_t port)
{
    return connection->passage.destination.port == port && !connection->passage.raw;
}

/* Allows the next `count` bytes, of which some may have gone ahead already. */
static void allow(struct connection *connection, uint64_t count)
{
    buffer_drop(&connection->up.held, connection->sent_early);
    flow_allow(&connection->up, count == FLOW_ALL ? count : count - connection->sent_early);
    connection->sent_early = 0;
}

bool tunnel_relay(struct connection *connection)
{
    connection->passage.unread = !passage_must_inspect(&connection->passage);
    allow(connection, FLOW_ALL);
    flow_allow(&connection->down, FLOW_ALL);
    return connection_enter(connection, STAGE_RELAY);
}

static bool wait_for_more(struct connection *connection)
{
    return connection_gave_up(connection) && refusal_begin(connection, REASON_PROTOCOL);
}

/* Returns PARSE_DONE if a hello may pass, and PARSE_INVALID once it is refused. */
static enum parse_result judge_hello(struct connection *connection, struct tls_hello *hello)
{
    struct passage *passage = &connection->passage;
    const enum parse_result result = tls_parse_hello(buffer_bytes(&connection->up.held), hello);
    if (result == PARSE_INCOMPLETE && !connection_gave_up(connection))
        return result;

    const struct reader name = {hello->name, hello->name_length};
    if (result != PARSE_DONE) {
        passage_refuse(passage, REASON_PROTOCOL);
    } else if (hello->has_name) {
        free(passage->sni);
        passage->sni = memory_checked(strndup(name.data, name.length));
        passage_check_name(passage, name, REASON_SNI_MISMATCH);
    } else if (passage->destination.port == PORT_HTTPS && !passage->destination.host.is_address) {
        passage->needs_raw = true;
        if (!passage->raw)
            passage_refuse(passage, REASON_SNI_MISMATCH);
    }
    if (passage->state == PASSAGE_REFUSED) {
        connection_enter(connection, STAGE_REFUSING);
        return PARSE_INVALID;
    }

    return PARSE_DONE;
}

/* From here on the server's bytes are read before they pass. */
static bool start_judging_both(struct connection *connection, enum stage stage)
{
    connection->down.allowance = 0;
    return connection_enter(connection, stage);
}

static enum parse_result detect_ssh(struct reader bytes)
{
    static const char *const BANNERS[] = {"SSH-2.0-", "SSH-1.99-"};
    for (size_t i = 0; i < COUNT_OF(BANNERS); i++) {
        const size_t length = strlen(BANNERS[i]);
        if (memcmp(bytes.data, BANNERS[i], bytes.length < length ? bytes.length : length) == 0)
            return bytes.length < length ? PARSE_INCOMPLETE : PARSE_DONE;
    }
    return PARSE_INVALID;
}

static bool screen_https_port(struct connection *connection, struct reader bytes,
                              enum parse_result tls)
{
    const enum parse_result ssh = detect_ssh(bytes);
    if (ssh == PARSE_DONE)
        return tunnel_relay(connection);
    if (ssh == PARSE_INCOMPLETE || tls == PARSE_INCOMPLETE)
        return wait_for_more(connection);
    return refusal_begin(connection, REASON_PROTOCOL);
}

/*
 * A client that sent "PING" may be waiting for the answer, so unclear bytes go ahead after a
 * moment. They are kept as well: whatever would complete a hello or a request is still judged.
 */
static bool screen_other_port(struct connection *connection, struct reader bytes,
                              enum parse_result tls)
{
    const enum parse_result http = http_detect(bytes);
    if (http == PARSE_DONE)
        return start_judging_both(connection, STAGE_HTTP);
    if ((http == PARSE_INVALID && tls == PARSE_INVALID) || connection->client.ended)
        return tunnel_relay(connection);
    if (connection->sent_early == bytes.length ||
        (connection->sent_early == 0 && !connection_waited(connection, TUNNEL_UNCLEAR_MS)))
        return false;
    reader_take(&bytes, connection->sent_early, NULL);
    buffer_add(&connection->up.out, bytes.data, bytes.length);
    connection->sent_early += bytes.length;
    return connection_enter(connection, STAGE_SCREENING);
}

/* Whatever is neither TLS nor HTTP could not be judged. */
static bool screen_inspected(struct connection *connection, struct reader bytes,
                             enum parse_result tls)
{
    const enum parse_result http =
        tunnel_is_strict(connection, PORT_HTTPS) ? PARSE_INVALID : http_detect(bytes);
    if (http == PARSE_DONE)
        return start_judging_both(connection, STAGE_HTTP);
    if (http == PARSE_INCOMPLETE || tls == PARSE_INCOMPLETE)
        return wait_for_more(connection);
    return refusal_begin(connection, REASON_NOT_INSPECTABLE);
}

static bool screen_tls(struct connection *connection, bool must_inspect)
{
    struct passage *passage = &connection->passage;
    struct tls_hello hello;
    const enum parse_result result = judge_hello(connection, &hello);
    if (result != PARSE_DONE)
        return result == PARSE_INVALID;
    if (must_inspect || secrets_cover(passage->gate->secrets, &passage->destination)) {
        connection->protocols = hello.protocols;
        return start_judging_both(connection, STAGE_UNWRAP_BEGIN);
    }
    passage->unread = true;
    allow(connection, hello.length);
    return start_judging_both(connection, STAGE_TLS_START);
}

/* Tells whether these first bytes could be refused on this port if no rule said `raw`. */
static bool needs_raw(uint16_t port, struct reader bytes, enum parse_result tls)
{
    if (port == PORT_HTTP)
        return http_detect(bytes) != PARSE_DONE;
    return port == PORT_HTTPS && tls != PARSE_DONE && detect_ssh(bytes) != PARSE_DONE;
}

bool tunnel_screen(struct connection *connection)
{
    struct passage *passage = &connection->passage;
    const struct reader bytes = buffer_bytes(&connection->up.held);
    if (bytes.length == 0)
        return false;
    if (tunnel_is_strict(connection, PORT_HTTP))
        return start_judging_both(connection, STAGE_HTTP);
    const enum parse_result tls = tls_detect(bytes);
    passage->needs_raw = passage->raw && needs_raw(passage->destination.port, bytes, tls);
    const bool must_inspect = passage_must_inspect(&connection->passage);
    if (tls == PARSE_DONE)
        return screen_tls(connection, must_inspect);
    if (must_inspect)
        return screen_inspected(connection, bytes, tls);
    return tunnel_is_strict(connection, PORT_HTTPS) ? screen_https_port(connection, bytes, tls)
                                                    : screen_other_port(connection, bytes, tls);
}

static bool watch_server(struct connection *connection)
{
    if (connection->retry_asked)
        return false;
    const enum parse_result retry = tls_detect_retry(buffer_bytes(&connection->down.held));
    if (retry == PARSE_INCOMPLETE && !connection->server.ended)
        return false;
    if (retry != PARSE_DONE)
        return tunnel_relay(connection);
    connection->retry_asked = true;
    flow_allow(&connection->down, FLOW_ALL);
    return true;
}

bool tunnel_watch_retry(struct connection *connection)
{
    if (watch_server(connection))
        return true;
    if (connection->up.held.length == 0)
        return false;
    enum tls_record_kind kind;
    size_t length;
    const enum parse_result record =
        tls_parse_record(buffer_bytes(&connection->up.held), &kind, &length);
    if (record == PARSE_INCOMPLETE)
        return wait_for_more(connection);
    if (record == PARSE_INVALID)
        return tunnel_relay(connection); /* any TLS server gives up here */
    if (kind == TLS_OTHER_RECORD) {
        allow(connection, length);
        return connection_enter(connection, STAGE_TLS_START);
    }
    struct tls_hello hello;
    const enum parse_result result = judge_hello(connection, &hello);
    return result == PARSE_DONE ? tunnel_relay(connection) : result == PARSE_INVALID;
}
