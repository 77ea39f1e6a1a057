#include "proxy/metrics.h"

#include "allowlist/decision.h"

#include <inttypes.h>

static void describe(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_format(out, "# HELP sbx_net_%s %s\n# TYPE sbx_net_%s %s\n", name, help, name, type);
}

static void add_metric(struct buffer *out, const char *name, const char *type, uint64_t value,
                       const char *help)
{
    describe(out, name, type, help);
    buffer_format(out, "sbx_net_%s %" PRIu64 "\n", name, value);
}

/* Every series is there from the start, since rate() would miss the first count of a new one. */
static void add_verdicts(struct buffer *out, const char *name,
                         const _Atomic uint64_t counts[REASON_COUNT], const char *help)
{
    describe(out, name, "counter", help);
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        buffer_format(out, "sbx_net_%s{verdict=\"%s\",reason=\"%s\"} %" PRIu64 "\n", name,
                      decision_allows(reason) ? "allow" : "deny", decision_reason_name(reason),
                      atomic_load(&counts[reason]));
}

void metrics_write(const struct gateway_settings *gateway, const struct audit *audit,
                   struct buffer *out)
{
    const struct counters *counters = gateway->counters;
    const struct audit_totals totals = audit_totals(audit);
    add_verdicts(out, "connections_total", counters->connections, "Verdicts on connections.");
    add_verdicts(out, "requests_total", counters->requests, "Verdicts on checked HTTP requests.");
    add_metric(out, "sent_bytes_total", "counter", totals.sent,
               "Bytes sent to servers, on connections that have ended.");
    add_metric(out, "received_bytes_total", "counter", totals.received,
               "Bytes received from servers, on connections that have ended.");
    add_metric(out, "open_connections", "gauge", counters->open_connections,
               "Connections from clients that are open now.");
    add_metric(out, "log_writable", "gauge", audit_failure(audit) == 0,
               "Whether the latest write to the audit log succeeded.");
    add_metric(out, "workers", "gauge", (uint64_t)gateway->worker_count, "Worker processes.");
    add_metric(out, "start_time_seconds", "gauge", (uint64_t)gateway->started_at,
               "When the gateway started, in seconds since 1970.");
    if (gateway->ca_expires_at)
        add_metric(out, "ca_expiry_time_seconds", "gauge", (uint64_t)gateway->ca_expires_at,
                   "When the first certificate of --ca expires, in seconds since 1970.");
    describe(out, "build_info", "gauge", "The version of sbx-net.");
    buffer_format(out, "sbx_net_build_info{version=\"%s\"} 1\n", SBX_NET_VERSION);
}
