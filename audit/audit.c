#include "audit/audit.h"

#include "audit/append.h"
#include "audit/record.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/random.h"
#include "common/text.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

typedef _Atomic uint64_t counter;

/* What has not been written since the last `gap` record. */
struct gap {
    _Atomic int64_t since_ms; /* on the real-time clock; 0 while there is no gap */
    atomic_int error;
    counter delayed; /* refusals, whose records follow later */
    counter lost;    /* other records */
    counter sent;    /* the bytes in lost `close` records */
    counter received;
};

struct audit_state {
    atomic_int failure;
    atomic_bool ends_in_newline; /* every write so far has ended in a newline */
    counter allowed;
    counter denied;
    counter unrecorded; /* refusals that have no record yet */
    counter sent;
    counter received;
    struct gap gap;
};

void audit_name_run(char out[AUDIT_RUN_SIZE])
{
    uint16_t suffix;
    random_fill(&suffix, sizeof suffix);
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t used =
        strftime(out, AUDIT_RUN_SIZE, "%Y%m%d-%H%M%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(out + used, AUDIT_RUN_SIZE - used, "-%04x%04x", (unsigned)(now.tv_nsec >> 14), suffix);
}

void audit_begin(struct audit *audit, int fd, const char *run)
{
    void *shared = mmap(NULL, sizeof *audit->shared, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *audit =
        (struct audit){.fd = fd, .shared = memory_checked(shared == MAP_FAILED ? NULL : shared)};
    text_copy(audit->run, sizeof audit->run, run);

    audit->shared->ends_in_newline = lseek(fd, 0, SEEK_END) == 0;
}

int audit_failure(const struct audit *audit)
{
    return audit->shared->failure;
}

static struct buffer new_record(const struct audit *audit, const char *event)
{
    return record_begin(AUDIT_VERSION, audit->run, event);
}

static bool append_record(const struct audit *audit, struct buffer *record)
{
    struct audit_state *shared = audit->shared;
    record_end(record);
    enum append_result result;
    if (shared->ends_in_newline && !audit->has_other_writers)
        result = append_line(audit->fd, buffer_bytes(record));
    else
        result = append_line_checked(audit->fd, buffer_bytes(record));
    if (result != APPEND_DONE)
        shared->ends_in_newline = false;
    shared->failure = result == APPEND_FAILED ? errno : 0;
    return result != APPEND_FAILED;
}

static void set_unless_zero(struct buffer *record, const char *key, uint64_t number)
{
    if (number)
        record_number(record, key, number);
}

/*
 * The counters are swapped out, and added back on failure, because the other process may add to
 * them meanwhile.
 */
bool audit_report_gap(const struct audit *audit)
{
    struct gap *gap = &audit->shared->gap;
    if (gap->since_ms == 0)
        return true;
    const int64_t since_ms = atomic_exchange(&gap->since_ms, 0);
    if (since_ms == 0)
        return true;
    const uint64_t delayed = atomic_exchange(&gap->delayed, 0);
    const uint64_t lost = atomic_exchange(&gap->lost, 0);
    const uint64_t sent = atomic_exchange(&gap->sent, 0);
    const uint64_t received = atomic_exchange(&gap->received, 0);

    AUTO_BUFFER struct buffer record = new_record(audit, "gap");
    record_time(&record, "since", since_ms);
    record_text(&record, "error", strerrordesc_np(gap->error));
    record_number(&record, "count", delayed + lost);
    record_number(&record, "lost", lost);
    set_unless_zero(&record, "sent", sent);
    set_unless_zero(&record, "received", received);
    if (append_record(audit, &record))
        return true;
    gap->delayed += delayed;
    gap->lost += lost;
    gap->sent += sent;
    gap->received += received;
    gap->since_ms = since_ms;
    return false;
}

/*
 * Writes a record without counting a failure as a loss: the caller then refuses the action, or
 * writes the record again later.
 */
static bool try_record(const struct audit *audit, struct buffer *record)
{
    struct gap *gap = &audit->shared->gap;
    if (!audit_report_gap(audit))
        return false;
    if (append_record(audit, record))
        return true;
    gap->error = errno;
    gap->since_ms = clock_real_ms();
    return false;
}

/* Writes a record, and counts the record as lost on failure. */
static bool write_record(const struct audit *audit, struct buffer *record)
{
    if (try_record(audit, record))
        return true;
    audit->shared->gap.lost++;
    return false;
}

void audit_count_refusal(const struct audit *audit)
{
    struct audit_state *shared = audit->shared;
    shared->denied++;
    shared->unrecorded++;
    if (shared->gap.since_ms)
        shared->gap.delayed++;
}

void audit_mark_recorded(const struct audit *audit, uint64_t refusals)
{
    audit->shared->unrecorded -= refusals;
}

struct audit_totals audit_totals(const struct audit *audit)
{
    const struct audit_state *shared = audit->shared;
    return (struct audit_totals){shared->allowed, shared->denied, shared->sent, shared->received};
}

static void set_rule(struct buffer *record, const struct audit_verdict *verdict)
{
    if (!verdict->rule_source)
        return;
    AUTO_FREE char *location = memory_format("%s:%u", verdict->rule_source, verdict->rule_line);
    record_text(record, "rule", location);
}

static void set_verdict(struct buffer *record, const struct audit_verdict *verdict)
{
    record_text(record, "verdict", verdict->allowed ? "allow" : "deny");
    record_text(record, "reason", verdict->reason);
    set_rule(record, verdict);
    record_text(record, "guard", verdict->address_class);
    set_unless_zero(record, "count", verdict->count);
}

static json_t *string_array(char *const *words)
{
    json_t *list = json_array();
    for (; *words; words++)
        json_array_append_new(list, record_string(*words));
    return list;
}

static json_t *integer_unless_zero(int64_t number)
{
    if (number == 0)
        return NULL;
    return json_integer(number);
}

static void set_protections(struct buffer *record, const struct audit_start *start)
{
    const struct audit_limits *limits = &start->limits;
    record_text(record, "enforcement", start->enforcement);
    record_text(record, "backend", start->backend);
    record_text(record, "unsandboxed", start->unsandboxed);
    if (start->missing)
        record_value(record, "missing", string_array(start->missing));
    if (start->strict)
        record_value(record, "strict", json_true());
    if (start->offer_retry)
        record_value(record, "offer_retry", json_true());
    if (limits->scope)
        record_value(record, "limits",
                     json_pack("{ss so* so* so* so* so*}", "scope", limits->scope, "memory",
                               integer_unless_zero((int64_t)limits->memory), "cpu",
                               integer_unless_zero(limits->cpu_percent), "pids",
                               integer_unless_zero(limits->pids), "cpu_seconds",
                               integer_unless_zero(limits->cpu_seconds), "timeout_ms",
                               integer_unless_zero(limits->timeout_ms)));
    if (start->read_scope)
        record_value(record, "protections",
                     json_pack("{si sb ss sb ss}", "landlock_abi", start->landlock_abi, "capture",
                               start->capture, "host_sockets",
                               start->all_sockets_covered ? "all" : "known-at-start",
                               "nested_userns", start->nested_userns, "read_scope",
                               start->read_scope));
}

bool audit_start(const struct audit *audit, const struct audit_start *start)
{
    struct utsname system;
    uname(&system);

    AUTO_BUFFER struct buffer record = new_record(audit, "start");
    record_value(&record, "command", string_array(start->command));
    record_text(&record, "workspace", start->workspace);
    record_text(&record, "project", start->project);
    record_text(&record, "user", start->user);
    record_text(&record, "hostname", system.nodename);
    record_text(&record, "version", SBX_NET_VERSION);
    record_text(&record, "policy", start->policy_hash);
    record_text(&record, "approval", start->approval);
    record_text(&record, "listen", start->listen);
    set_protections(&record, start);
    return write_record(audit, &record);
}

bool audit_connect(const struct audit *audit, const struct audit_connect *connect,
                   const struct audit_verdict *verdict)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "connect");
    record_number(&record, "id", connect->id);
    record_text(&record, "via", connect->via);
    record_text(&record, "host", connect->host);
    record_number(&record, "port", connect->port);
    set_verdict(&record, verdict);
    record_text(&record, "claimed", connect->claimed);
    record_text(&record, "client", connect->client);
    record_text(&record, "program", connect->program);
    if (!try_record(audit, &record))
        return false;
    audit->shared->allowed += verdict->allowed;
    return true;
}

