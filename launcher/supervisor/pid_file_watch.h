/*
 * Has init mask each pid file that a server outside the sandbox holds, for as long as that server
 * lives, so that no second server starts inside on the same data. See fs/pid_files.h.
 */
#pragma once

#include "audit/audit.h"
#include "common/message.h"
#include "launcher/fs/pid_files.h"
#include "launcher/supervisor/shared_scan.h"
#include "launcher/terminal/terminal.h"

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
    int channel; /* to init */
    struct pid_files_cursor cursor;
    bool is_outdated; /* the masks may not match the processes */
    struct held_pid_file held[MESSAGE_MAX_PID_FILES];
    struct shared_scan shared;
    struct event *event; /* the next poll, or the shared scan's call to wake up */
    int64_t awake_until_ms;
    void (*on_failure)(void *context, const struct error *error);
    void *context;
};

/* Checks all processes, and masks nothing yet. The fields up to `channel` must be set. */
void pid_file_watch_begin(struct pid_file_watch *watch);

/* Brings the masks up to date. Fails if a pid file cannot be masked, which must end the run. */
bool pid_file_watch_poll(struct pid_file_watch *watch, struct error *error);

/* Keeps the masks up to date from the event loop. `on_failure` must end the run. */
void pid_file_watch_start(struct pid_file_watch *watch, struct event_base *base,
                          void (*on_failure)(void *context, const struct error *error),
                          void *context);

void pid_file_watch_end(struct pid_file_watch *watch);
