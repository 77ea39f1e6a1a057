/* The proxy's logging: audit records, totals, and the denial counters for the exit summary. */
#pragma once

#include "allowlist/decision.h"
#include "allowlist/requests/operation.h"
#include "audit/audit.h"
#include "common/message.h"
#include "proxy/gate/counters.h"

#include <event2/event.h>

enum {
    ACCESS_LOG_MAX_COUNTERS = 1024,
    ACCESS_LOG_SINGLE_RECORDS = 10, /* for each distinct refusal; later repeats are merged */
    ACCESS_LOG_MERGE_MS = 1000,
    ACCESS_LOG_MAX_NAMES_SIZE = 4096, /* of the refs or mutations in one record */
    /* Refusal records are rate-limited: BURST at once, and then RATE a second. */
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
    VIA_LOOPBACK, /* only in the log; see `is_loopback` in egress.h */
    VIA_DNS,
    VIA_REQUEST,
    VIA_COUNT
};

/* One verdict on a connection, on a name (VIA_DNS) or on a request (VIA_REQUEST). */
struct access_record {
    uint64_t id;
    enum via via;
    const char *host; /* valid, or else escaped */
    uint16_t port;
    struct decision decision;
    bool opened;         /* the connection was allowed earlier under this id */
    const char *claimed; /* the refused SNI or Host, escaped */
    const char *client;
    const char *program;
    const char *dns_type; /* for VIA_DNS, unless an address was asked for; a static string */
    const char *service;  /* the prefix of an SRV query for `host` */
    const char *method;   /* method, path and status are for VIA_REQUEST */
    const char *path;
    unsigned status;
    const struct operation_content *content; /* of a request whose body was read */
};

struct access_log {
    const struct audit *audit;
    int supervisor;
    struct counters *shared; /* NULL unless this is a gateway's worker */
    bool failure_reported;
    uint64_t uncounted;
    void *counters_by_key;
    struct denial_counter
        *counters[ACCESS_LOG_MAX_COUNTERS + ((size_t)VIA_COUNT + 1) * REASON_COUNT];
    size_t counter_count;
    size_t next_to_merge;
    /* Rate limit for refusal records: each one adds 1/RATE seconds to this time. */
    int64_t rate_limit_ms;
    struct event *merge_timer;
};

void access_log_init(struct access_log *access_log, struct event_base *base,
                     const struct audit *audit, int supervisor);

/* Logs an allowed connection or lookup. If this fails, nothing may be sent to the network. */
bool access_log_allow(struct access_log *access_log, const struct access_record *record);

/* Counts and logs a refusal. Repeats and refusals over the rate limit are merged, for later. */
void access_log_refuse(struct access_log *access_log, const struct access_record *record);

/* Logs a request before it is sent. If this fails, the request must not be sent. */
bool access_log_start_request(struct access_log *access_log, const struct access_record *record);

/* Records a request that does not count as a refusal of its own. */
void access_log_request(struct access_log *access_log, const struct access_record *record);

/* Logs the end of a connection that was logged as allowed. */
void access_log_close(struct access_log *access_log, const struct audit_close *close);

/* Writes the remaining merged records, sends the counters to the supervisor, and frees them. */
void access_log_finish(struct access_log *access_log);
