#include "proxy/wire/git_push.h"
#include "proxy/gate/content.h"
#include "proxy/wire/gzip.h"
#include "proxy/wire/lfs.h"
#include "tests/unit/support.h"

#define ZERO "0000000000000000000000000000000000000000"
#define ID "0123456789abcdef0123456789abcdef01234567"
#define CREATE ZERO " " ID " "
#define HEADER "push-cert~ atomic|certificate version 0.1\n|nonce 1\n|\n|"
#define BEGIN "-----BEGIN PGP SIGNATURE-----\n|"
#define END "-----END PGP SIGNATURE-----\n|push-cert-end\n|"

/* In `text`, '|' ends a packet, an empty packet is a flush, and '~' stands for a NUL. */
static struct buffer packets_of(const char *text)
{
    struct buffer out = {0};
    struct reader rest = reader_of(text);
    for (struct reader line; reader_until(&rest, '|', &line);) {
        buffer_format(&out, "%04zx", line.length ? line.length + 4 : 0);
        for (uint8_t c; reader_u8(&line, &c);)
            buffer_add(&out, c == '~' ? "" : (const char *)&c, 1);
    }
    buffer_add(&out, rest.data, rest.length);
    return out;
}

/* Writes each ref to a buffer, after '-' for a deletion and '+' otherwise. */
static enum parse_result parse(struct reader bytes, bool is_whole, struct buffer *out)
{
    struct operation_content content = {0};
    struct git_push_features features;
    const enum parse_result result = git_push_parse(bytes, is_whole, &content, &features);
    buffer_free(out);
    for (size_t i = 0; i < content.ref_count; i++)
        buffer_format(out, "%c%s", content.refs[i].is_deletion ? '-' : '+', content.refs[i].name);
    if (features.acts_beyond_refs)
        buffer_format(out, "!");
    operation_free_content(&content);
    return result;
}

static enum parse_result parse_start(struct reader bytes, void *out)
{
    return parse(bytes, false, out);
}

TEST(git_push, finds_every_ref_and_waits_for_the_last)
{
    static const char *const CASES[][2] = {
        {CREATE "refs/heads/a~ report-status||", "+refs/heads/a"},
        {"shallow " ID "\n|" CREATE "refs/a\n|" ID " " ZERO " refs/b||", "+refs/a-refs/b"},
        {ID "aaaaaaaaaaaaaaaaaaaaaaaa " ZERO "000000000000000000000000 refs/a||", "-refs/a"},
        {HEADER CREATE "refs/a\n|" CREATE "refs/b\n|" BEGIN "Version: 1\n|\n|" END "|",
         "+refs/a+refs/b"},
        {CREATE "refs/a~ push-options||ci.skip|merge_request.title=repo.x||", "+refs/a"},
        {CREATE "refs/a~ push-options||repo.private=false||", "+refs/a!"},
        {CREATE "refs/a~ push-options||ci.skip| mr . auto_merge||", "+refs/a!"},
    };
    for (EACH(row, CASES)) {
        AUTO_BUFFER struct buffer bytes = packets_of((*row)[0]);
        AUTO_BUFFER struct buffer refs = {0};
        expect_done_at_end(parse_start, buffer_bytes(&bytes), &refs);
        cr_expect(same_text(buffer_bytes(&refs), (*row)[1]), "%s", (*row)[0]);
    }
}

