/* The PROXY protocol. What follows a header never changes what the header says. */
#include "proxy/wire/proxy_protocol.h"
#include "tests/fuzz/fuzz.h"

FUZZ(input)
{
    struct proxy_protocol_header first;
    struct proxy_protocol_header second;
    if (proxy_protocol_parse(input, &first) != PARSE_DONE)
        return;
    struct reader header;
    REQUIRE(reader_take(&input, first.length, &header));
    REQUIRE(proxy_protocol_parse(header, &second) == PARSE_DONE);
    REQUIRE(first.is_local == second.is_local && address_equal(&first.client, &second.client));
    header.length--;
    REQUIRE(proxy_protocol_parse(header, &second) == PARSE_INCOMPLETE);
}
