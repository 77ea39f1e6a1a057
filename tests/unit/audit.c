#include "audit/audit.h"
#include "audit/record.h"
#include "tests/unit/support.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <jansson.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#define AUTO_JSON __attribute__((cleanup(json_decrefp)))

static const struct audit_verdict ALLOWED = {.allowed = true, .reason = "rule"};

TestSuite(audit, .fini = scratch_remove);

static struct audit begin_after(const char *content)
{
    struct audit audit;
    scratch_enter();
    write_file("log", reader_of(content));
    audit_begin(&audit, open("log", O_RDWR | O_APPEND | O_CLOEXEC), "run-1");
    return audit;
}

/* Parses the log's lines, which must be complete and printable. A damaged line becomes null. */
static json_t *read_log(void)
{
    AUTO_BUFFER struct buffer text = {0};
    cr_assert(file_read("log", &text, NULL));
    json_t *records = json_array();
    for (struct reader rest = buffer_bytes(&text), line = {0}; rest.length > 0;) {
        cr_assert(reader_until(&rest, '\n', &line), "no newline: %s", shown(rest));
        for (size_t i = 0; i < line.length; i++)
            cr_assert((uint8_t)line.data[i] >= ' ' && (uint8_t)line.data[i] < 0x80, "%s",
                      shown(line));
        json_t *record = json_loadb(line.data, line.length, JSON_REJECT_DUPLICATES, NULL);
        json_array_append_new(records, record ? record : json_null());
    }
    return records;
}

static const char *text_at(const json_t *records, size_t line, const char *key)
{
    const char *text = json_string_value(json_object_get(json_array_get(records, line), key));
    return text ? text : "(none)";
}

/* Compares the host of each line with a list such as "a.test,(none),". */
static void expect_hosts(const char *expected)
{
    AUTO_JSON json_t *records = read_log();
    AUTO_BUFFER struct buffer hosts = {0};
    for (size_t i = 0; i < json_array_size(records); i++)
        buffer_format(
            &hosts, "%s,",
            strcmp(text_at(records, i, "event"), "gap") == 0 ? "gap" : text_at(records, i, "host"));
    cr_expect(same_text(buffer_bytes(&hosts), expected), "%s", shown(buffer_bytes(&hosts)));
}

TEST(audit, records_have_the_documented_fields)
{
    /* The JSON is written with ' for ". A null stands for a field that must be left out. */
    static const char *const EXPECTED[] = {
        "{'event':'start','command':['sh','-c'],'workspace':'/w','user':'me','policy':'abc'}",
        "{'event':'connect','id':7,'via':'socks5','host':'a.test','port':443,'verdict':'deny',"
        "'reason':'deny-rule','rule':'list:3','count':2}",
        "{'event':'request','id':7,'host':'a.test','method':'GET','path':'/x','status':204}",
        "{'event':'close','id':7,'address':'192.0.2.1','sent':0,'received':5000000000,'ms':9,"
        "'sni':null,'error':null}",
        "{'event':'dns','host':'a.test','verdict':'allow','reason':'rule','rule':null}",
        "{'event':'request-start','id':7,'host':'a.test','method':'GET','path':'/"
        "x','verdict':null}",
        "{'event':'changed','path':'.envrc'}",
        "{'event':'gap','count':1,'lost':1,'denied':1}",
        "{'event':'exit','status':0,'allowed':0,'denied':3,'sent':0,'received':5000000000}",
        "{'event':'exit','status':125,'allowed':null}",
    };
    const struct audit audit = begin_after("");
    char shell[] = "sh", option[] = "-c";
    const struct audit_start start = {.command = (char *[]){shell, option, NULL},
                                      .workspace = "/w",
                                      .user = "me",
                                      .policy_hash = "abc",
                                      .read_scope = "broad"};
    const struct audit_connect connect = {.id = 7, .via = "socks5", .host = "a.test", .port = 443};
    const struct audit_verdict denied = {
        .reason = "deny-rule", .rule_source = "list", .rule_line = 3, .count = 2};
    const struct audit_request request = {
        .id = 7, .host = "a.test", .method = "GET", .path = "/x", .status = 204};
    const struct audit_close closed = {
        .id = 7, .address = "192.0.2.1", .received = 5000000000, .ms = 9};
    for (int i = 0; i < 3; i++)
        audit_count_refusal(&audit);
    audit_mark_recorded(&audit, 2);
    cr_assert(audit_start(&audit, &start) && audit_connect(&audit, &connect, &denied) &&
              audit_request(&audit, &request, &ALLOWED) && audit_close(&audit, &closed) &&
              audit_dns(&audit, &(struct audit_dns){.host = "a.test"}, &ALLOWED) &&
              audit_request_start(&audit, &request, &ALLOWED) && audit_changed(&audit, ".envrc") &&
              audit_exit(&audit, 0, 1, true) && audit_exit(&audit, 125, 1, false));

    AUTO_JSON json_t *records = read_log();
    cr_assert(json_array_size(records) == COUNT_OF(EXPECTED));
    for (size_t i = 0; i < COUNT_OF(EXPECTED); i++) {
        AUTO_FREE char *text = memory_string(EXPECTED[i]);
        for (char *quote = text; (quote = strchr(quote, '\''));)
            *quote = '"';
        AUTO_JSON json_t *fields = json_loads(text, 0, NULL);
        cr_assert(json_object_set_new(fields, "v", json_integer(1)) == 0, "%s", text);
        const char *key;
        json_t *want;
        json_object_foreach(fields, key, want) {
            const json_t *got = json_object_get(json_array_get(records, i), key);
            cr_expect(json_is_null(want) ? !got : json_equal(got, want), "%s of %s", key, text);
        }
        expect_text(text_at(records, i, "run"), "run-1", text);
        const char *stamp = text_at(records, i, "time");
        const char *fraction = strptime(stamp, "%Y-%m-%dT%H:%M:%S", &(struct tm){0});
        cr_expect(fraction && fnmatch(".[0-9][0-9][0-9]Z", fraction, 0) == 0, "%s", stamp);
    }
}