TEST(git_push, refuses_what_a_server_might_read_differently)
{
    static const char *const CASES[] = {
        "",
        "|PACK",
        "|" CREATE "refs/a||",
        CREATE "refs/a|",
        CREATE "refs/a|0001",
        CREATE "refs/a|00040000",
        CREATE "refs/a|+000",
        CREATE "refs/a|fff1",
        CREATE "HEAD||",
        CREATE "refs/heads/agent/../main||",
        CREATE "refs/heads//main||",
        CREATE "refs/heads/./main||",
        CREATE "refs/heads/main/||",
        CREATE "refs/heads/main ||",
        CREATE "refs/heads/main\r\n||",
        CREATE "refs/a\n" CREATE "refs/b||",
        CREATE "refs/a~\n" CREATE "refs/b||",
        CREATE "refs/a|" CREATE "refs/b~ push-options||",
        ZERO " " ID "aaaaaaaaaaaaaaaaaaaaaaaa refs/a||",
        "shallow " ID " " CREATE "refs/a||",
        CREATE "refs/a|" HEADER CREATE "refs/b\n|" BEGIN END "|",
        HEADER CREATE "refs/a\n|" BEGIN END CREATE "refs/b||",
        HEADER CREATE "refs/a\n|" BEGIN CREATE "refs/b\n|" END "|",
        HEADER CREATE "refs/a\n|" BEGIN BEGIN END "|",
        HEADER CREATE "refs/heads/ma|in\n|" BEGIN END "|",
        HEADER CREATE "refs/a\n||",
        "push-cert|certificate version 0.1\n\n" CREATE "refs/b\n|\n|" CREATE "refs/a\n|" BEGIN END
        "|",
    };
    for (EACH(text, CASES)) {
        AUTO_BUFFER struct buffer bytes = packets_of(*text);
        AUTO_BUFFER struct buffer refs = {0};
        cr_expect(parse(buffer_bytes(&bytes), true, &refs) == PARSE_INVALID, "%s", *text);
    }
}

TEST(git_push, a_probe_is_done_only_at_the_end_of_the_body)
{
    AUTO_BUFFER struct buffer refs = {0};
    cr_expect(parse(BYTES("0000"), false, &refs) == PARSE_INCOMPLETE);
    cr_expect(parse(BYTES("0000"), true, &refs) == PARSE_DONE);
    cr_expect(parse(BYTES("0035shallow " ID "\n0000"), true, &refs) == PARSE_DONE);
}

TEST(git_push, a_body_that_trickles_in_is_parsed_few_times_and_not_held_for_ever)
{
    AUTO_BUFFER struct buffer bytes = {0};
    while (bytes.length <= CONTENT_MAX_SIZE)
        buffer_format(&bytes, "0035shallow " ID "\n");
    struct content content = {.kind = OPERATION_PUSH};
    struct reader arrived = {bytes.memory, 0};
    while (!content_read_body(NULL, &content, arrived, CONTENT_PARTIAL))
        arrived.length++;
    cr_expect(arrived.length <= CONTENT_MAX_SIZE + 1 && content.attempts < 40);
    cr_expect(content.parsed.is_invalid);

    content = (struct content){.kind = OPERATION_PUSH};
    cr_expect(content_read_body(NULL, &content, BYTES("0000"), CONTENT_CUT_OFF));
    cr_expect(content.parsed.is_invalid);
}

TEST(gzip, takes_one_member_up_to_a_limit)
{
#define MEMBER "\x1f\x8b\x08\0\0\0\0\0\x02\x03\x33\x30\x30\x30\0\0\x72\xc4\x9b\x0c\x04\0\0\0"
    cr_assert(gzip_load(NULL));
    AUTO_BUFFER struct buffer out = {0};
    cr_expect(gzip_decompress(BYTES(MEMBER), 9, &out) == PARSE_DONE);
    cr_expect(same_text(buffer_bytes(&out), "0000"));
    cr_expect(gzip_decompress(BYTES(MEMBER), 2, &out) == PARSE_INCOMPLETE && out.length == 6);
    cr_expect(gzip_decompress((struct reader){MEMBER, 20}, 9, &out) == PARSE_INCOMPLETE);
    cr_expect(gzip_decompress(BYTES(MEMBER MEMBER), 9, &out) == PARSE_INVALID);
}

TEST(lfs, a_batch_has_exactly_one_operation)
{
    bool uploads = true;
    cr_expect(lfs_read_batch(BYTES("{\"operation\":\"download\",\"objects\":[]}"), &uploads));
    cr_expect(!uploads);
    cr_expect(lfs_read_batch(BYTES("{\"\\u006fperation\":\"\\u0075pload\"}"), &uploads));
    cr_expect(uploads);
    static const char *const INVALID[] = {
        "{}",
        "[]",
        "{\"operation\":\"Upload\"}",
        "{\"operation\":\"download\\u0000\"}",
        "{\"operation\":\"download\",\"operation\":\"upload\"}",
        "{\"operation\":\"download\",\"Operation\":\"upload\"}",
        "{\"operation\":\"download\"}{\"operation\":\"upload\"}",
    };
    for (EACH(text, INVALID))
        cr_expect(!lfs_read_batch(reader_of(*text), &uploads), "%s", *text);
}
