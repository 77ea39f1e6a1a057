/* HTTP heads. A forwarded head parses as the same request, and more bytes never change a result. */
#include "proxy/wire/http.h"
#include "tests/fuzz/fuzz.h"

static void check_rewriting(const struct http_request *request)
{
    AUTO_BUFFER struct buffer head = {0};
    struct http_request again;
    http_write_request(request, &head);
    if (request->form == HTTP_CONNECT_FORM || head.length > HTTP_MAX_HEAD)
        return;
    REQUIRE(http_parse_request(buffer_bytes(&head), &again) == PARSE_DONE);
    REQUIRE(again.length == head.length && again.form == HTTP_ORIGIN_FORM);
    REQUIRE(reader_equals(again.method, request->method));
    REQUIRE(again.body.state == request->body.state && again.body.length == request->body.length);
    REQUIRE(!again.has_host ||
            reader_equals(again.host, request->has_host ? request->host : request->authority));
    for (size_t i = 1; i < head.length; i++)
        REQUIRE((head.memory[i] == '\n') == (head.memory[i - 1] == '\r'));
    REQUIRE(http_detect(buffer_bytes(&head)) == PARSE_DONE);
}

FUZZ(input)
{
    struct http_request request;
    const struct reader half = {input.data, input.length / 2};
    const enum parse_result early = http_parse_request(half, &request);
    const enum parse_result result = http_parse_request(input, &request);
    REQUIRE(early == PARSE_INCOMPLETE || early == result);
    if (result == PARSE_DONE) {
        REQUIRE(request.length <= input.length);
        check_rewriting(&request);
    }
    REQUIRE(http_detect(half) == PARSE_INCOMPLETE || http_detect(half) == http_detect(input));
    struct http_response response;
    if (http_parse_response(input, false, &response) == PARSE_DONE)
        REQUIRE(response.length <= input.length && response.status >= 100);
}
