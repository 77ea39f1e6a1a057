/*
 * Writes the audit log: JSON Lines, with one write() for each record, on a descriptor in append
 * mode that the supervisor and the proxy share. A call that returns false has not written a
 * complete record, and leaves the cause in errno. A NULL text or a zero number leaves an optional
 * field out.
 *
 * The run's totals are kept in shared memory, so that they outlive the proxy. Records that cannot
 * be written are counted there too, and a `gap` record reports them once writing works again.
 *
 *   audit    the fields of each event, the totals and the gaps
 *   record   formats one record as JSON
 *   append   writes one line, also after a partial line
 *   scan     reads records back
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { AUDIT_VERSION = 1, AUDIT_RUN_SIZE = 32 };

struct audit {
    int fd;
    char run[AUDIT_RUN_SIZE];
    bool has_other_writers;     /* the caller sets this for a file that is not the run's own */
    struct audit_state *shared; /* the same memory in both processes */
};

struct audit_verdict {
    bool allowed;
    const char *reason;
    const char *rule_source;
    unsigned rule_line;
    const char *address_class; /* what kind of address was refused */
    uint64_t count;            /* how many repeats are merged into this record */
};

struct audit_limits {
    const char *scope; /* NULL if the run has no limits */
    uint64_t memory;
    int cpu_percent;
    int pids;
    int cpu_seconds;
    int64_t timeout_ms;
};

struct audit_start {
    char *const *command;
    const char *workspace;
    const char *project;
    const char *user;
    const char *policy_hash;
    const char *approval;
    int landlock_abi;
    bool capture;
    bool all_sockets_covered;
    bool nested_userns;
    const char *read_scope; /* NULL if there is no sandbox, and so none of these protections */
    const char *enforcement;
    const char *backend;
    const char *unsandboxed; /* the name of an exempt program */
    const char *listen;      /* the address of a standalone proxy */
    char *const *missing;    /* the missing protection layers; ends with NULL */
    bool offer_retry;
    bool strict;
    struct audit_limits limits;
};

struct audit_dns {
    const char *host;
    const char *type;    /* NULL for an address */
    const char *service; /* may be NULL */
};

struct audit_connect {
    uint64_t id;
    const char *via;
    const char *host;
    uint16_t port;
    const char *claimed; /* the SNI or Host that caused a refusal */
    const char *client;
    const char *program;
};

struct audit_request {
    uint64_t id;
    const char *host;
    const char *method;
    const char *path;
    unsigned status;
    char *const *refs; /* these two lists end with NULL, or are NULL */
    char *const *mutations;
    size_t omitted; /* how many more there were */
};

struct audit_close {
    uint64_t id;
    const char *address;
    const char *sni;
    uint64_t sent;
    uint64_t received;
    int64_t ms;
    const char *error;
};

struct audit_approval {
    const char *host;
    uint16_t port;
    const char *program;
    const char *answer;
    const char *by;
    bool allowed;
};

struct audit_totals {
    uint64_t allowed;
    uint64_t denied;
    uint64_t sent;
    uint64_t received;
};

/* Generates a name for a run. Names sort by the time of their creation. */
void audit_name_run(char out[AUDIT_RUN_SIZE]);

/* Starts writing to `fd`, which must be readable too. Call this function before forking. */
void audit_begin(struct audit *audit, int fd, const char *run);

/* Returns the errno of the last write, or 0 if the write succeeded. */
int audit_failure(const struct audit *audit);

/* Writes the `gap` record, if one is due. Every function that writes a record does so first. */
bool audit_report_gap(const struct audit *audit);

/* Adds a refusal to the totals. The refusal counts as unrecorded until audit_mark_recorded. */
void audit_count_refusal(const struct audit *audit);
void audit_mark_recorded(const struct audit *audit, uint64_t refusals);

struct audit_totals audit_totals(const struct audit *audit);