static void set_request(struct buffer *record, const struct audit_request *request)
{
    record_number(record, "id", request->id);
    record_text(record, "host", request->host);
    record_text(record, "method", request->method);
    record_text(record, "path", request->path);
    if (request->refs)
        record_value(record, "refs", string_array(request->refs));
    if (request->mutations)
        record_value(record, "mutations", string_array(request->mutations));
    set_unless_zero(record, "omitted", request->omitted);
}

bool audit_request_start(const struct audit *audit, const struct audit_request *request,
                         const struct audit_verdict *verdict)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "request-start");
    set_request(&record, request);
    set_rule(&record, verdict);
    return try_record(audit, &record);
}

bool audit_request(const struct audit *audit, const struct audit_request *request,
                   const struct audit_verdict *verdict)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "request");
    set_request(&record, request);
    set_verdict(&record, verdict);
    set_unless_zero(&record, "status", request->status);
    const bool is_counted_refusal = !verdict->allowed && request->status;
    if (is_counted_refusal)
        return try_record(audit, &record);
    return write_record(audit, &record);
}

bool audit_close(const struct audit *audit, const struct audit_close *close)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "close");
    record_number(&record, "id", close->id);
    record_text(&record, "address", close->address);
    record_text(&record, "sni", close->sni);
    record_number(&record, "sent", close->sent);
    record_number(&record, "received", close->received);
    record_number(&record, "ms", (uint64_t)close->ms);
    record_text(&record, "error", close->error);
    struct audit_state *shared = audit->shared;
    shared->sent += close->sent;
    shared->received += close->received;
    if (write_record(audit, &record))
        return true;
    shared->gap.sent += close->sent;
    shared->gap.received += close->received;
    return false;
}

