#include "launcher/inside/run_records.h"

#include "audit/scan.h"
#include "common/memory.h"
#include "launcher/inside/client.h"
#include "launcher/inside/redact.h"

#include <inttypes.h>

enum { SEND_SIZE = 64 * 1024 };

/*
 * An event is withheld unless it is listed. `remount`, `pid_file` and `snapshot` are left out
 * because they tell of hidden files.
 */
static const char *const SHOWN_EVENTS[] = {
    "start",    "dns",    "connect", "request-start", "request", "close",
    "approval", "reload", "limit",   "forward",       "gap",     "secret-refresh",
    "program",  "file",   "exec",    "exec-exit",     "link",
};

static bool is_shown(json_t *record, const struct run_records_filter *filter)
{
    if (strcmp(scan_text(record, "run"), filter->run) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(SHOWN_EVENTS); i++) {
        if (strcmp(scan_text(record, "event"), SHOWN_EVENTS[i]) == 0)
            return filter->review(filter->context, record);
    }
    return false;
}

static void add_record(json_t *record, struct buffer *out)
{
    redact_json(record);
    AUTO_FREE char *line = memory_checked(json_dumps(record, JSON_COMPACT | JSON_ENSURE_ASCII));
    buffer_format(out, "%s\n", line);
}

static bool send_records(int client, struct scan *scan, const struct run_records_filter *filter,
                         uint64_t skip)
{
    AUTO_BUFFER struct buffer lines = {0};
    for (uint64_t count = 0;;) {
        json_auto_t *record = scan_next(scan, true);
        if (!record)
            return !scan->error && inside_send(client, buffer_bytes(&lines));
        if (is_shown(record, filter) && count++ >= skip)
            add_record(record, &lines);
        if (lines.length < SEND_SIZE)
            continue;
        if (!inside_send(client, buffer_bytes(&lines)))
            return false;
        buffer_drop(&lines, lines.length);
    }
}

bool run_records_send(int client, int log, const struct run_records_filter *filter, uint64_t skip)
{
    struct scan scan = {.fd = log};
    const bool sent = send_records(client, &scan, filter, skip);
    scan_close(&scan);
    return sent;
}

bool run_records_fetch(uint64_t *count, run_records_visitor *visit, void *context,
                       struct error *error)
{
    AUTO_FREE char *skip = memory_format("%" PRIu64, *count);
    AUTO_BUFFER struct buffer reply = {0};
    if (!inside_ask(INSIDE_LOG, skip, &reply, error))
        return false;
    for (struct reader bytes = buffer_bytes(&reply); bytes.length > 0; ++*count) {
        const struct reader line = reader_item(&bytes, '\n');
        json_auto_t *record = json_loadb(line.data, line.length, 0, NULL);
        if (!record)
            return error_set(error, "cannot read the run's log");
        visit(context, record);
    }
    return true;
}
