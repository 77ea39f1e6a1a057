/* DNS queries. A reply fits, echoes the question, and is never taken for a query. */
#include "proxy/wire/dns.h"
#include "allowlist/host.h"
#include "tests/fuzz/fuzz.h"

enum { HEADER_SIZE = 12 };

FUZZ(input)
{
    struct dns_query query;
    const enum parse_result result = dns_parse_query(input, &query);
    if (result == PARSE_INCOMPLETE)
        return;
    struct host host;
    if (result == PARSE_DONE &&
        host_parse((struct reader){query.name, query.name_length}, &host, NULL))
        REQUIRE(fuzz_is_harmless(reader_of(host.text)));
    char reply[DNS_MAX_REPLY];
    const size_t length =
        dns_write_reply(&query, &(struct dns_answer){.has_address = result == PARSE_DONE}, reply);
    REQUIRE(length <= sizeof reply && memcmp(reply, input.data, 2) == 0);
    REQUIRE(memcmp(reply + HEADER_SIZE, input.data + HEADER_SIZE, query.question_length) == 0);
    REQUIRE(dns_parse_query((struct reader){reply, length}, &query) == PARSE_INCOMPLETE);
}
