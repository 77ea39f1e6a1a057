/* The proxy's book-keeping: audit records, totals, and the tallies for the exit summary. */
#pragma once

#include "allowlist/decision.h"
#include "audit/audit.h"
#include "common/message.h"

#include <event2/event.h>

enum {
    ACCESS_LOG_MAX_COUNTERS = 1024,
    ACCESS_LOG_SINGLE_RECORDS = 10, /* of one refusal; later repeats are merged */
    ACCESS_LOG_MERGE_MS = 1000,
    /* So many records of refusals may be written at once, and after that so many a second. */
    ACCESS_LOG_REFUSAL_BURST = 20000,
    ACCESS_LOG_REFUSAL_RATE = 10,
};

enum via {
    VIA_CONNECT,
    VIA_HTTP,
    VIA_SOCKS5,
    VIA_TRANSPARENT,
    VIA_HOST_PORT,
    VIA_PUBLISH,
    VIA_DNS,
    VIA_REQUEST,
    VIA_COUNT
};

/* One verdict on a connection or, with the last two of those, on a name or a request. */
struct access_record {
    uint64_t id;
    enum via via;
    const char *host; /* valid, or else escaped */
    uint16_t port;
    struct decision decision;
    bool opened;         /* it was allowed earlier under this id */
    const char *claimed; /* the SNI or Host at fault, escaped */
    const char *client;
    const char *method; /* these three are a request's */
    const char *path;
    unsigned status;
};

struct access_log {
    const struct audit *audit;
    int supervisor;
    bool failure_reported;
    uint64_t uncounted;
    void *counters_by_key;
    struct denial_counter
        *counters[ACCESS_LOG_MAX_COUNTERS + ((size_t)VIA_COUNT + 1) * REASON_COUNT];
    size_t counter_count;
    size_t next_to_merge;
    int64_t rate_limit_ms; /* each record of a refusal moves this on */
    struct event *merge_timer;
};

void access_log_init(struct access_log *access_log, struct event_base *base,
                     const struct audit *audit, int supervisor);

/* Returns false if the record is not in the log, in which case nothing may leave. */
bool access_log_allow(struct access_log *access_log, const struct access_record *record);

void access_log_refuse(struct access_log *access_log, const struct access_record *record);
/* Logs a request before it is sent. Returns false if that fails, in which case it may not be sent.
 */
bool access_log_start_request(struct access_log *access_log, const struct access_record *record);

/* Records a request that does not count as a refusal of its own. */
void access_log_request(struct access_log *access_log, const struct access_record *record);
void access_log_close(struct access_log *access_log, const struct audit_close *close);

/* Writes what is still merged, sends the supervisor the tallies, and frees them. */
void access_log_finish(struct access_log *access_log);
