#include "proxy/wire/tls.h"
#include "tests/unit/support.h"

/* Extensions as they are on the wire: a type, a length and the content. */
#define NAMED "\0\0\0\x0b\0\x09\0\0\6a.test"
#define DUMMY_ECH "\xfe\x0d\0\x14\0\0\1\0\1\x2a\0\4keys\0\6b.test"

enum { MAX_RECORD = 16384, LARGE = 8192, SMALL = 256 };

static enum parse_result parse_hello(struct reader bytes, void *out)
{
    return tls_parse_hello(bytes, out);
}

static enum parse_result detect(struct reader bytes, void *unused)
{
    (void)unused;
    return tls_detect(bytes);
}

static enum parse_result detect_retry(struct reader bytes, void *unused)
{
    (void)unused;
    return tls_detect_retry(bytes);
}

static void add_number(struct buffer *out, size_t width, size_t number)
{
    while (width-- > 0)
        buffer_add(out, &(uint8_t){(uint8_t)(number >> 8 * width)}, 1);
}

/* A ClientHello whose body has `size` bytes. The padding comes first and `extensions` last. */
static struct buffer hello_of(struct reader extensions, size_t size)
{
    static const char START[] = "\3\3thirty-two bytes, not at random.\0\0\4\x13\1\xc0\x2f\1\0";
    const size_t all_extensions = size - BYTES(START).length - 2;
    const size_t padding = all_extensions - 4 - extensions.length;
    struct buffer out = {0};
    add_number(&out, 1, 1);
    add_number(&out, 3, size);
    buffer_add(&out, START, BYTES(START).length);
    add_number(&out, 2, all_extensions);
    add_number(&out, 2, 21); /* RFC 7685 */
    add_number(&out, 2, padding);
    add_repeated(&out, '\0', padding);
    buffer_add(&out, extensions.data, extensions.length);
    return out;
}

/* Cuts a message into one record of `first` bytes and then records of `later`. */
static struct buffer records_of(const struct buffer *message, size_t first, size_t later)
{
    struct buffer out = {0};
    struct reader rest = buffer_bytes(message);
    for (size_t size = first; rest.length > 0; size = later) {
        size = size < rest.length ? size : rest.length;
        add_number(&out, 3, 0x160301);
        add_number(&out, 2, size);
        buffer_add(&out, rest.data, size);
        reader_take(&rest, size, NULL);
    }
    return out;
}

static bool names(const struct tls_hello *hello, struct reader name)
{
    return hello->has_name &&
           same_bytes((struct reader){.data = hello->name, .length = hello->name_length}, name);
}

static void expect_name_in_records(const struct buffer *hello, size_t first, size_t later)
{
    AUTO_BUFFER struct buffer wire = records_of(hello, first, later);
    const size_t length = wire.length;
    buffer_add(&wire, "\x14\3\3\0\1\1", 6); /* early data may follow at once */
    struct tls_hello got;
    cr_assert(parse_hello(buffer_bytes(&wire), &got) == PARSE_DONE && got.length == length &&
                  names(&got, BYTES("a.test")),
              "records of %zu, then %zu", first, later);
}

TEST(tls, a_large_hello_has_one_name_however_it_is_cut_into_records)
{
    AUTO_BUFFER struct buffer hello = hello_of(BYTES(NAMED), LARGE);
    for (size_t size = 1; size <= hello.length; size += size < 64 ? 1 : 97)
        expect_name_in_records(&hello, size, size);
    for (size_t first = 1; first <= hello.length; first++)
        expect_name_in_records(&hello, first, MAX_RECORD);
}

