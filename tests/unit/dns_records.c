#include "proxy/wire/dns_records.h"
#include "proxy/dns/real_ip.h"
#include "proxy/dns/service.h"
#include "tests/unit/support.h"

/* The question's name is at offset 12, and the first record's data at offset 36. */
#define REPLY(count) "\0\1\x81\x80\0\1\0" count "\0\0\0\0\1a\4test\0\0\x21\0\1"
#define RECORD(type, length) "\xc0\x0c\0" type "\0\1\0\0\0\x3c\0" length
#define MX(length) RECORD("\x0f", length) "\0\1"

TEST(dns_records, are_rebuilt_without_compression_or_other_types)
{
    const struct {
        struct reader reply;
        uint16_t type;
        struct reader records;
    } cases[] = {
        {BYTES(REPLY("\1") MX("\6") "\1m\xc0\x0c"), DNS_TYPE_MX,
         BYTES(MX("\x0c") "\1m\1a\4test\0")},
        {BYTES(REPLY("\1") MX("\3") "\0"), DNS_TYPE_MX, BYTES(MX("\3") "\0")},
        {BYTES(REPLY("\2") RECORD("\1", "\4") "\1\2\3\4" RECORD("\x10", "\3") "\1x\0"),
         DNS_TYPE_TXT, BYTES(RECORD("\x10", "\3") "\1x\0")},
        {BYTES(REPLY("\1") RECORD("\x21", "\x08") "\0\1\0\2\0\3\xc0\x0e"), DNS_TYPE_SRV,
         BYTES(RECORD("\x21", "\x0c") "\0\1\0\2\0\3\4test\0")},
    };
    for (EACH(row, cases)) {
        struct dns_records got;
        uint32_t ttl = 300;
        cr_assert(dns_records_parse(row->reply, row->type, &got, &ttl), "%s", shown(row->reply));
        cr_expect(got.count == 1 && ttl == 60 && same_bytes(buffer_bytes(&got.wire), row->records),
                  "%s", shown(row->reply));
        dns_records_free(&got);
    }
}

TEST(dns_records, a_malformed_reply_gives_nothing)
{
    const struct {
        const char *label;
        struct reader reply;
        uint16_t type;
    } cases[] = {
        {"a pointer loop", BYTES(REPLY("\1") MX("\4") "\xc0\x26"), DNS_TYPE_MX},
        {"a pointer past the end", BYTES(REPLY("\1") MX("\4") "\xc0\xff"), DNS_TYPE_MX},
        {"no host name", BYTES(REPLY("\1") MX("\5") "\1\n\0"), DNS_TYPE_MX},
        {"bytes after the name", BYTES(REPLY("\1") MX("\4") "\0x"), DNS_TYPE_MX},
        {"a missing record", BYTES(REPLY("\2") MX("\3") "\0"), DNS_TYPE_MX},
        {"a cut string", BYTES(REPLY("\1") RECORD("\x10", "\2") "\2x"), DNS_TYPE_TXT},
    };
    for (EACH(row, cases)) {
        struct dns_records got;
        cr_expect(!dns_records_parse(row->reply, row->type, &got, &(uint32_t){0}) && got.count == 0,
                  "%s", row->label);
    }
}

static struct host named(const char *text)
{
    struct host host;
    cr_assert(host_parse(reader_of(text), &host, NULL), "%s", text);
    return host;
}

TEST(service, a_prefix_has_one_short_name_and_a_protocol)
{
    char prefix[SERVICE_PREFIX_SIZE];
    struct host host;
    struct host name = named("_fifteen-letters._UDP.a.test");
    cr_assert(service_split(&name, prefix, &host));
    cr_expect_str_eq(prefix, "_fifteen-letters._udp");
    cr_expect_str_eq(host.text, "a.test");
    static const char *const OTHERS[] = {"_sixteen--letters._tcp.a.test",
                                         "x._tcp.a.test",
                                         "_._tcp.a.test",
                                         "_x._xyz.a.test",
                                         "_x._tcp",
                                         "_x_y._tcp.a.test",
                                         "y._x._tcp.a.test"};
    for (EACH(text, OTHERS)) {
        name = named(*text);
        cr_expect(!service_split(&name, prefix, &host), "%s", *text);
    }
}

TEST(real_ip, an_address_keeps_its_latest_names)
{
    struct real_ips real_ips = {0};
    const struct host address = named("203.0.113.1");
    for (int i = 0; i <= REAL_IP_MAX_NAMES + 1; i++) {
        AUTO_FREE char *text = memory_format("n%d.test", i <= REAL_IP_MAX_NAMES ? i : 5);
        const struct host name = named(text);
        cr_assert(real_ip_add(&real_ips, &address.address, &name));
    }
    const struct real_ip *found = real_ip_find(&real_ips, &address);
    cr_assert(found && found->count == REAL_IP_MAX_NAMES);
    cr_expect_str_eq(found->names[0], "n5.test");
    cr_expect_str_eq(found->names[REAL_IP_MAX_NAMES - 1], "n1.test");
    const struct host other = named("203.0.113.2");
    cr_expect(!real_ip_find(&real_ips, &other));
    real_ip_free_all(&real_ips);
}