bool audit_start(const struct audit *audit, const struct audit_start *start);
bool audit_connect(const struct audit *audit, const struct audit_connect *connect,
                   const struct audit_verdict *verdict);

/*
 * Records that a request is about to be sent. The record has the rule but no verdict, so that the
 * log has only one verdict for each request.
 */
bool audit_request_start(const struct audit *audit, const struct audit_request *request,
                         const struct audit_verdict *verdict);

bool audit_request(const struct audit *audit, const struct audit_request *request,
                   const struct audit_verdict *verdict);
bool audit_close(const struct audit *audit, const struct audit_close *close);
bool audit_dns(const struct audit *audit, const struct audit_dns *dns,
               const struct audit_verdict *verdict);
bool audit_approval(const struct audit *audit, const struct audit_approval *approval);

/* `outcome` is "applied", "partial" or "kept". `error` may be NULL. */
bool audit_reload(const struct audit *audit, const char *file, const char *outcome,
                  const char *policy_hash, const char *error);

bool audit_forward(const struct audit *audit, const char *via, uint16_t port, uint16_t inner_port);

/* Records what became of a link that the command wanted opened. `callback_port` may be 0. */
bool audit_link(const struct audit *audit, const char *url, uint16_t callback_port,
                const char *outcome);

bool audit_remount(const struct audit *audit, const char *path, bool restored);

/* Records what was done about the pid file of a server outside the sandbox. */
bool audit_pid_file(const struct audit *audit, const char *path, const char *outcome);

/* Record the start and the end of a command of `sbx-net exec`. `number` counts those from 1. */
bool audit_exec(const struct audit *audit, uint64_t number, char *const *command);
bool audit_exec_exit(const struct audit *audit, uint64_t number, int status, int64_t ms);

/* Records a run of a --secret-command during the run. `failure` is NULL if it gave a value. */
bool audit_secret_refresh(const struct audit *audit, const char *name, const char *failure);

struct audit_program {
    uint64_t pid;
    const char *path;
    char *const *command; /* ends with NULL, or is NULL if there are no words */
    bool is_cut;
    const char *cwd;
    const char *caller; /* the name of the process until now */
};

bool audit_program(const struct audit *audit, const struct audit_program *program);

struct audit_file {
    const char *path;
    const char *access; /* "read" or "write" */
    const char *reason; /* "hidden" or "read-only" */
    const char *program;
};

/* Records a refused file access, which does not count in the run's totals. */
bool audit_file(const struct audit *audit, const struct audit_file *file);

bool audit_limit(const struct audit *audit, const char *limit, uint64_t count);

struct audit_review {
    const char *kind; /* "git-folder", "git-config", "git-hook" or "protect" */
    const char *path;
    const char *key;     /* of git's config */
    const char *change;  /* how the path had changed */
    const char *outcome; /* such as "kept", "restored", "neutralised", "adopted" or "private" */
    const char *by;      /* "terminal", if the user chose */
    const char *saved;   /* where the version that was replaced is now */
};

bool audit_review(const struct audit *audit, const struct audit_review *review);
struct audit_snapshot {
    const char *kind;  /* "before", "during" or "after" */
    const char *error; /* if this is set, the snapshot failed, and there are no numbers */
    uint64_t files;
    uint64_t bytes;
    uint64_t skipped;
    uint64_t duration_ms;
    bool has_changes; /* the next three count the files that the run changed */
    uint64_t added;
    uint64_t modified;
    uint64_t deleted;
};

bool audit_snapshot(const struct audit *audit, const struct audit_snapshot *snapshot);
bool audit_retry(const struct audit *audit, const char *answer);

/* Records a change, during the run, to a file that can make the host run code. */
bool audit_changed(const struct audit *audit, const char *path);

/* A run without a proxy has no totals. Refusals that are still unrecorded get a `gap` record. */
bool audit_exit(const struct audit *audit, int status, int64_t ms, bool with_totals);
