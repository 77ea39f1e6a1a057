#include "proxy/wire/body.h"
#include "tests/unit/support.h"

/* Walks a chunked body as a relay would, and gives its length on the wire. */
static enum parse_result walk(struct reader bytes, void *length)
{
    struct reader rest = bytes;
    for (struct body body = body_chunked(); body.state != BODY_ENDED;) {
        uint64_t span;
        const enum body_state before = body.state;
        const enum parse_result result = body_next(&body, rest, &span);
        cr_assert(result != PARSE_INCOMPLETE || body.state == before, "waiting changed the state");
        if (result != PARSE_DONE)
            return result;
        if (!reader_take(&rest, span, NULL))
            return PARSE_INCOMPLETE;
    }
    *(size_t *)length = bytes.length - rest.length;
    return PARSE_DONE;
}

TEST(body, finds_the_end_of_chunks_however_they_are_split)
{
    static const char *const CASES[] = {"0\r\n\r\n",
                                        "5\r\nhello\r\n000\r\n\r\n",
                                        "A\r\n0123456789\r\n00b\r\n0123456789a\r\n0\r\n\r\n",
                                        "5\r\n0\r\n\r\n\r\n0\r\n\r\n",
                                        "1 ;a=\"b;c\"\r\nx\r\n0;last\r\n\r\n",
                                        "0\r\nChecksum: 1\r\nX: y\r\n\r\n"};
    for (EACH(text, CASES)) {
        size_t length = 0;
        expect_done_at_end(walk, reader_of(*text), &length);
        AUTO_FREE char *more = memory_format("%sGET / HTTP/1.1\r\n\r\n", *text);
        cr_expect(walk(reader_of(more), &length) == PARSE_DONE && length == strlen(*text), "%s",
                  *text);
    }
}

TEST(body, refuses_framing_that_could_smuggle_a_request)
{
    static const char *const BAD[] = {"1\n",
                                      "1\r\r\n",
                                      "1;a\nb\r\n",
                                      "1;a\rb\r\n",
                                      "1;a=\"b\r\n",
                                      "1;a=\"b\\\"\r\n",
                                      "\r\n",
                                      ";a\r\n",
                                      " 1\r\n",
                                      "+1\r\n",
                                      "-1\r\n",
                                      "0x1\r\n",
                                      "1 1\r\n",
                                      "1_0\r\n",
                                      "10000000000000001\r\n",
                                      "ffffffffffffffff\r\n",
                                      "1\r\nxy\r\n",
                                      "1\r\nx\n",
                                      "0\r\n\n",
                                      "0\r\nGET / HTTP/1.1\r\n",
                                      "0\r\n folded: x\r\n",
                                      "0\r\nHost: b.test\r\n",
                                      "0\r\ncontent-length: 5\r\n",
                                      "0\r\nTransfer-Encoding: chunked\r\n"};
    size_t length;
    for (EACH(text, BAD))
        expect_settles(walk, reader_of(*text), &length, PARSE_INVALID);
    expect_settles(walk, BYTES("1;a\0\r\n"), &length, PARSE_INVALID);
    expect_done_at_end(walk, BYTES("1;a\r\n\0\r\n0\r\nX: y\r\n\r\n"), &length);
}

TEST(body, a_line_has_a_size_limit)
{
    AUTO_FREE char *longest = memory_format("0;%0*d\r\n\r\n", BODY_MAX_LINE - 4, 0);
    AUTO_FREE char *too_long = memory_format("0;%0*d\r\n\r\n", BODY_MAX_LINE - 3, 0);
    size_t length;
    expect_done_at_end(walk, reader_of(longest), &length);
    expect_settles(walk, reader_of(too_long), &length, PARSE_INVALID);
}

TEST(body, content_is_spanned_without_being_seen)
{
    uint64_t span;
    struct body body = body_of_length(5000000000);
    cr_expect(body_next(&body, BYTES(""), &span) == PARSE_DONE && span == 5000000000);
    cr_expect(body.state == BODY_ENDED);
    body = body_chunked();
    cr_expect(body_next(&body, BYTES("100000000\r\n"), &span) == PARSE_DONE &&
              span == 0x100000000 + 11);
    body = body_until_close();
    cr_expect(body_next(&body, BYTES(""), &span) == PARSE_DONE && span == BODY_UNBOUNDED);
    cr_expect(body.state != BODY_ENDED);
}