TEST(tls, a_hello_is_incomplete_until_its_last_byte)
{
    static const struct {
        size_t hello, record;
    } CASES[] = {{LARGE, MAX_RECORD}, {LARGE, 1000}, {SMALL, 3}, {SMALL, 1}};
    for (EACH(row, CASES)) {
        AUTO_BUFFER struct buffer hello = hello_of(BYTES(NAMED), row->hello);
        AUTO_BUFFER struct buffer wire = records_of(&hello, row->record, row->record);
        struct tls_hello got;
        expect_done_at_end(parse_hello, buffer_bytes(&wire), &got);
        cr_expect(names(&got, BYTES("a.test")), "records of %zu", row->record);
    }
}

TEST(tls, a_hello_has_at_most_one_name)
{
    const struct {
        const char *label;
        struct reader extensions;
        enum parse_result result;
        struct reader name;
    } cases[] = {
        {"one name", BYTES(NAMED), PARSE_DONE, BYTES("a.test")},
        {"no name", BYTES(""), PARSE_DONE, BYTES("")},
        {"dummy ECH", BYTES(DUMMY_ECH NAMED), PARSE_DONE, BYTES("a.test")},
        {"a NUL is kept", BYTES("\0\0\0\x0d\0\x0b\0\0\10a.test\0b"), PARSE_DONE,
         BYTES("a.test\0b")},
        {"two names", BYTES("\0\0\0\x14\0\x12\0\0\6a.test\0\0\6b.test"), PARSE_INVALID, BYTES("")},
        {"two extensions", BYTES(NAMED "\0\0\0\x0b\0\x09\0\0\6b.test"), PARSE_INVALID, BYTES("")},
        {"a name after the list", BYTES("\0\0\0\x14\0\x09\0\0\6a.test\0\0\6b.test"), PARSE_INVALID,
         BYTES("")},
        {"another name type", BYTES("\0\0\0\x0b\0\x09\1\0\6a.test"), PARSE_INVALID, BYTES("")},
        {"a name past its list", BYTES("\0\0\0\x0b\0\x09\0\0\7a.test"), PARSE_INVALID, BYTES("")},
        {"an extension past the end", BYTES("\0\0\0\x0c\0\x09\0\0\6a.test"), PARSE_INVALID,
         BYTES("")},
        {"an empty extension", BYTES("\0\0\0\0"), PARSE_INVALID, BYTES("")},
    };
    for (EACH(row, cases)) {
        AUTO_BUFFER struct buffer hello = hello_of(row->extensions, SMALL);
        AUTO_BUFFER struct buffer wire = records_of(&hello, MAX_RECORD, MAX_RECORD);
        struct tls_hello got;
        cr_expect(parse_hello(buffer_bytes(&wire), &got) == row->result, "%s", row->label);
        if (row->result == PARSE_DONE)
            cr_expect(row->name.length ? names(&got, row->name) : !got.has_name, "%s", row->label);
    }
}

TEST(tls, cutting_a_long_name_does_not_make_it_valid)
{
    for (size_t length = HOST_MAX_LENGTH + 1; length < 300; length++) {
        AUTO_BUFFER struct buffer extension = {0};
        add_number(&extension, 4, length + 5);
        add_number(&extension, 2, length + 3);
        add_number(&extension, 3, length);
        for (size_t i = 0; i < length; i++)
            buffer_add(&extension, i % 2 ? "." : "a", 1);
        AUTO_BUFFER struct buffer hello = hello_of(buffer_bytes(&extension), LARGE);
        AUTO_BUFFER struct buffer wire = records_of(&hello, MAX_RECORD, MAX_RECORD);
        struct tls_hello got;
        struct host host;
        const bool valid =
            parse_hello(buffer_bytes(&wire), &got) == PARSE_DONE &&
            host_parse((struct reader){.data = got.name, .length = got.name_length}, &host, NULL);
        cr_expect(valid == (length == HOST_MAX_LENGTH + 1), "%zu bytes", length);
    }
}

