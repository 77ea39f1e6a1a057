/*
 * Turns audit log records into entries for the reports, and filters the entries.
 *
 * The log folder is the reading side of the audit log, used by `sbx-net log`:
 *   query         the command's options
 *   logdir        finds, lists and prunes the log files
 *   origin        tells which project a log belongs to
 *   entry         gives each record the host and port of its connection
 *   request_rows  merges the two records of an HTTP request into one row
 *   table         prints entries as a table
 *   refusals      collects the latest refusals, for `sbx-net why`
 *   reports       adds up traffic per host, and suggests allowlist rules
 */
#pragma once

#include "allowlist/host.h"
#include "audit/scan.h"

/* No log has more than ENTRY_MAX_OPEN connections open at once, even if runs share the file. */
enum { ENTRY_MAX_OPEN = 65536, ENTRY_TIME_SIZE = sizeof "2000-01-01T00:00:00.000Z" };

/* The strings last as long as the record. A field that the record lacks is "". */
struct log_entry {
    const json_t *record;
    const char *event;
    char host[HOST_MAX_LENGTH + 1]; /* a close record gets the host of its connect record */
    uint16_t port;
    bool denied;
    uint64_t count; /* how many repeated events the record represents */
};

struct entry_reader {
    void *open; /* a tsearch tree of the open connections, by run and id */
    size_t open_count;
};

struct entry_filter {
    bool programs;
    bool denied;
    struct host host;            /* this host and its subdomains; empty for any host */
    char since[ENTRY_TIME_SIZE]; /* in the time format of records */
};

/* Makes an entry of a record. The records of a log must be passed in order. */
void entry_read(struct entry_reader *reader, const json_t *record, struct log_entry *out);

bool entry_passes(const struct entry_filter *filter, const struct log_entry *entry);

void entry_reader_free(struct entry_reader *reader);
