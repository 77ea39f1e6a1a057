#include "tests/unit/support.h"

TEST(address, has_one_spelling)
{
    static const char *const CASES[][2] = {
        {"203.0.113.7", "203.0.113.7"},
        {"2001:DB8:0:0:0:0:0:01", "2001:db8::1"},
        {"::ffff:203.0.113.7", "203.0.113.7"},
        {"::FFFF:cb00:7107", "203.0.113.7"},
    };
    for (EACH(row, CASES)) {
        const struct address given = address_of((*row)[0]), canonical = address_of((*row)[1]);
        char text[ADDRESS_TEXT_SIZE];
        address_format(&given, text);
        expect_text(text, (*row)[1], (*row)[0]);
        cr_expect(address_equal(&given, &canonical), "%s", (*row)[0]);
    }
}

TEST(address, refuses_shorthand_zones_and_brackets)
{
    static const char *const BAD[] = {
        "",           "192.0.2",    "192.0.2.256",   "192.0.2.01",     "0xc0.0.2.1",  "3221225985",
        "192.0.2.1.", " 192.0.2.1", "[2001:db8::1]", "2001:db8::1%lo", "2001::db8::1"};
    struct address address;
    for (EACH(text, BAD))
        cr_expect(!address_parse(reader_of(*text), &address), "%s", *text);
    cr_expect(!address_parse(BYTES("192.0.2.1\0x"), &address));
    cr_expect(address_parse(BYTES("192.0.2.1"), &address));
}

TEST(address, ranges_end_exactly_at_their_prefix)
{
    static const struct {
        const char *range, *inside, *outside;
    } CASES[] = {
        {"192.0.2.7", "192.0.2.7", "192.0.2.6"},
        {"192.0.2.128/25", "192.0.2.128", "192.0.2.127"},
        {"198.18.0.0/15", "198.19.255.255", "198.20.0.0"},
        {"0.0.0.0/0", "255.255.255.255", "::"},
        {"::/0", "2001:db8::1", "::ffff:192.0.2.1"},
        {"2001:db8::/33", "2001:db8:7fff::", "2001:db8:8000::"},
        {"::ffff:192.0.2.0/120", "192.0.2.255", "192.0.3.0"},
    };
    for (EACH(row, CASES)) {
        const struct address inside = address_of(row->inside), outside = address_of(row->outside);
        struct address_range range;
        cr_assert(address_range_parse(reader_of(row->range), &range, NULL), "%s", row->range);
        cr_expect(address_range_contains(&range, &inside), "%s", row->range);
        cr_expect(!address_range_contains(&range, &outside), "%s", row->range);
    }
}

TEST(address, a_bad_range_names_its_cause)
{
    static const struct {
        const char *bad, *cause, *good;
    } CASES[] = {
        {"192.0.2.0/33", "0 to 32", "192.0.2.0/32"},
        {"192.0.2.0/", "0 to 32", "192.0.2.0"},
        {"2001:db8::/129", "0 to 128", "2001:db8::/128"},
        {"::ffff:0.0.0.0/95", "96 to 128", "::ffff:0.0.0.0/96"},
        {"192.0.2.1/24", "192.0.2.0/24", "192.0.2.0/24"},
        {"192.0.2/24", "not an IP address", "192.0.2.0/24"},
    };
    for (EACH(row, CASES)) {
        struct address_range range;
        struct error error = {0};
        cr_expect(!address_range_parse(reader_of(row->bad), &range, &error), "%s", row->bad);
        cr_expect(strstr(error.text, row->cause), "%s: %s", row->bad, error.text);
        cr_expect(address_range_parse(reader_of(row->good), &range, NULL), "%s", row->good);
    }
}

TEST(address, survives_a_socket_address)
{
    static const char *const CASES[] = {"203.0.113.7", "2001:db8::1"};
    struct address back;
    for (EACH(text, CASES)) {
        const struct address address = address_of(*text);
        union socket_address socket;
        uint16_t port;
        address_to_socket(&address, 8443, &socket);
        cr_assert(address_from_socket(&socket.any, &back, &port), "%s", *text);
        cr_expect(address_equal(&back, &address) && port == 8443, "%s", *text);
    }
    cr_expect(!address_from_socket(&(struct sockaddr){.sa_family = AF_UNIX}, &back, NULL));
}
