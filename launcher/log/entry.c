#include "launcher/log/entry.h"

#include "common/memory.h"
#include "common/text.h"

#include <search.h>

struct open_connection {
    uint64_t id;
    const char *run;
    const char *host;
    uint16_t port;
    char storage[];
};

static int compare(const void *left, const void *right)
{
    const struct open_connection *a = left;
    const struct open_connection *b = right;
    if (a->id != b->id)
        return a->id > b->id ? 1 : -1;
    return strcmp(a->run, b->run);
}

/* The table fills up only with connections that were never closed, such as a killed run's. */
static void add_open_connection(struct entry_reader *reader, const struct open_connection *key,
                                const struct log_entry *entry)
{
    if (reader->open_count == ENTRY_MAX_OPEN)
        entry_reader_free(reader);
    if (strlen(key->run) > HOST_MAX_LENGTH || tfind(key, &reader->open, compare))
        return;
    struct open_connection *open =
        memory_zeroed(sizeof *open + strlen(key->run) + strlen(entry->host) + 2);
    char *host = stpcpy(open->storage, key->run) + 1;
    stpcpy(host, entry->host);
    open->id = key->id;
    open->run = open->storage;
    open->host = host;
    open->port = entry->port;
    memory_checked(tsearch(open, &reader->open, compare));
    reader->open_count++;
}

void entry_read(struct entry_reader *reader, const json_t *record, struct log_entry *out)
{
    const uint64_t count = scan_number(record, "count");
    *out = (struct log_entry){
        .record = record,
        .event = scan_text(record, "event"),
        .port = (uint16_t)scan_number(record, "port"),
        .denied = strcmp(scan_text(record, "verdict"), "deny") == 0,
        .count = count ? count : 1,
    };
    text_copy(out->host, sizeof out->host, scan_text(record, "host"));
    const struct open_connection key = {.id = scan_number(record, "id"),
                                        .run = scan_text(record, "run")};
    if (strcmp(out->event, "connect") == 0) {
        if (!out->denied)
            add_open_connection(reader, &key, out);
        return;
    }
    struct open_connection *const *found = tfind(&key, &reader->open, compare);
    struct open_connection *open = found ? *found : NULL;
    if (!open)
        return;
    text_copy(out->host, sizeof out->host, open->host);
    out->port = open->port;
    if (strcmp(out->event, "close") == 0) {
        tdelete(open, &reader->open, compare);
        free(open);
        reader->open_count--;
    }
}

/* The tracer's `limit` records tell that the list of programs is incomplete. */
static bool is_about_programs(const struct log_entry *entry)
{
    const char *limit = scan_text(entry->record, "limit");
    return strcmp(entry->event, "program") == 0 || strcmp(limit, "trace-programs") == 0 ||
           strcmp(limit, "trace-unreadable") == 0;
}

bool entry_passes(const struct entry_filter *filter, const struct log_entry *entry)
{
    const bool is_gap = strcmp(entry->event, "gap") == 0; /* A gap may hide refusals. */
    if (filter->programs && !is_gap && !is_about_programs(entry))
        return false;
    return (!filter->denied || entry->denied || is_gap) &&
           (!*filter->host.text || host_is_under(entry->host, filter->host.text)) &&
           strcmp(scan_text(entry->record, "time"), filter->since) >= 0;
}

void entry_reader_free(struct entry_reader *reader)
{
    tdestroy(reader->open, free);
    *reader = (struct entry_reader){0};
}
