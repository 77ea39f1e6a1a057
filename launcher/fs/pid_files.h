/*
 * Finds the live pid files of well-known servers in the writable folders.
 *
 * Some servers lock their data only with a pid file, and take that file for stale if no process has
 * the pid. In a PID namespace every other server's file looks stale. The search starts from the
 * processes in /proc and their working directories, so no folder is walked.
 */
#pragma once

#include "launcher/fs/grants.h"

/* How often new processes are checked. `pg_ctl start` takes longer than this to return. */
enum { PID_FILES_CHECK_MS = 50 };

/* How often all processes are checked, since some servers write their pid file long after starting.
 */
enum { PID_FILES_FULL_SCAN_MS = 5000 };

struct pid_files_cursor {
    pid_t last_pid;     /* the newest process that has been checked */
    int64_t scanned_ms; /* when all processes were last checked */
};

/* A server's process whose working directory has that server's pid file. */
struct server_process {
    const char *server; /* a name for messages */
    char *pid_file;
    struct stat status; /* of the pid file */
    pid_t pid;
    bool is_named;  /* the file has this process's pid */
    bool is_worker; /* forked by a server that forks only once it has taken the file */
    bool is_inside; /* in the sandbox */
};

struct server_processes {
    struct server_process *items;
    size_t count;
};

#define AUTO_SERVER_PROCESSES __attribute__((cleanup(pid_files_free)))
#define SERVER_PROCESSES_EACH(item, list)                     \
    for (const struct server_process *(item) = (list)->items; \
         (item) && (item) < (list)->items + (list)->count; (item)++)

/*
 * Adds the process `pid` to `out` if it is a server's. `init` is the sandbox's init, or 0. Without
 * `grants`, a server in any folder counts.
 */
void pid_files_check_process(const struct grants *grants, pid_t init, pid_t pid,
                             struct server_processes *out);

/* Does the same for every process that this user may inspect. */
void pid_files_find(const struct grants *grants, pid_t init, struct server_processes *out);

/* Marks all processes so far as checked. pid_files_find() must follow. */
void pid_files_restart(struct pid_files_cursor *cursor);

/* Checks the processes that are newer than the cursor. Fails if it is time to check them all. */
bool pid_files_find_new(const struct grants *grants, pid_t init, struct pid_files_cursor *cursor,
                        struct server_processes *out);

/* Tells whether the process shows that its pid file belongs to a server outside the sandbox. */
bool pid_files_is_held_outside(const struct server_process *process);

void pid_files_free(struct server_processes *processes);
