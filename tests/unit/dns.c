#include "proxy/wire/dns.h"
#include "tests/unit/support.h"

#define HEADER "\x12\x34\1\0\0\1\0\0\0\0\0\0"
#define QUESTION "\1A\4test\0\0\1\0\1"

static struct reader name_of(const struct dns_query *query)
{
    return (struct reader){.data = query->name, .length = query->name_length};
}

TEST(dns, reads_the_question)
{
    const struct {
        struct reader packet, name;
        uint16_t type;
    } cases[] = {
        {BYTES(HEADER QUESTION), BYTES("A.test"), DNS_TYPE_A},
        {BYTES(HEADER "\1a\0\0\x1c\0\1"), BYTES("a"), DNS_TYPE_AAAA},
        {BYTES(HEADER "\0\0\2\0\1"), BYTES(""), 2},
        {BYTES(HEADER "\1a\0\0\1\0\3"), BYTES("a"), 0}, /* the Chaos class */
        {BYTES(HEADER "\6a.test\0\0\1\0\1"), BYTES("a\0test"), DNS_TYPE_A},
        {BYTES("\x12\x34\1\x20\0\1\0\0\0\0\0\1" QUESTION "\0\0\x29\4\xd0\0\0\0\0\0\0"),
         BYTES("A.test"), DNS_TYPE_A}, /* EDNS */
    };
    for (EACH(row, cases)) {
        struct dns_query got;
        cr_expect(dns_parse_query(row->packet, &got) == PARSE_DONE && got.id == 0x1234 &&
                      got.type == row->type && same_bytes(name_of(&got), row->name),
                  "%s", shown(row->packet));
    }
}

TEST(dns, a_cut_packet_gets_silence_or_an_error)
{
    const struct reader whole = BYTES(HEADER QUESTION);
    for (size_t length = 0; length <= whole.length; length++) {
        const enum parse_result want = length < 12             ? PARSE_INCOMPLETE
                                       : length < whole.length ? PARSE_INVALID
                                                               : PARSE_DONE;
        struct dns_query got;
        cr_expect(dns_parse_query((struct reader){.data = whole.data, .length = length}, &got) ==
                      want,
                  "%zu bytes", length);
    }
}

TEST(dns, accepts_only_a_query_with_one_plain_question)
{
    const struct {
        const char *label;
        struct reader packet;
        enum parse_result result;
    } cases[] = {
        {"a query", BYTES(HEADER QUESTION), PARSE_DONE},
        {"a reply", BYTES("\0\0\x81\0\0\1\0\0\0\0\0\0" QUESTION), PARSE_INCOMPLETE},
        {"an update", BYTES("\0\0\x28\0\0\1\0\0\0\0\0\0" QUESTION), PARSE_INVALID},
        {"no question", BYTES("\0\0\1\0\0\0\0\0\0\0\0\0" QUESTION), PARSE_INVALID},
        {"two questions", BYTES("\0\0\1\0\0\2\0\0\0\0\0\0" QUESTION QUESTION), PARSE_INVALID},
        {"a pointer loop", BYTES(HEADER "\xc0\x0c\0\1\0\1"), PARSE_INVALID},
    };
    for (EACH(row, cases))
        cr_expect(dns_parse_query(row->packet, &(struct dns_query){0}) == row->result, "%s",
                  row->label);
}

TEST(dns, lengths_follow_rfc_1035)
{
    static const struct {
        char labels[6];
        bool valid;
    } CASES[] = {{{63}, true},
                 {{64}, false},
                 {{63, 63, 63, 61}, true},
                 {{63, 63, 63, 62}, false},
                 {{63, 63, 63, 61, 1}, false}};
    for (EACH(row, CASES)) {
        AUTO_BUFFER struct buffer packet = {0};
        buffer_add(&packet, HEADER, 12);
        for (const char *length = row->labels; *length; length++)
            buffer_format(&packet, "%c%0*d", *length, *length, 0);
        buffer_add(&packet, "\0\0\x1c\0\1", 5);
        struct dns_query query;
        const enum parse_result result = dns_parse_query(buffer_bytes(&packet), &query);
        cr_expect(result == (row->valid ? PARSE_DONE : PARSE_INVALID), "%zu bytes", packet.length);
        const struct dns_answer answer = {.has_address = true,
                                          .address = address_of("2001:db8::1")};
        char reply[DNS_MAX_REPLY];
        if (row->valid)
            cr_expect(dns_write_reply(&query, &answer, reply) == packet.length + 12 + 16);
    }
}

TEST(dns, a_reply_echoes_the_question_as_it_was_spelled)
{
    const struct {
        struct reader query;
        struct dns_answer answer;
        struct reader reply;
    } cases[] = {
        {BYTES(HEADER QUESTION),
         {.has_address = true, .address = address_of("198.18.0.1")},
         BYTES("\x12\x34\x81\x80\0\1\0\1\0\0\0\0" QUESTION
               "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\xc6\x12\0\1")},
        {BYTES(HEADER QUESTION),
         {.code = DNS_NO_SUCH_NAME},
         BYTES("\x12\x34\x81\x83\0\1\0\0\0\0\0\0" QUESTION)},
        {BYTES("\0\7\0\0\0\1\0\0\0\0\0\0" QUESTION),
         {.code = DNS_SERVER_FAILURE},
         BYTES("\0\7\x80\x82\0\1\0\0\0\0\0\0" QUESTION)},
        {BYTES(HEADER "\1a"),
         {.code = DNS_FORMAT_ERROR},
         BYTES("\x12\x34\x81\x81\0\0\0\0\0\0\0\0")},
    };
    for (EACH(row, cases)) {
        struct dns_query query;
        char out[DNS_MAX_REPLY];
        dns_parse_query(row->query, &query);
        const struct reader reply = {.data = out,
                                     .length = dns_write_reply(&query, &row->answer, out)};
        cr_expect(same_bytes(reply, row->reply), "code %d: %s", row->answer.code, shown(reply));
    }
}
