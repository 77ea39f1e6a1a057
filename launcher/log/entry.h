/* A log record as the reports see it, and the choice among such records. */
#pragma once

#include "allowlist/host.h"
#include "audit/scan.h"

/* No run has more connections open than this, even with others sharing its file. */
enum { ENTRY_MAX_OPEN = 65536, ENTRY_TIME_SIZE = sizeof "2000-01-01T00:00:00.000Z" };

/* The texts last as long as the record, and are "" where it has none. */
struct log_entry {
    const json_t *record;
    const char *event;
    char host[HOST_MAX_LENGTH + 1]; /* for a close record, that of its connect record */
    uint16_t port;
    bool denied;
    uint64_t count; /* of the repeats that it stands for */
};

struct entry_reader {
    void *open; /* connections, by run and id */
    size_t open_count;
};

struct entry_filter {
    bool denied;
    struct host host;            /* it and the names under it; empty for any */
    char since[ENTRY_TIME_SIZE]; /* as records spell a time */
};

/* Takes the records of a log in their order. */
void entry_read(struct entry_reader *reader, const json_t *record, struct log_entry *out);

bool entry_passes(const struct entry_filter *filter, const struct log_entry *entry);

void entry_reader_free(struct entry_reader *reader);
