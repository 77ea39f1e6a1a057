/*
 * Has init mask each pid file that a server outside the sandbox holds, for as long as that server
 * lives, so that no second server starts inside on the same data. See fs/pid_files.h.
 */
#pragma once

#include "audit/audit.h"
#include "common/message.h"
#include "launcher/fs/pid_files.h"
#include "launcher/terminal/terminal.h"

/* How often new processes are checked. `pg_ctl start` takes longer than this to return. */
enum { PID_FILE_WATCH_MS = 50 };

struct held_pid_file {
    char *path; /* NULL in a free slot */
    int fd;     /* keeps the inode's number from being used again */
    struct stat status;
    pid_t holder;
};

struct pid_file_watch {
    const struct grants *grants; /* NULL if the sandbox cannot mask files */
    const struct audit *audit;
    struct terminal *terminal;
    pid_t init;
    int channel;        /* to init */
    pid_t last_pid;     /* the newest process that has been checked */
    int64_t scanned_ms; /* when all processes were last checked */
    bool is_outdated;   /* the masks may not match the processes */
    struct held_pid_file held[MESSAGE_MAX_PID_FILES];
};

/* Checks all processes, and masks nothing yet. The fields up to `channel` must be set. */
void pid_file_watch_begin(struct pid_file_watch *watch);

/* Brings the masks up to date. Fails if a pid file cannot be masked, which must end the run. */
bool pid_file_watch_poll(struct pid_file_watch *watch, struct error *error);

void pid_file_watch_end(struct pid_file_watch *watch);
