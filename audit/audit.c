#include "audit/audit.h"

#include "audit/record.h"
#include "audit/value.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

struct audit_state {
    atomic_int failure;
    atomic_bool mid_line; /* the file ends in part of a record */
};

void audit_name_run(char out[AUDIT_RUN_SIZE])
{
    uint16_t salt;
    if (getrandom(&salt, sizeof salt, 0) != sizeof salt)
        error_fatal("cannot get random bytes: %m");
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t used =
        strftime(out, AUDIT_RUN_SIZE, "%Y%m%d-%H%M%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(out + used, AUDIT_RUN_SIZE - used, "-%04x%04x", (unsigned)(now.tv_nsec >> 14), salt);
}

void audit_begin(struct audit *audit, int fd, const char *run)
{
    void *shared = mmap(NULL, sizeof *audit->shared, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *audit =
        (struct audit){.fd = fd, .shared = memory_checked(shared == MAP_FAILED ? NULL : shared)};
    text_copy(audit->run, sizeof audit->run, run);

    struct stat status;
    char last;
    audit->shared->mid_line = fstat(fd, &status) == 0 && status.st_size > 0 &&
                              pread(fd, &last, 1, status.st_size - 1) == 1 && last != '\n';
}

int audit_failure(const struct audit *audit)
{
    return audit->shared->failure;
}

static struct buffer new_record(const struct audit *audit, const char *event)
{
    return record_begin(AUDIT_VERSION, audit->run, event);
}

static bool write_record(const struct audit *audit, struct buffer *record)
{
    record_end(record);
    AUTO_BUFFER struct buffer mended = {0};
    if (audit->shared->mid_line)
        buffer_format(&mended, "\n%.*s", (int)record->length, record->memory);
    const struct reader line = buffer_bytes(mended.length ? &mended : record);

    const ssize_t written = write(audit->fd, line.data, line.length);
    const bool whole = written == (ssize_t)line.length;
    if (written > 0) {
        audit->shared->mid_line = line.data[written - 1] != '\n';
        errno = ENOSPC;
    }
    audit->shared->failure = whole ? 0 : errno;
    return whole;
}

static void set_verdict(struct buffer *record, const struct audit_verdict *verdict)
{
    record_text(record, "verdict", verdict->allowed ? "allow" : "deny");
    record_text(record, "reason", verdict->reason);
    if (verdict->rule_source) {
        AUTO_FREE char *place = memory_format("%s:%u", verdict->rule_source, verdict->rule_line);
        record_text(record, "rule", place);
    }
    record_text(record, "guard", verdict->guard);
    if (verdict->count)
        record_number(record, "count", verdict->count);
}

static json_t *list_of(char *const *words)
{
    json_t *list = json_array();
    for (; *words; words++)
        json_array_append_new(list, value_of_text(*words));
    return list;
}

static json_t *unless_zero(int64_t number)
{
    return number ? json_integer(number) : NULL;
}

static void set_protections(struct buffer *record, const struct audit_start *start)
{
    const struct audit_limits *limits = &start->limits;
    record_text(record, "enforcement", start->enforcement);
    record_text(record, "backend", start->backend);
    record_text(record, "unsandboxed", start->unsandboxed);
    if (start->missing)
        record_value(record, "missing", list_of(start->missing));
    if (start->offer_retry)
        record_value(record, "offer_retry", json_true());
    if (limits->scope)
        record_value(record, "limits",
                     json_pack("{ss so* so* so* so* so*}", "scope", limits->scope, "memory",
                               unless_zero((int64_t)limits->memory), "cpu",
                               unless_zero(limits->cpu_percent), "pids", unless_zero(limits->pids),
                               "cpu_seconds", unless_zero(limits->cpu_seconds), "timeout_ms",
                               unless_zero(limits->timeout_ms)));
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
    record_value(&record, "command", list_of(start->command));
    record_text(&record, "workspace", start->workspace);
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
    return write_record(audit, &record);
}

bool audit_request(const struct audit *audit, const struct audit_request *request,
                   const struct audit_verdict *verdict)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "request");
    record_number(&record, "id", request->id);
    record_text(&record, "host", request->host);
    record_text(&record, "method", request->method);
    record_text(&record, "path", request->path);
    set_verdict(&record, verdict);
    if (request->status)
        record_number(&record, "status", request->status);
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
    return write_record(audit, &record);
}

bool audit_dns(const struct audit *audit, const char *host, const struct audit_verdict *verdict)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "dns");
    record_text(&record, "host", host);
    set_verdict(&record, verdict);
    return write_record(audit, &record);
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

bool audit_reload(const struct audit *audit, const char *file, const char *policy_hash,
                  const char *error)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "reload");
    record_text(&record, "file", file);
    record_text(&record, "outcome", error ? "kept" : "applied");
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
    return write_record(audit, &record);
}

bool audit_remount(const struct audit *audit, const char *path, bool restored)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "remount");
    record_text(&record, "path", path);
    record_text(&record, "outcome", restored ? "restored" : "failed");
    return write_record(audit, &record);
}

bool audit_limit(const struct audit *audit, const char *limit, uint64_t count)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "limit");
    record_text(&record, "limit", limit);
    record_number(&record, "times", count);
    return write_record(audit, &record);
}

bool audit_retry(const struct audit *audit, const char *answer)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "retry");
    record_text(&record, "answer", answer);
    return write_record(audit, &record);
}

bool audit_exit(const struct audit *audit, int status, int64_t ms,
                const struct audit_totals *totals)
{
    AUTO_BUFFER struct buffer record = new_record(audit, "exit");
    record_number(&record, "status", (uint64_t)status);
    record_number(&record, "ms", (uint64_t)ms);
    if (totals) {
        record_number(&record, "allowed", totals->allowed);
        record_number(&record, "denied", totals->denied);
        record_number(&record, "sent", totals->sent);
        record_number(&record, "received", totals->received);
    }
    return write_record(audit, &record);
}
