#include "allowlist/address_class.h"
#include "tests/unit/support.h"

/* The first and last address of each range, and their public neighbours. */
static const struct {
    enum address_class class;
    const char *addresses;
} CLASSES[] = {
    {ADDRESS_CLASS_PUBLIC,
     "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 1.0.0.0 9.255.255.255 11.0.0.0 "
     "100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 "
     "169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 "
     "223.255.255.255"},
    {ADDRESS_CLASS_LOOPBACK, "127.0.0.0 127.255.255.255 0.0.0.0 0.255.255.255 ::1 ::"},
    {ADDRESS_CLASS_PRIVATE, "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 "
                            "192.168.255.255 100.64.0.0 100.127.255.255 fc00:: fdff:ffff::1"},
    {ADDRESS_CLASS_LINK_LOCAL, "169.254.0.0 169.254.255.255 fe80:: febf:ffff::1"},
    {ADDRESS_CLASS_METADATA,
     "169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254"},
    {ADDRESS_CLASS_MULTICAST, "224.0.0.0 239.255.255.255 ff00:: ff02::1"},
    {ADDRESS_CLASS_RESERVED,
     "240.0.0.0 255.255.255.255 2001::1 64:ff9b:1::a00:1 ::ffff:0:a00:1 100::1"},
};

static void expect_class(const char *text, const struct own_addresses *own,
                         enum address_class class)
{
    const struct address address = address_of(text);
    const enum address_class actual = address_class_of(&address, own);
    cr_expect(actual == class, "%s is %s, not %s", text, address_class_describe(actual),
              address_class_describe(class));
}

TEST(address_class, classifies_the_edges_of_each_range)
{
    for (EACH(row, CLASSES)) {
        AUTO_FREE char *list = memory_string(row->addresses);
        for (char *rest = list; rest;)
            expect_class(strsep(&rest, " "), NULL, row->class);
    }
}

TEST(address_class, classifies_ipv4_inside_ipv6_as_ipv4)
{
    static const char *const WRAPS[][2] = {{"::ffff:", ""}, {"64:ff9b::", ""}, {"2002:", "::1"}};
    for (EACH(row, CLASSES)) {
        AUTO_FREE char *list = memory_string(row->addresses);
        for (char *rest = list; rest;) {
            const struct address inner = address_of(strsep(&rest, " "));
            if (inner.family != ADDRESS_V4)
                continue;
            for (EACH(wrap, WRAPS)) {
                const uint8_t *b = inner.bytes;
                AUTO_FREE char *text = memory_format("%s%02x%02x:%02x%02x%s", (*wrap)[0], b[0],
                                                     b[1], b[2], b[3], (*wrap)[1]);
                expect_class(text, NULL, row->class);
            }
        }
    }
}

TEST(address_class, knows_the_addresses_of_this_machine)
{
    struct address items[] = {address_of("203.0.113.7"), address_of("10.0.0.7"),
                              address_of("2001:db8::7"), address_of("127.0.0.1")};
    const struct own_addresses own = {.items = items, .count = COUNT_OF(items)};
    static const struct {
        const char *text;
        enum address_class class;
    } CASES[] = {
        {"203.0.113.7", ADDRESS_CLASS_OWN},
        {"203.0.113.8", ADDRESS_CLASS_PUBLIC},
        {"10.0.0.7", ADDRESS_CLASS_OWN},
        {"10.0.0.8", ADDRESS_CLASS_PRIVATE},
        {"2001:db8::7", ADDRESS_CLASS_OWN},
        {"2001:db8::8", ADDRESS_CLASS_PUBLIC},
        {"64:ff9b::203.0.113.7", ADDRESS_CLASS_OWN},
        {"127.0.0.1", ADDRESS_CLASS_LOOPBACK},
    };
    for (EACH(row, CASES))
        expect_class(row->text, &own, row->class);
}