TEST(audit, any_bytes_make_one_line_of_json)
{
    static const char *const CASES[][2] = {
        {"a\"}\n{\"v\":1\\", "a\"}\n{\"v\":1\\"},
        {"\x1b[2J\r\t\x01", "\x1b[2J\r\t\x01"},
        {"ü\u2028\U0001f600", "ü\u2028\U0001f600"},
        {"a\xff\n\\", "a\\xff\\x0a\\x5c"},
        {"\xc0\xaf", "\\xc0\\xaf"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xe2\x82", "\\xe2\\x82"},
    };
    const struct audit audit = begin_after("");
    for (EACH(row, CASES))
        cr_assert(audit_dns(&audit, &(struct audit_dns){.host = (*row)[0]}, &ALLOWED));
    AUTO_JSON json_t *records = read_log();
    cr_assert(json_array_size(records) == COUNT_OF(CASES));
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_text(text_at(records, i, "host"), CASES[i][1], CASES[i][0]);
}

/* Writes a record from a second process, in which the log can grow by only `room` bytes. */
static bool write_with_room(const struct audit *audit, const char *host, rlim_t room)
{
    const rlim_t size = (rlim_t)lseek(audit->fd, 0, SEEK_END) + room;
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = size, .rlim_max = size});
        _exit(audit_dns(audit, &(struct audit_dns){.host = host}, &ALLOWED) ? 0 : 1);
    }
    int status = 0;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status) == 0;
}

TEST(audit, recovers_on_a_fresh_line_after_a_short_write)
{
    const struct audit audit = begin_after("");
    cr_expect(write_with_room(&audit, "a.test", 1000) && audit_failure(&audit) == 0);
    cr_expect(!write_with_room(&audit, "cut.test", 20) && audit_failure(&audit) != 0);
    cr_expect(!write_with_room(&audit, "lost.test", 0) && audit_failure(&audit) == EFBIG);
    cr_expect(audit_dns(&audit, &(struct audit_dns){.host = "b.test"}, &ALLOWED) &&
              audit_failure(&audit) == 0);
    cr_expect(audit_dns(&audit, &(struct audit_dns){.host = "c.test"}, &ALLOWED));
    expect_hosts("a.test,(none),gap,b.test,c.test,");
}

TEST(audit, a_write_that_left_nothing_costs_no_line)
{
    const struct audit audit = begin_after("{\"host\":\"old.test\"}\n");
    cr_expect(!write_with_room(&audit, "lost.test", 0));
    cr_expect(audit_dns(&audit, &(struct audit_dns){.host = "a.test"}, &ALLOWED));
    expect_hosts("old.test,gap,a.test,");
}

TEST(audit, a_record_that_lacks_only_its_newline_counts)
{
    const struct audit audit = begin_after("");
    cr_assert(audit_dns(&audit, &(struct audit_dns){.host = "a.test"}, &ALLOWED));
    cr_expect(write_with_room(&audit, "b.test", (rlim_t)lseek(audit.fd, 0, SEEK_END) - 1));
    cr_expect(audit_dns(&audit, &(struct audit_dns){.host = "c.test"}, &ALLOWED));
    expect_hosts("a.test,b.test,c.test,");
}

TEST(audit, no_record_is_lost_to_a_writer_of_half_lines)
{
    enum { COUNT = 5000 };
    struct audit audit = begin_after("");
    audit.has_other_writers = true;
    const pid_t other = fork();
    if (other == 0) {
        const int fd = open("log", O_WRONLY | O_APPEND);
        for (int i = 0; i < 4 * COUNT && write(fd, "half", 4) > 0; i++)
            continue;
        _exit(0);
    }
    for (int i = 0; i < COUNT; i++) {
        AUTO_FREE char *host = memory_format("%d", i);
        cr_assert(audit_dns(&audit, &(struct audit_dns){.host = host}, &ALLOWED));
    }
    cr_assert(waitpid(other, NULL, 0) == other && audit_retry(&audit, "no"));
    AUTO_JSON json_t *records = read_log();
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(records); i++)
        count += strcmp(text_at(records, i, "event"), "dns") == 0;
    cr_expect_eq(count, COUNT, "%zu", count);
}

TEST(audit, starts_on_a_fresh_line_in_a_damaged_log)
{
    const struct audit audit = begin_after("{\"v\":1,\"ti");
    cr_expect(audit_dns(&audit, &(struct audit_dns){.host = "a.test"}, &ALLOWED));
    expect_hosts("(none),a.test,");
}

TEST(audit, times_are_written_in_utc_with_all_their_digits)
{
    static const struct {
        int64_t ms;
        const char *text;
    } ROWS[] = {
        {0, "{\"t\":\"1970-01-01T00:00:00.000Z\""},
        {1709251199999, "{\"t\":\"2024-02-29T23:59:59.999Z\""},
        {4102542245006, "{\"t\":\"2100-01-02T03:04:05.006Z\""},
    };
    for (EACH(row, ROWS)) {
        AUTO_BUFFER struct buffer record = {0};
        record_time(&record, "t", row->ms);
        cr_expect(same_text(buffer_bytes(&record), row->text), "%s", shown(buffer_bytes(&record)));
    }
}
