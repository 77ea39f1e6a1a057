/* SOCKS5. A request that we pass to an upstream proxy names the same destination. */
#include "proxy/wire/socks.h"
#include "tests/fuzz/fuzz.h"

static bool destination_of(const struct socks_request *request, struct destination *out)
{
    *out = (struct destination){host_from_address(&request->address), request->port};
    return !request->by_name || host_parse(request->name, &out->host, NULL);
}

FUZZ(input)
{
    struct socks_greeting greeting;
    if (socks_parse_greeting(input, &greeting) == PARSE_DONE)
        REQUIRE(reader_take(&input, greeting.length, NULL));
    enum socks_reply reply;
    size_t length;
    REQUIRE(socks_parse_reply(input, &reply, &length) != PARSE_DONE || length <= input.length);

    struct socks_request request;
    struct destination first;
    struct destination second;
    if (socks_parse_request(input, &request) != PARSE_DONE || !destination_of(&request, &first))
        return;
    AUTO_BUFFER struct buffer written = {0};
    socks_write_request(&first, &written);
    REQUIRE(socks_parse_request(buffer_bytes(&written), &request) == PARSE_DONE);
    REQUIRE(request.length == written.length && destination_of(&request, &second));
    REQUIRE(host_equal(&first.host, &second.host) && first.port == second.port);
}
