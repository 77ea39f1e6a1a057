#include "tests/unit/support.h"

static bool accepts(struct reader text)
{
    struct host host;
    return host_parse(text, &host, NULL);
}

TEST(host, has_one_spelling)
{
    static const struct {
        const char *given, *text;
        bool is_address;
    } CASES[] = {
        {"Example.ORG.", "example.org", false},      {"_srv.a-b.test", "_srv.a-b.test", false},
        {"192.0.2.1.test", "192.0.2.1.test", false}, {"192.0.2.1", "192.0.2.1", true},
        {"[2001:DB8:0::1]", "2001:db8::1", true},    {"[::ffff:192.0.2.1]", "192.0.2.1", true},
    };
    for (EACH(row, CASES)) {
        const struct host host = host_of(row->given);
        expect_text(host.text, row->text, row->given);
        cr_expect(host.is_address == row->is_address, "%s", row->given);
    }
}

TEST(host, numeric_shorthand_is_neither_name_nor_address)
{
    static const char *const CASES[] = {"0x7f.1",     "127.1",      "2130706433", "0x7f000001",
                                        "0X7F000001", "0177.0.0.1", "127.0.0.01", "127.0.0.0x1",
                                        "127.0.0.1.", "1.2.3.4.5",  "0",          "0x",
                                        "a.1"};
    for (EACH(text, CASES)) {
        AUTO_FREE char *name = memory_format("%sz", *text);
        cr_expect(!accepts(reader_of(*text)), "%s", *text);
        cr_expect(accepts(reader_of(name)), "%s", name);
    }
}

TEST(host, refuses_malformed_names)
{
    static const char *const BAD[] = {
        "",           ".",           ".a.test",      "a..test", "a.test..", "-a.test",
        "[a.test]",   "[192.0.2.1]", "[2001:db8::1", "[]",      "[",        "[2001:db8::1%lo]",
        "bücher.test"};
    for (EACH(text, BAD))
        cr_expect(!accepts(reader_of(*text)), "%s", *text);
    cr_expect(accepts(BYTES("a.test")));
}

TEST(host, only_letters_digits_and_three_marks_make_a_name)
{
    static const char FIT[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    for (int byte = 0; byte < 256; byte++) {
        char name[] = "a?b.test";
        name[1] = (char)byte;
        cr_expect(accepts(BYTES(name)) == (byte && strchr(FIT, byte)), "byte %#x", byte);
    }
}

TEST(host, lengths_follow_rfc_1035)
{
    static const struct {
        size_t label, total;
        bool valid;
    } CASES[] = {
        {63, 63, true}, {64, 64, false}, {64, 70, false}, {63, 253, true}, {63, 254, false}};
    for (EACH(row, CASES)) {
        AUTO_BUFFER struct buffer name = {0};
        for (size_t i = 0; i < row->total; i++)
            buffer_add(&name, i % (row->label + 1) == row->label ? "." : "a", 1);
        cr_expect(accepts(buffer_bytes(&name)) == row->valid, "%zu in all", row->total);
        buffer_add(&name, ".", 1);
        cr_expect(accepts(buffer_bytes(&name)) == row->valid, "%zu and a dot", row->total);
    }
}

TEST(host, typed_names_become_punycode)
{
    static const char *const CASES[][2] = {
        {"Bücher.test", "xn--bcher-kva.test"},
        {"bu\u0308cher.test", "xn--bcher-kva.test"},
        {"faß.test", "xn--fa-hia.test"},
        {"example\u3002org", "example.org"},
    };
    struct host host;
    for (EACH(row, CASES)) {
        cr_assert(host_parse_typed(reader_of((*row)[0]), &host, NULL), "%s", (*row)[0]);
        expect_text(host.text, (*row)[1], (*row)[0]);
    }
    cr_expect(!host_parse_typed(BYTES("b\374cher.test"), &host, NULL), "Latin-1");
    cr_expect(!host_parse_typed(BYTES("bücher.test\0.org"), &host, NULL), "NUL");
}

TEST(host, destinations_need_one_valid_port)
{
    static const struct {
        const char *given;
        uint16_t fallback;
        const char *result;
    } CASES[] = {
        {"A.test:1", 0, "a.test:1"},
        {"a.test:65535", 80, "a.test:65535"},
        {"a.test", 80, "a.test:80"},
        {"[2001:db8::1]:22", 0, "[2001:db8::1]:22"},
        {"[2001:db8::1]", 80, "[2001:db8::1]:80"},
        {"a.test", 0, "refused"},
        {"a.test:0", 80, "refused"},
        {"a.test:65616", 80, "refused"},
        {"a.test:+80", 80, "refused"},
        {"a.test:80:80", 80, "refused"},
        {":80", 80, "refused"},
        {"b.test@a.test:80", 80, "refused"},
        {"[2001:db8::1]x:22", 0, "refused"},
        {"2001:db8::1:22", 0, "refused"},
    };
    for (EACH(row, CASES)) {
        struct destination destination;
        char text[DESTINATION_TEXT_SIZE] = "refused";
        if (host_parse_destination(reader_of(row->given), row->fallback, &destination))
            host_format_destination(&destination, text);
        expect_text(text, row->result, row->given);
    }
}
