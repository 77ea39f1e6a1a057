/*
 * Pairs `request-start` records with their `request` records, so that the table has one row for
 * each request. That row is the `request` record, which has the status. Where a run was killed
 * before it wrote one, or is still waiting, the `request-start` record is printed instead.
 */
#pragma once

#include "launcher/log/entry.h"

#include <sys/queue.h>

/* Past this many unanswered requests the oldest gets its row, and may later get a second. */
enum { REQUEST_ROWS_MAX_PENDING = 16384 };

typedef void request_rows_printer(const struct log_entry *entry, void *context);

struct request_rows {
    request_rows_printer *print;
    void *context;
    void *by_key;                      /* a tsearch tree of the pending rows */
    TAILQ_HEAD(, request_row) pending; /* oldest first */
    size_t count;
};

void request_rows_init(struct request_rows *requests, request_rows_printer *print, void *context);

/* Prints any record at once, unless the record starts a request, or ends one that has its row. */
void request_rows_add(struct request_rows *requests, const struct log_entry *entry, json_t *record);

/* Prints the requests that have waited for their `request` record for at least `age_ms`. */
void request_rows_print_waiting(struct request_rows *requests, int64_t age_ms);

void request_rows_free(struct request_rows *requests);