TEST(tls, a_hello_has_a_size_limit)
{
    AUTO_BUFFER struct buffer largest = hello_of(BYTES(NAMED), TLS_MAX_HELLO);
    AUTO_BUFFER struct buffer longest_wire = records_of(&largest, 1, 1);
    expect_name_in_records(&largest, MAX_RECORD, MAX_RECORD);
    expect_name_in_records(&largest, 1, 1);
    cr_expect(longest_wire.length <= TLS_MAX_HELLO_RECORDS);

    AUTO_BUFFER struct buffer too_large = hello_of(BYTES(NAMED), TLS_MAX_HELLO + 1);
    AUTO_BUFFER struct buffer wire = records_of(&too_large, 100, MAX_RECORD);
    expect_settles(parse_hello, buffer_bytes(&wire), &(struct tls_hello){0}, PARSE_INVALID);
}

TEST(tls, nothing_else_may_share_the_records_of_a_hello)
{
    const struct reader before[] = {BYTES("\x15\3\1\0\2\1\x5a"), BYTES("\x14\3\1\0\1\1"),
                                    BYTES("\x16\3\1\0\0"), BYTES("\x16\3\1\0\4\2\0\0\0"),
                                    BYTES("\x16\3\1\x40\1")};
    AUTO_BUFFER struct buffer hello = hello_of(BYTES(NAMED), SMALL);
    AUTO_BUFFER struct buffer sound = records_of(&hello, MAX_RECORD, MAX_RECORD);
    struct tls_hello got;
    expect_done_at_end(parse_hello, buffer_bytes(&sound), &got);
    for (EACH(bytes, before)) {
        AUTO_BUFFER struct buffer wire = {0};
        buffer_add(&wire, bytes->data, bytes->length);
        buffer_add(&wire, buffer_bytes(&sound).data, sound.length);
        expect_settles(parse_hello, buffer_bytes(&wire), &got, PARSE_INVALID);
    }
    buffer_add(&hello, "\1", 1);
    AUTO_BUFFER struct buffer with_tail = records_of(&hello, MAX_RECORD, MAX_RECORD);
    expect_settles(parse_hello, buffer_bytes(&with_tail), &got, PARSE_INVALID);
}

TEST(tls, detects_a_handshake_however_it_is_split)
{
    const struct reader handshakes[] = {
        BYTES("\x16\3\1\2\0\1"),     BYTES("\x16\3\3\0\1\1"),
        BYTES("\x16\3\0\2\0\1"),     BYTES("\x15\3\1\0\2\1\x5a"),
        BYTES("\x15\3\0\0\2\1\x5a"), BYTES("\x16\3\0\0\0\x16\3\1\2\0\1")};
    const struct reader others[] = {BYTES("GET / "), BYTES("SSH-2.0"), BYTES("\x16\2\1\2\0\1"),
                                    BYTES("\x16\3\0\0\x2a\0\0\0")};
    for (EACH(bytes, handshakes))
        expect_settles(detect, *bytes, NULL, PARSE_DONE);
    for (EACH(bytes, others))
        expect_settles(detect, *bytes, NULL, PARSE_INVALID);
}

TEST(tls, tells_a_retry_request_from_a_server_hello)
{
    expect_settles(detect_retry,
                   BYTES("\x16\3\3\0\x58\2\0\0\x54\3\3\xcf\x21\xad\x74\xe5\x9a\x61\x11\xbe\x1d"),
                   NULL, PARSE_DONE);
    expect_settles(detect_retry, BYTES("\x16\3\3\0\x58\2\0\0\x54\3\3some other random"), NULL,
                   PARSE_INVALID);
    expect_settles(detect_retry, BYTES("\x15\3\3\0\2\2\x28"), NULL, PARSE_INVALID);
}

TEST(tls, a_denial_is_a_fatal_access_denied_alert)
{
    AUTO_BUFFER struct buffer out = {0};
    tls_write_denial(&out);
    cr_expect(same_bytes(buffer_bytes(&out), BYTES("\x15\3\3\0\2\2\x31")), "%s",
              shown(buffer_bytes(&out)));
}
