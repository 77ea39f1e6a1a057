/* Log records. Any text survives writing, and no file makes a report send control sequences. */
#include "audit/record.h"
#include "launcher/log/reports.h"
#include "launcher/log/table.h"
#include "tests/fuzz/fuzz.h"

static void check_writing(struct reader input)
{
    AUTO_FREE char *text = memory_checked(strndup(input.data, input.length));
    AUTO_BUFFER struct buffer line = record_begin(1, "run", "connect");
    record_text(&line, "host", text);
    record_end(&line);
    REQUIRE(memchr(line.memory, '\n', line.length) == line.memory + line.length - 1);
    json_t *record = json_loadb(line.memory, line.length, JSON_REJECT_DUPLICATES, NULL);
    json_t *expected = record_string(text);
    REQUIRE(json_object_size(record) == 5 && json_equal(json_object_get(record, "host"), expected));
    json_decref(expected);
    json_decref(record);
}

FUZZ(input)
{
    check_writing(input);
    struct scan scan = {.fd = fuzz_file(input)};
    struct entry_reader reader = {0};
    struct traffic_report traffic = {0};
    json_t *rules = json_object();
    struct capture capture;
    fuzz_capture(&capture, &stdout);
    for (json_t *record; (record = scan_next(&scan, false)); json_decref(record)) {
        struct log_entry entry;
        entry_read(&reader, record, &entry);
        table_print_row(&entry, false);
        reports_traffic_add(&traffic, &entry);
        reports_suggest_add(rules, &entry);
    }
    reports_traffic_print(&traffic, false);
    for (void *rule = json_object_iter(rules); rule; rule = json_object_iter_next(rules, rule))
        puts(json_object_iter_key(rule));
    fuzz_release(&capture);
    json_decref(reports_traffic_as_json(&traffic));
    json_decref(rules);
    reports_traffic_free(&traffic);
    entry_reader_free(&reader);
    scan_close(&scan);
}
