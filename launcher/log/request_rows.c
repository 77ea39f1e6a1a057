#include "launcher/log/request_rows.h"

#include "common/clock.h"
#include "common/memory.h"

#include <inttypes.h>
#include <search.h>

/* The open requests on one connection with the same method and path. HTTP/2 allows several. */
struct request_row {
    char *key; /* first, so that a pointer to a key serves for searching */
    json_t *record;
    struct log_entry entry;
    int64_t read_ms;
    size_t waiting; /* requests that have no row yet */
    size_t printed; /* requests with a row, whose `request` record must not get a second one */
    TAILQ_ENTRY(request_row) link;
};

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *key_of(const json_t *record)
{
    return memory_format("%s %" PRIu64 " %s %s", scan_text(record, "run"),
                         scan_number(record, "id"), scan_text(record, "method"),
                         scan_text(record, "path"));
}

void request_rows_init(struct request_rows *requests, request_rows_printer *print, void *context)
{
    *requests = (struct request_rows){.print = print, .context = context};
    TAILQ_INIT(&requests->pending);
}

static struct request_row *find(const struct request_rows *requests, const json_t *record)
{
    AUTO_FREE char *key = key_of(record);
    struct request_row *const *found = tfind(&key, &requests->by_key, compare_keys);
    return found ? *found : NULL;
}

static void free_pending(void *item)
{
    struct request_row *pending = item;
    json_decref(pending->record);
    free(pending->key);
    free(pending);
}

static void remove_pending(struct request_rows *requests, struct request_row *pending)
{
    TAILQ_REMOVE(&requests->pending, pending, link);
    tdelete(pending, &requests->by_key, compare_keys);
    requests->count--;
    free_pending(pending);
}

static void print_waiting(const struct request_rows *requests, struct request_row *pending)
{
    for (; pending->waiting > 0; pending->waiting--, pending->printed++)
        requests->print(&pending->entry, requests->context);
}

static void add_start(struct request_rows *requests, const struct log_entry *entry, json_t *record)
{
    struct request_row *pending = find(requests, record);
    if (pending) {
        pending->waiting++;
        return;
    }
    if (requests->count == REQUEST_ROWS_MAX_PENDING) {
        print_waiting(requests, TAILQ_FIRST(&requests->pending));
        remove_pending(requests, TAILQ_FIRST(&requests->pending));
    }
    pending = memory_zeroed(sizeof *pending);
    *pending = (struct request_row){.key = key_of(record),
                                    .record = json_incref(record),
                                    .entry = *entry,
                                    .read_ms = clock_ms(),
                                    .waiting = 1};
    memory_checked(tsearch(pending, &requests->by_key, compare_keys));
    TAILQ_INSERT_TAIL(&requests->pending, pending, link);
    requests->count++;
}

/* Returns whether the request still needs its row. */
static bool add_end(struct request_rows *requests, const json_t *record)
{
    struct request_row *pending = find(requests, record);
    if (!pending)
        return true;
    const bool needs_row = pending->printed == 0;
    if (needs_row)
        pending->waiting--;
    else
        pending->printed--;
    if (pending->waiting + pending->printed == 0)
        remove_pending(requests, pending);
    return needs_row;
}

static void print_run(const struct request_rows *requests, const char *run)
{
    struct request_row *pending;
    TAILQ_FOREACH(pending, &requests->pending, link) {
        if (strcmp(scan_text(pending->record, "run"), run) == 0)
            print_waiting(requests, pending);
    }
}

void request_rows_add(struct request_rows *requests, const struct log_entry *entry, json_t *record)
{
    if (strcmp(entry->event, "request-start") == 0) {
        add_start(requests, entry, record);
        return;
    }
    if (strcmp(entry->event, "exit") == 0)
        print_run(requests, scan_text(record, "run"));
    const bool ends_request = strcmp(entry->event, "request") == 0 && !entry->denied;
    bool needs_row = true;
    if (ends_request)
        needs_row = add_end(requests, record);
    if (needs_row)
        requests->print(entry, requests->context);
}

void request_rows_print_waiting(struct request_rows *requests, int64_t age_ms)
{
    const int64_t now = clock_ms();
    struct request_row *pending;
    TAILQ_FOREACH(pending, &requests->pending, link) {
        if (now - pending->read_ms >= age_ms)
            print_waiting(requests, pending);
    }
}

void request_rows_free(struct request_rows *requests)
{
    tdestroy(requests->by_key, free_pending);
}
