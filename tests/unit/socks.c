#include "proxy/wire/socks.h"
#include "tests/unit/support.h"

static enum parse_result parse_greeting(struct reader bytes, void *out)
{
    return socks_parse_greeting(bytes, out);
}

static enum parse_result parse_request(struct reader bytes, void *out)
{
    return socks_parse_request(bytes, out);
}

TEST(socks, reads_a_greeting_however_it_is_split)
{
    const struct {
        struct reader bytes;
        bool no_password;
    } cases[] = {{BYTES("\5\1\0"), true},
                 {BYTES("\5\3\2\1\0"), true},
                 {BYTES("\5\1\2"), false},
                 {BYTES("\5\0"), false}};
    for (EACH(row, cases)) {
        struct socks_greeting got;
        expect_done_at_end(parse_greeting, row->bytes, &got);
        /* The literal's own NUL stands for an early next byte, which is not a method. */
        const struct reader more = {.data = row->bytes.data, .length = row->bytes.length + 1};
        cr_expect(socks_parse_greeting(more, &got) == PARSE_DONE &&
                      got.length == row->bytes.length && got.offers_no_auth == row->no_password,
                  "%s", shown(row->bytes));
    }
}

TEST(socks, reads_a_request_however_it_is_split)
{
    const struct {
        struct reader bytes, name;
        const char *address;
        uint16_t port;
        bool connect;
    } cases[] = {
        {BYTES("\5\1\0\1\xc0\0\2\1\1\xbb"), BYTES(""), "192.0.2.1", 443, true},
        {BYTES("\5\1\0\4\x20\1\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0\1\0\x16"), BYTES(""), "2001:db8::1",
         22, true},
        {BYTES("\5\1\0\4\0\0\0\0\0\0\0\0\0\0\xff\xff\xc0\0\2\1\0\x50"), BYTES(""), "192.0.2.1", 80,
         true},
        {BYTES("\5\1\0\3\6a.test\xff\xff"), BYTES("a.test"), NULL, 65535, true},
        {BYTES("\5\1\0\3\10a.test\0b\0\x50"), BYTES("a.test\0b"), NULL, 80, true},
        {BYTES("\5\1\0\3\0\0\x50"), BYTES(""), NULL, 80, true},
        {BYTES("\5\2\0\3\1a\0\x50"), BYTES("a"), NULL, 80, false},
        {BYTES("\5\3\0\3\1a\0\x50"), BYTES("a"), NULL, 80, false},
    };
    for (EACH(row, cases)) {
        struct socks_request got;
        expect_done_at_end(parse_request, row->bytes, &got);
        const struct reader more = {.data = row->bytes.data, .length = row->bytes.length + 1};
        cr_expect(socks_parse_request(more, &got) == PARSE_DONE &&
                      got.length == row->bytes.length && got.port == row->port &&
                      got.is_connect == row->connect && got.by_name == !row->address,
                  "%s", shown(row->bytes));
        const struct address address = address_of(row->address ? row->address : "::");
        cr_expect(row->address ? address_equal(&got.address, &address)
                               : same_bytes(got.name, row->name),
                  "%s", shown(row->bytes));
    }
}

TEST(socks, refuses_other_versions_and_address_types)
{
    struct socks_greeting greeting;
    struct socks_request request;
    expect_settles(parse_greeting, BYTES("\4\1\0"), &greeting, PARSE_INVALID);
    expect_settles(parse_greeting, BYTES("G"), &greeting, PARSE_INVALID);
    expect_settles(parse_greeting, BYTES("\5\1\0"), &greeting, PARSE_DONE);
    expect_settles(parse_request, BYTES("\4\1\0\3\1a\0\x50"), &request, PARSE_INVALID);
    expect_settles(parse_request, BYTES("\5\1\0\2\1a\0\x50"), &request, PARSE_INVALID);
    expect_settles(parse_request, BYTES("\5\1\0\3\1a\0\x50"), &request, PARSE_DONE);
}

TEST(socks, writes_replies_as_in_rfc_1928)
{
    AUTO_BUFFER struct buffer out = {0};
    socks_write_method_selection(true, &out);
    socks_write_method_selection(false, &out);
    socks_write_reply(SOCKS_NOT_ALLOWED, &out);
    cr_expect(same_bytes(buffer_bytes(&out), BYTES("\5\0\5\xff\5\2\0\1\0\0\0\0\0\0")), "%s",
              shown(buffer_bytes(&out)));
}
