#include "proxy/conn/sniff.h"

#include "common/memory.h"
#include "proxy/conn/reject.h"
#include "proxy/gate/request.h"
#include "proxy/inspect/foreign_key.h"
#include "proxy/wire/http.h"

_Static_assert((int)RELAY_MAX_HELD > (int)TLS_MAX_HELLO_RECORDS &&
                   (int)RELAY_MAX_HELD > HTTP_MAX_HEAD,
               "whatever is checked must fit in what is held");

bool sniff_is_strict(const struct connection *connection, uint16_t port)
{
    return connection->egress.destination.port == port && !connection->egress.raw;
}

/* Allows the next `count` bytes, some of which may have been sent early. */
static void allow(struct connection *connection, uint64_t count)
{
    buffer_drop(&connection->up.held, connection->sent_early);
    relay_allow(&connection->up, count == RELAY_ALL ? count : count - connection->sent_early);
    connection->sent_early = 0;
}

bool sniff_relay(struct connection *connection)
{
    connection->egress.uninspected = !egress_must_inspect(&connection->egress);
    allow(connection, RELAY_ALL);
    relay_allow(&connection->down, RELAY_ALL);
    return connection_enter(connection, STAGE_RELAY);
}

static bool wait_for_more(struct connection *connection)
{
    if (!connection_client_gave_up(connection))
        return false;
    return reject_begin(connection, REASON_PROTOCOL);
}

/* Returns PARSE_DONE if the ClientHello may pass, and PARSE_INVALID after refusing it. */
static enum parse_result check_hello(struct connection *connection, struct tls_hello *hello)
{
    struct egress *egress = &connection->egress;
    const enum parse_result result = tls_parse_hello(buffer_bytes(&connection->up.held), hello);
    if (result == PARSE_INCOMPLETE) {
        if (!connection_client_gave_up(connection))
            return result;
    }

    const struct reader name = {hello->name, hello->name_length};
    if (result != PARSE_DONE) {
        egress_refuse(egress, REASON_PROTOCOL);
    } else if (hello->has_name) {
        free(egress->sni);
        egress->sni = memory_checked(strndup(name.data, name.length));
        egress_check_name(egress, name, REASON_SNI_MISMATCH);
    } else if (egress->destination.port == PORT_HTTPS && !egress->destination.host.is_address) {
        egress->needs_raw = true;
        if (!egress->raw)
            egress_refuse(egress, REASON_SNI_MISMATCH);
    }
    if (egress->state == EGRESS_REFUSED) {
        connection_enter(connection, STAGE_REJECTING);
        return PARSE_INVALID;
    }

    return PARSE_DONE;
}

/* Enters a stage in which the server's bytes, too, are held until they are checked. */
static bool hold_both_directions(struct connection *connection, enum stage stage)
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

static bool sniff_https_port(struct connection *connection, struct reader bytes,
                             enum parse_result tls)
{
    const enum parse_result ssh = detect_ssh(bytes);
    if (ssh == PARSE_DONE)
        return sniff_relay(connection);
    if (ssh == PARSE_INCOMPLETE || tls == PARSE_INCOMPLETE)
        return wait_for_more(connection);
    return reject_begin(connection, REASON_PROTOCOL);
}

/* HTTP/2 without TLS is not inspected, so it could carry any credential. */
static bool could_hide_foreign_key(const struct egress *egress, struct reader bytes)
{
    return request_refuses_foreign_keys(egress) && reader_starts_with(bytes, "PRI * HTTP/2");
}

/*
 * A client that sent "PING" may be waiting for the answer, so bytes of an unclear protocol are sent
 * early after a short wait. They also stay held, so that any bytes that would complete a
 * ClientHello or a request are still checked.
 */