bool audit_dns(const struct audit *audit, const struct audit_dns *dns,
               const struct audit_verdict *verdict)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "dns");
    record_text(&record, "host", dns->host);
    record_text(&record, "type", dns->type);
    record_text(&record, "service", dns->service);
    set_verdict(&record, verdict);
    return try_record(audit, &record);
}

bool audit_approval(const struct audit *audit, const struct audit_approval *approval)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "approval");
    record_text(&record, "host", approval->host);
    record_number(&record, "port", approval->port);
    record_text(&record, "program", approval->program);
    record_text(&record, "answer", approval->answer);
    record_text(&record, "by", approval->by);
    record_text(&record, "outcome", approval->allowed ? "allowed" : "refused");
    return write_record(audit, &record);
}

bool audit_reload(const struct audit *audit, const char *file, const char *outcome,
                  const char *policy_hash, const char *error)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "reload");
    record_text(&record, "file", file);
    record_text(&record, "outcome", outcome);
    record_text(&record, "policy", policy_hash);
    record_text(&record, "error", error);
    return write_record(audit, &record);
}

bool audit_forward(const struct audit *audit, const char *via, uint16_t port, uint16_t inner_port)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "forward");
    record_text(&record, "via", via);
    record_text(&record, "host", "localhost");
    record_number(&record, "port", port);
    record_number(&record, "inner_port", inner_port);
    return try_record(audit, &record);
}

bool audit_link(const struct audit *audit, const char *url, uint16_t callback_port,
                const char *outcome)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "link");
    record_text(&record, "url", url);
    if (callback_port)
        record_number(&record, "callback_port", callback_port);
    record_text(&record, "outcome", outcome);
    return write_record(audit, &record);
}

bool audit_remount(const struct audit *audit, const char *path, bool restored)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "remount");
    record_text(&record, "path", path);
    record_text(&record, "outcome", restored ? "restored" : "failed");
    return write_record(audit, &record);
}

bool audit_pid_file(const struct audit *audit, const char *path, const char *outcome)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "pid_file");
    record_text(&record, "path", path);
    record_text(&record, "outcome", outcome);
    return write_record(audit, &record);
}

bool audit_secret_refresh(const struct audit *audit, const char *name, const char *failure)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "secret-refresh");
    record_text(&record, "name", name);
    record_text(&record, "outcome", failure ? "kept" : "applied");
    record_text(&record, "error", failure);
    return write_record(audit, &record);
}

