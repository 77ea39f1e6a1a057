#include "tests/unit/support.h"

#include "common/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

static char scratch[PATH_MAX];

void expect_no_leaks(void)
{
#ifdef __SANITIZE_ADDRESS__
    cr_expect(__lsan_do_recoverable_leak_check() == 0, "the test leaked memory");
#endif
}

unsigned random_below(unsigned limit)
{
    static unsigned short state[3] = {1, 2, 3}; /* POSIX fixes nrand48's sequence */
    return (unsigned)(nrand48(state) >> 7) % limit;
}

bool same_bytes(struct reader a, struct reader b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

bool same_text(struct reader bytes, const char *text)
{
    return same_bytes(bytes, reader_of(text));
}

const char *shown(struct reader bytes)
{
    static char text[240];
    text_escape(bytes.data, bytes.length, text, sizeof text);
    return text;
}

void expect_text(const char *actual, const char *expected, const char *label)
{
    cr_expect(actual && strcmp(actual, expected) == 0, "%s: got '%s', not '%s'",
              shown(reader_of(label)), actual ? actual : "(nothing)", expected);
}

void add_repeated(struct buffer *out, char byte, size_t count)
{
    while (count-- > 0)
        buffer_add(out, &byte, 1);
}

struct address address_of(const char *text)
{
    struct address address = {0};
    cr_assert(address_parse(reader_of(text), &address), "not an address: %s", text);
    return address;
}

struct host host_of(const char *text)
{
    struct host host = {0};
    cr_assert(host_parse(reader_of(text), &host, NULL), "not a host: %s", text);
    return host;
}

struct destination destination_of(const char *text)
{
    struct destination destination = {0};
    struct error error;
    cr_assert(rule_parse_destination(text, &destination, &error), "%s: %s", text, error.text);
    return destination;
}

struct policy *policy_of(const char *text)
{
    struct policy *policy = policy_new();
    struct error error;
    cr_assert(file_add_text(policy, reader_of(text), "list", &error), "%s", error.text);
    return policy;
}

/* The copy is exactly as long as the prefix, so that ASan sees a read past its end. */
static enum parse_result parse_prefix(stream_parser *parse, struct reader bytes, size_t length,
                                      void *out)
{
    AUTO_FREE char *copy = memcpy(memory_zeroed(length ? length : 1), bytes.data, length);
    return parse((struct reader){.data = copy, .length = length}, out);
}

static size_t first_verdict_at(stream_parser *parse, struct reader bytes, void *out)
{
    size_t length = 0;
    while (length < bytes.length && parse_prefix(parse, bytes, length, out) == PARSE_INCOMPLETE)
        length++;
    return length;
}

void expect_done_at_end(stream_parser *parse, struct reader bytes, void *out)
{
    const size_t length = first_verdict_at(parse, bytes, out);
    cr_expect(length == bytes.length, "%s: a verdict after only %zu bytes", shown(bytes), length);
    cr_assert(parse(bytes, out) == PARSE_DONE, "%s: not accepted", shown(bytes));
}

void expect_settles(stream_parser *parse, struct reader bytes, void *out, enum parse_result verdict)
{
    size_t length = first_verdict_at(parse, bytes, out);
    while (length <= bytes.length && parse_prefix(parse, bytes, length, out) == verdict)
        length++;
    cr_expect(length > bytes.length, "%s: not %s after %zu bytes", shown(bytes),
              verdict == PARSE_DONE ? "accepted" : "refused", length);
}

const char *scratch_enter(void)
{
    const char *parent = getenv("TMPDIR");
    AUTO_FREE char *name = memory_format("%s/sbx-net-unit-XXXXXX", parent ? parent : "/tmp");
    cr_assert(mkdtemp(name) && chdir(name) == 0 && getcwd(scratch, sizeof scratch), "%s", name);
    return scratch;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void scratch_remove(void)
{
    if (scratch[0])
        nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, struct reader content)
{
    AUTO_CLOSE const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    cr_assert(write(fd, content.data, content.length) == (ssize_t)content.length, "%s", path);
}
