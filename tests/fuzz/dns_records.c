/* Replies of a DNS server. The rebuilt records fit in a reply, and read back as the same records.
 */
#include "proxy/wire/dns.h"
#include "tests/fuzz/fuzz.h"

static void check_type(struct reader input, uint16_t type)
{
    static const struct dns_query QUERY = {.question = "\1a\0\0\0\0\1", .question_length = 7};
    struct dns_records records;
    uint32_t ttl = UINT32_MAX;
    if (!dns_records_parse(input, type, &records, &ttl)) {
        REQUIRE(records.count == 0 && records.wire.length == 0);
        return;
    }
    char reply[DNS_MAX_REPLY];
    const size_t length = dns_write_reply(&QUERY, &(struct dns_answer){.records = &records}, reply);
    REQUIRE(length <= sizeof reply);
    struct dns_records again;
    REQUIRE(dns_records_parse((struct reader){reply, length}, type, &again, &ttl));
    REQUIRE(again.count == records.count);
    REQUIRE(reader_equals(buffer_bytes(&again.wire), buffer_bytes(&records.wire)));
    dns_records_free(&again);
    dns_records_free(&records);
}

FUZZ(input)
{
    check_type(input, DNS_TYPE_MX);
    check_type(input, DNS_TYPE_TXT);
    check_type(input, DNS_TYPE_SRV);
}
