#include "launcher/log/table.h"

#include "common/memory.h"
#include "launcher/util/print.h"

enum { TIME_WIDTH = 19, EVENT_WIDTH = 8, VERDICT_WIDTH = 7, HOST_WIDTH = 34 };
enum { PID_WIDTH = 7, CALLER_WIDTH = 15 };

/* Appends the field `key` to a comma-separated list, if the record has that field. */
static void add_field(struct buffer *out, const json_t *record, const char *prefix, const char *key)
{
    if (*scan_text(record, key))
        buffer_format(out, "%s%s%s", out->length ? ", " : "", prefix, scan_text(record, key));
}

/* Appends a request's refs or mutations. */
static void add_names(struct buffer *out, const json_t *record, const char *key)
{
    const json_t *names = json_object_get(record, key);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        buffer_format(out, " %s", name ? name : "?");
    }
}

/* Appends a program's whole command line, with quotes that show where each word ends. */
static void add_command(struct buffer *out, const json_t *record)
{
    const json_t *words = json_object_get(record, "command");
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        AUTO_FREE char *escaped = memory_replaced(word ? word : "", "'", "'\\''");
        const char *quote = !*escaped || strpbrk(escaped, " \t\n'\"") ? "'" : "";
        buffer_format(out, "%s%s%s%s", i ? " " : "", quote, escaped, quote);
    }
    if (json_is_true(json_object_get(record, "cut")))
        buffer_format(out, "...");
}

static void add_traffic(struct buffer *out, const json_t *record)
{
    char sent[PRINT_CELL_SIZE];
    char received[PRINT_CELL_SIZE];
    char duration[PRINT_CELL_SIZE];
    print_format_bytes(scan_number(record, "sent"), sent);
    print_format_bytes(scan_number(record, "received"), received);
    print_format_duration(scan_number(record, "ms"), duration);
    buffer_format(out, "sent %s, received %s, %s", sent, received, duration);
}

static void describe_verdict(struct buffer *out, const struct log_entry *entry)
{
    const json_t *record = entry->record;
    if (strcmp(scan_text(record, "reason"), "rule") != 0)
        add_field(out, record, "", "reason");
    add_field(out, record, "", "guard");
    add_field(out, record, "named ", "claimed");
    add_field(out, record, "from ", "client");
    add_field(out, record, "by ", "program");
    add_field(out, record, "via ", "via");
    add_field(out, record, "rule ", "rule");
    if (entry->count > 1)
        buffer_format(out, ", %" PRIu64 " times", entry->count);
}

/* A `request-start` record gets a row only if its `request` record is missing or late. */
static bool is_request_start(const struct log_entry *entry)
{
    return strcmp(entry->event, "request-start") == 0;
}

static void describe_gap(struct buffer *out, const json_t *record)
{
    buffer_format(out, "%" PRIu64 " records were not written in time, %" PRIu64 " of them lost",
                  scan_number(record, "count"), scan_number(record, "lost"));
    if (!*scan_text(record, "since"))
        return;
    char since[PRINT_CELL_SIZE];
    print_format_time(scan_text(record, "since"), since);
    buffer_format(out, ", since %s", since);
}

static void describe_snapshot(struct buffer *out, const json_t *record)
{
    char size[PRINT_CELL_SIZE];
    char duration[PRINT_CELL_SIZE];
    print_format_bytes(scan_number(record, "bytes"), size);
    print_format_duration(scan_number(record, "duration_ms"), duration);
    const uint64_t files = scan_number(record, "files");
    buffer_format(out, "%s the run: %" PRIu64 " file%s, %s", scan_text(record, "kind"), files,
                  files == 1 ? "" : "s", size);
    if (scan_number(record, "skipped"))
        buffer_format(out, ", %" PRIu64 " skipped", scan_number(record, "skipped"));
    buffer_format(out, ", %s", duration);
    if (json_object_get(record, "added"))
        buffer_format(out, "; %" PRIu64 " added, %" PRIu64 " modified, %" PRIu64 " deleted",
                      scan_number(record, "added"), scan_number(record, "modified"),
                      scan_number(record, "deleted"));
}

static void describe_exec(struct buffer *out, const json_t *record)
{
    AUTO_FREE char *command = print_format_command(record);
    buffer_format(out, "#%" PRIu64 ": %s", scan_number(record, "number"), command);
}

static void describe_exec_exit(struct buffer *out, const json_t *record)
{
    char duration[PRINT_CELL_SIZE];
    print_format_duration(scan_number(record, "ms"), duration);
    buffer_format(out, "#%" PRIu64 ": status %" PRIu64 ", %s", scan_number(record, "number"),
                  scan_number(record, "status"), duration);
}

