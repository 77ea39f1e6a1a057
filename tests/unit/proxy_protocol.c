#include "proxy/wire/proxy_protocol.h"
#include "tests/unit/support.h"

#define START "\r\n\r\n\0\r\nQUIT\n"
#define V4_PAYLOAD "\12\1\0\7\12\1\0\12\4\0\14\70"
#define ZEROS "\0\0\0\0\0\0\0\0\0\0"
#define V6_REST ZEROS "\0\0\0\0\0\1\4\0\14\70"

static enum parse_result parse(struct reader bytes, void *out)
{
    return proxy_protocol_parse(bytes, out);
}

TEST(proxy_protocol, reads_the_client_however_the_header_is_split)
{
    const struct {
        struct reader bytes;
        const char *client;
    } cases[] = {
        {BYTES(START "\x21\x11\0\14" V4_PAYLOAD), "10.1.0.7"},
        {BYTES(START "\x21\x11\0\20" V4_PAYLOAD "\4\0\1x"), "10.1.0.7"},
        {BYTES(START "\x21\x21\0\44\x20\1\xd\xb8" ZEROS "\0\7" V6_REST), "2001:db8::7"},
        {BYTES(START "\x21\x21\0\44" ZEROS "\xff\xff\12\1\0\7" V6_REST), "10.1.0.7"},
        {BYTES(START "\x20\0\0\0"), "local"},
        {BYTES(START "\x20\x11\0\14" V4_PAYLOAD), "local"},
    };
    for (EACH(row, cases)) {
        struct proxy_protocol_header got;
        expect_done_at_end(parse, row->bytes, &got);
        char client[ADDRESS_TEXT_SIZE];
        address_format(&got.client, client);
        expect_text(got.is_local ? "local" : client, row->client, shown(row->bytes));
        cr_expect_eq(got.length, row->bytes.length);
    }
}

TEST(proxy_protocol, refuses_a_header_that_names_no_tcp_client)
{
    const struct reader cases[] = {
        BYTES("CONNECT a.test:443 HTTP/1.1\r\n\r\n"),
        BYTES("PROXY TCP4 10.1.0.7 10.1.0.10 1024 3128\r\n"),
        BYTES(START "\x11\x11\0\14" V4_PAYLOAD),
        BYTES(START "\x22\x11\0\14" V4_PAYLOAD),
        BYTES(START "\x21\x12\0\14" V4_PAYLOAD),
        BYTES(START "\x21\x21\0\14" V4_PAYLOAD),
        BYTES(START "\x21\x11\0\13" V4_PAYLOAD),
        BYTES(START "\x21\0\0\0"),
        BYTES(START "\x21\x11\x10\1"),
    };
    for (EACH(row, cases))
        expect_settles(parse, *row, &(struct proxy_protocol_header){0}, PARSE_INVALID);
}
