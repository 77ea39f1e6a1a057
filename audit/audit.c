#include "audit/audit.h"

#include "audit/value.h"
#include "common/buffer.h"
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

static void set(json_t *record, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(record, key, value) < 0)
        memory_checked(NULL);
}

static void set_text(json_t *record, const char *key, const char *text)
{
    if (text)
        set(record, key, value_of_text(text));
}

static void set_number(json_t *record, const char *key, uint64_t number)
{
    set(record, key, json_integer((json_int_t)number));
}

static json_t *new_record(const struct audit *audit, const char *event)
{
    struct timespec now;
    struct tm parts;
    char time[sizeof "2000-01-01T00:00:00.000Z"];
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t used = strftime(time, sizeof time, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(time + used, sizeof time - used, ".%03uZ", (unsigned)(now.tv_nsec / 1000000));

    json_t *record = json_object();
    set_number(record, "v", AUDIT_VERSION);
    set_text(record, "time", time);
    set_text(record, "run", audit->run);
    set_text(record, "event", event);
    return record;
}

static int add_to_line(const char *bytes, size_t length, void *line)
{
    buffer_add(line, bytes, length);
    return 0;
}

static bool write_record(const struct audit *audit, json_t *record)
{
    AUTO_BUFFER struct buffer line = {0};
    if (audit->shared->mid_line)
        buffer_add(&line, "\n", 1);
    if (json_dump_callback(record, add_to_line, &line, JSON_COMPACT | JSON_ENSURE_ASCII) < 0)
        memory_checked(NULL);
    buffer_add(&line, "\n", 1);
    json_decref(record);

    const ssize_t written = write(audit->fd, line.memory, line.length);
    const bool whole = written == (ssize_t)line.length;
    if (written > 0) {
        audit->shared->mid_line = line.memory[written - 1] != '\n';
        errno = ENOSPC;
    }
    audit->shared->failure = whole ? 0 : errno;
    return whole;
}

static void set_verdict(json_t *record, const struct audit_verdict *verdict)
{
    set_text(record, "verdict", verdict->allowed ? "allow" : "deny");
    set_text(record, "reason", verdict->reason);
    if (verdict->rule_source) {
        AUTO_FREE char *place = memory_format("%s:%u", verdict->rule_source, verdict->rule_line);
        set_text(record, "rule", place);
    }
    set_text(record, "guard", verdict->guard);
    if (verdict->count)
        set_number(record, "count", verdict->count);
}

bool audit_start(const struct audit *audit, const struct audit_start *start)
{
    json_t *command = json_array();
    for (char *const *word = start->command; *word; word++)
        json_array_append_new(command, value_of_text(*word));
    struct utsname system;
    uname(&system);

    json_t *record = new_record(audit, "start");
    set(record, "command", command);
    set_text(record, "workspace", start->workspace);
    set_text(record, "user", start->user);
    set_text(record, "hostname", system.nodename);
    set_text(record, "version", SBX_NET_VERSION);
    set_text(record, "policy", start->policy_hash);
    set_text(record, "approval", start->approval);
    set(record, "protections",
        json_pack("{si sb ss sb ss}", "landlock_abi", start->landlock_abi, "capture",
                  start->capture, "host_sockets",
                  start->all_sockets_covered ? "all" : "known-at-start", "nested_userns",
                  start->nested_userns, "read_scope", start->read_scope));
    return write_record(audit, record);
}

bool audit_connect(const struct audit *audit, const struct audit_connect *connect,
                   const struct audit_verdict *verdict)
{
    json_t *record = new_record(audit, "connect");
    set_number(record, "id", connect->id);
    set_text(record, "via", connect->via);
    set_text(record, "host", connect->host);
    set_number(record, "port", connect->port);
    set_verdict(record, verdict);
    set_text(record, "claimed", connect->claimed);
    return write_record(audit, record);
}

bool audit_request(const struct audit *audit, const struct audit_request *request,
                   const struct audit_verdict *verdict)
{
    json_t *record = new_record(audit, "request");
    set_number(record, "id", request->id);
    set_text(record, "host", request->host);
    set_text(record, "method", request->method);
    set_text(record, "path", request->path);
    set_verdict(record, verdict);
    if (request->status)
        set_number(record, "status", request->status);
    return write_record(audit, record);
}

bool audit_close(const struct audit *audit, const struct audit_close *close)
{
    json_t *record = new_record(audit, "close");
    set_number(record, "id", close->id);
    set_text(record, "address", close->address);
    set_text(record, "sni", close->sni);
    set_number(record, "sent", close->sent);
    set_number(record, "received", close->received);
    set_number(record, "ms", (uint64_t)close->ms);
    set_text(record, "error", close->error);
    return write_record(audit, record);
}

bool audit_dns(const struct audit *audit, const char *host, const struct audit_verdict *verdict)
{
    json_t *record = new_record(audit, "dns");
    set_text(record, "host", host);
    set_verdict(record, verdict);
    return write_record(audit, record);
}

bool audit_approval(const struct audit *audit, const struct audit_approval *approval)
{
    json_t *record = new_record(audit, "approval");
    set_text(record, "host", approval->host);
    set_number(record, "port", approval->port);
    set_text(record, "program", approval->program);
    set_text(record, "answer", approval->answer);
    set_text(record, "by", approval->by);
    set_text(record, "outcome", approval->allowed ? "allowed" : "refused");
    return write_record(audit, record);
}

bool audit_reload(const struct audit *audit, const char *file, const char *policy_hash,
                  const char *error)
{
    json_t *record = new_record(audit, "reload");
    set_text(record, "file", file);
    set_text(record, "outcome", error ? "kept" : "applied");
    set_text(record, "policy", policy_hash);
    set_text(record, "error", error);
    return write_record(audit, record);
}

bool audit_forward(const struct audit *audit, const char *via, uint16_t port, uint16_t inner_port)
{
    json_t *record = new_record(audit, "forward");
    set_text(record, "via", via);
    set_text(record, "host", "localhost");
    set_number(record, "port", port);
    set_number(record, "inner_port", inner_port);
    return write_record(audit, record);
}

bool audit_remount(const struct audit *audit, const char *path, bool restored)
{
    json_t *record = new_record(audit, "remount");
    set_text(record, "path", path);
    set_text(record, "outcome", restored ? "restored" : "failed");
    return write_record(audit, record);
}

bool audit_exit(const struct audit *audit, int status, int64_t ms,
                const struct audit_totals *totals)
{
    json_t *record = new_record(audit, "exit");
    set_number(record, "status", (uint64_t)status);
    set_number(record, "ms", (uint64_t)ms);
    if (totals) {
        set_number(record, "allowed", totals->allowed);
        set_number(record, "denied", totals->denied);
        set_number(record, "sent", totals->sent);
        set_number(record, "received", totals->received);
    }
    return write_record(audit, record);
}