static void describe(struct buffer *out, const struct log_entry *entry)
{
    const json_t *record = entry->record;
    if (strcmp(entry->event, "start") == 0) {
        AUTO_FREE char *command = print_format_command(record);
        buffer_format(out, "%s (in %s)", command, scan_text(record, "workspace"));
        if (strcmp(scan_text(record, "enforcement"), "require") != 0)
            add_field(out, record, "enforcement ", "enforcement");
        add_field(out, record, "unsandboxed ", "unsandboxed");
    } else if (strcmp(entry->event, "exit") == 0) {
        buffer_format(out, "status %" PRIu64 ", %" PRIu64 " allowed, %" PRIu64 " denied, ",
                      scan_number(record, "status"), scan_number(record, "allowed"),
                      scan_number(record, "denied"));
        add_traffic(out, record);
    } else if (strcmp(entry->event, "close") == 0) {
        add_traffic(out, record);
    } else if (strcmp(entry->event, "exec") == 0) {
        describe_exec(out, record);
    } else if (strcmp(entry->event, "exec-exit") == 0) {
        describe_exec_exit(out, record);
    } else if (strcmp(entry->event, "gap") == 0) {
        describe_gap(out, record);
    } else if (strcmp(entry->event, "snapshot") == 0) {
        describe_snapshot(out, record);
    } else if (strcmp(entry->event, "program") == 0) {
        add_command(out, record);
    } else if (strcmp(entry->event, "file") == 0) {
        buffer_format(out, "%s %s", scan_text(record, "access"), scan_text(record, "path"));
        describe_verdict(out, entry);
    } else if (strcmp(entry->event, "review") == 0) {
        add_field(out, record, "", "path");
        add_field(out, record, "", "key");
        add_field(out, record, "", "change");
        add_field(out, record, "by ", "by");
        add_field(out, record, "saved as ", "saved");
    } else if (strcmp(entry->event, "request") == 0 || is_request_start(entry)) {
        buffer_format(out, "%s %s", scan_text(record, "method"), scan_text(record, "path"));
        add_names(out, record, "refs");
        add_names(out, record, "mutations");
        if (scan_number(record, "omitted"))
            buffer_format(out, " and %" PRIu64 " more", scan_number(record, "omitted"));
        if (scan_number(record, "status"))
            buffer_format(out, ", status %" PRIu64, scan_number(record, "status"));
        else if (!entry->denied)
            buffer_format(out, ", no response");
        describe_verdict(out, entry);
    } else if (*scan_text(record, "verdict")) {
        describe_verdict(out, entry);
    } else {
        add_field(out, record, "", "via");
        add_field(out, record, "", "limit");
        add_field(out, record, "", "file");
        add_field(out, record, "", "path");
        add_field(out, record, "", "answer");
        add_field(out, record, "by ", "by");
        add_field(out, record, "for ", "program");
    }
    add_field(out, record, "", "error");
    buffer_add(out, "", 1);
}

static void print_cell(const char *text, int width, enum colour colour)
{
    print_padded(text, width, colour);
    fputs("  ", stdout);
}

void table_print_heading(void)
{
    printf("%-*s  %-*s  %-*s  %-*s  DETAIL\n", TIME_WIDTH, "TIME", EVENT_WIDTH, "EVENT",
           VERDICT_WIDTH, "VERDICT", HOST_WIDTH, "HOST");
}

static enum colour verdict_colour(const struct log_entry *entry, const char *verdict)
{
    if (entry->denied)
        return COLOUR_RED;
    return *verdict ? COLOUR_GREEN : COLOUR_YELLOW;
}

/* The longer names do not fit the column. */
static const char *shown_event(const struct log_entry *entry)
{
    if (is_request_start(entry))
        return "request";
    return strcmp(entry->event, "exec-exit") == 0 ? "exec" : entry->event;
}

void table_print_row(const struct log_entry *entry, bool coloured)
{
    const char *verdict = is_request_start(entry) ? "allow" : scan_text(entry->record, "verdict");
    const enum colour colour = verdict_colour(entry, verdict);
    char time[PRINT_CELL_SIZE];
    print_format_time(scan_text(entry->record, "time"), time);
    struct destination destination = {.port = entry->port};
    if (!host_parse(reader_of(entry->host), &destination.host, NULL))
        memcpy(destination.host.text, entry->host, sizeof entry->host);
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&destination, target);
    AUTO_BUFFER struct buffer detail = {0};
    describe(&detail, entry);

    print_cell(time, TIME_WIDTH, coloured ? COLOUR_DIM : COLOUR_NONE);
    print_cell(shown_event(entry), EVENT_WIDTH, COLOUR_NONE);
    print_cell(*verdict ? verdict : scan_text(entry->record, "outcome"), VERDICT_WIDTH,
               coloured ? colour : COLOUR_NONE);
    print_cell(target, HOST_WIDTH, COLOUR_NONE);
    print_padded(detail.memory, 0, COLOUR_NONE);
    putchar('\n');
}

void table_print_program_heading(void)
{
    printf("%-*s  %-*s  %-*s  COMMAND\n", TIME_WIDTH, "TIME", PID_WIDTH, "PID", CALLER_WIDTH,
           "CALLER");
}

void table_print_program_row(const struct log_entry *entry, bool coloured)
{
    if (strcmp(entry->event, "program") != 0) {
        table_print_row(entry, coloured);
        return;
    }
    char time[PRINT_CELL_SIZE];
    print_format_time(scan_text(entry->record, "time"), time);
    AUTO_FREE char *pid = memory_format("%" PRIu64, scan_number(entry->record, "pid"));
    AUTO_BUFFER struct buffer command = {0};
    describe(&command, entry);

    print_cell(time, TIME_WIDTH, coloured ? COLOUR_DIM : COLOUR_NONE);
    print_cell(pid, PID_WIDTH, COLOUR_NONE);
    print_cell(scan_text(entry->record, "caller"), CALLER_WIDTH, COLOUR_NONE);
    print_padded(command.memory, 0, COLOUR_NONE);
    putchar('\n');
}