bool audit_program(const struct audit *audit, const struct audit_program *program)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "program");
    record_number(&record, "pid", program->pid);
    record_text(&record, "path", program->path);
    record_value(&record, "command",
                 program->command ? string_array(program->command) : json_array());
    if (program->is_cut)
        record_value(&record, "cut", json_true());
    record_text(&record, "cwd", program->cwd);
    record_text(&record, "caller", program->caller);
    return write_record(audit, &record);
}

bool audit_file(const struct audit *audit, const struct audit_file *file)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "file");
    record_text(&record, "path", file->path);
    record_text(&record, "access", file->access);
    set_verdict(&record, &(struct audit_verdict){.reason = file->reason});
    record_text(&record, "program", file->program);
    return write_record(audit, &record);
}

bool audit_limit(const struct audit *audit, const char *limit, uint64_t count)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "limit");
    record_text(&record, "limit", limit);
    record_number(&record, "times", count);
    return write_record(audit, &record);
}

bool audit_review(const struct audit *audit, const struct audit_review *review)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "review");
    record_text(&record, "kind", review->kind);
    record_text(&record, "path", review->path);
    record_text(&record, "key", review->key);
    record_text(&record, "change", review->change);
    record_text(&record, "outcome", review->outcome);
    record_text(&record, "by", review->by);
    record_text(&record, "saved", review->saved);
    return write_record(audit, &record);
}

bool audit_snapshot(const struct audit *audit, const struct audit_snapshot *snapshot)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "snapshot");
    record_text(&record, "kind", snapshot->kind);
    record_text(&record, "error", snapshot->error);
    if (snapshot->error)
        return write_record(audit, &record);
    record_number(&record, "files", snapshot->files);
    record_number(&record, "bytes", snapshot->bytes);
    record_number(&record, "skipped", snapshot->skipped);
    record_number(&record, "duration_ms", snapshot->duration_ms);
    if (snapshot->has_changes) {
        record_number(&record, "added", snapshot->added);
        record_number(&record, "modified", snapshot->modified);
        record_number(&record, "deleted", snapshot->deleted);
    }
    return write_record(audit, &record);
}

bool audit_exec(const struct audit *audit, uint64_t number, char *const *command)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "exec");
    record_number(&record, "number", number);
    record_value(&record, "command", string_array(command));
    return write_record(audit, &record);
}

bool audit_exec_exit(const struct audit *audit, uint64_t number, int status, int64_t ms)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "exec-exit");
    record_number(&record, "number", number);
    record_value(&record, "status", json_integer(status));
    record_value(&record, "ms", json_integer(ms));
    return write_record(audit, &record);
}

bool audit_retry(const struct audit *audit, const char *answer)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "retry");
    record_text(&record, "answer", answer);
    return write_record(audit, &record);
}

bool audit_changed(const struct audit *audit, const char *path)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "changed");
    record_text(&record, "path", path);
    return write_record(audit, &record);
}

/*
 * Reports refusals that the proxy never logged. The proxy holds merged refusals for a second, and
 * longer while the log fails.
 */
static bool report_unrecorded(const struct audit *audit)
{
    const uint64_t count = atomic_exchange(&audit->shared->unrecorded, 0);
    if (count == 0)
        return true;
    AUTO_BUFFER struct buffer record = new_record(audit, "gap");
    record_text(&record, "error", "the proxy ended before it had logged these refusals");
    record_number(&record, "count", count);
    record_number(&record, "lost", count);
    record_number(&record, "denied", count);
    return write_record(audit, &record);
}

bool audit_exit(const struct audit *audit, int status, int64_t ms, bool with_totals)
{
    if (!report_unrecorded(audit))
        return false;
    AUTO_BUFFER struct buffer record = new_record(audit, "exit");
    record_number(&record, "status", (uint64_t)status);
    record_number(&record, "ms", (uint64_t)ms);
    if (with_totals) {
        const struct audit_totals totals = audit_totals(audit);
        record_number(&record, "allowed", totals.allowed);
        record_number(&record, "denied", totals.denied);
        record_number(&record, "sent", totals.sent);
        record_number(&record, "received", totals.received);
    }
    return write_record(audit, &record);
}