static bool sniff_other_port(struct connection *connection, struct reader bytes,
                             enum parse_result tls)
{
    const enum parse_result http = http_detect(bytes);
    if (http == PARSE_DONE)
        return hold_both_directions(connection, STAGE_HTTP);
    if (could_hide_foreign_key(&connection->egress, bytes))
        return reject_begin(connection, REASON_NOT_INSPECTABLE);
    if ((http == PARSE_INVALID && tls == PARSE_INVALID) || connection->client.ended)
        return sniff_relay(connection);
    if (connection->sent_early == bytes.length)
        return false;
    if (connection->sent_early == 0) {
        if (!connection_waited(connection, SNIFF_UNCLEAR_MS))
            return false;
    }
    reader_take(&bytes, connection->sent_early, NULL);
    buffer_add(&connection->up.out, bytes.data, bytes.length);
    connection->sent_early += bytes.length;
    return connection_enter(connection, STAGE_SNIFFING);
}

/* An inspected host accepts only TLS and HTTP, since no other protocol can be checked. */
static bool sniff_inspected(struct connection *connection, struct reader bytes,
                            enum parse_result tls)
{
    const enum parse_result http =
        sniff_is_strict(connection, PORT_HTTPS) ? PARSE_INVALID : http_detect(bytes);
    if (http == PARSE_DONE)
        return hold_both_directions(connection, STAGE_HTTP);
    if (http == PARSE_INCOMPLETE || tls == PARSE_INCOMPLETE)
        return wait_for_more(connection);
    return reject_begin(connection, REASON_NOT_INSPECTABLE);
}

static bool sniff_tls(struct connection *connection, bool must_inspect)
{
    struct egress *egress = &connection->egress;
    struct tls_hello hello;
    const enum parse_result result = check_hello(connection, &hello);
    if (result != PARSE_DONE)
        return result == PARSE_INVALID;
    if (must_inspect || secrets_cover(egress->gate->secrets, &egress->destination) ||
        foreign_key_applies(egress->gate->secrets, &egress->destination.host)) {
        connection->protocols = hello.protocols;
        return hold_both_directions(connection, STAGE_INTERCEPT_BEGIN);
    }
    egress->uninspected = true;
    allow(connection, hello.length);
    return hold_both_directions(connection, STAGE_TLS_START);
}

/* Tells whether these first bytes could be refused on this port if no rule said `raw`. */
static bool needs_raw(uint16_t port, struct reader bytes, enum parse_result tls)
{
    if (port == PORT_HTTP)
        return http_detect(bytes) != PARSE_DONE;
    return port == PORT_HTTPS && tls != PARSE_DONE && detect_ssh(bytes) != PARSE_DONE;
}

bool sniff_protocol(struct connection *connection)
{
    struct egress *egress = &connection->egress;
    const struct reader bytes = buffer_bytes(&connection->up.held);
    if (bytes.length == 0)
        return false;
    if (sniff_is_strict(connection, PORT_HTTP))
        return hold_both_directions(connection, STAGE_HTTP);
    const enum parse_result tls = tls_detect(bytes);
    egress->needs_raw = egress->raw && needs_raw(egress->destination.port, bytes, tls);
    const bool must_inspect = egress_must_inspect(&connection->egress);
    if (tls == PARSE_DONE)
        return sniff_tls(connection, must_inspect);
    if (must_inspect)
        return sniff_inspected(connection, bytes, tls);
    if (sniff_is_strict(connection, PORT_HTTPS))
        return sniff_https_port(connection, bytes, tls);
    return sniff_other_port(connection, bytes, tls);
}

static bool watch_server(struct connection *connection)
{
    if (connection->retry_asked)
        return false;
    const enum parse_result retry = tls_detect_retry(buffer_bytes(&connection->down.held));
    if (retry == PARSE_INCOMPLETE && !connection->server.ended)
        return false;
    if (retry != PARSE_DONE)
        return sniff_relay(connection);
    connection->retry_asked = true;
    relay_allow(&connection->down, RELAY_ALL);
    return true;
}

bool sniff_watch_retry(struct connection *connection)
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
        return sniff_relay(connection); /* any TLS server aborts on such a record */
    if (kind == TLS_OTHER_RECORD) {
        allow(connection, length);
        return connection_enter(connection, STAGE_TLS_START);
    }
    struct tls_hello hello;
    const enum parse_result result = check_hello(connection, &hello);
    if (result == PARSE_DONE)
        return sniff_relay(connection);
    return result == PARSE_INVALID;
}
