/* The file that a run's audit log goes to. */
#pragma once

#include "audit/audit.h"
#include "launcher/run/config.h"
#include "launcher/supervisor/syslog.h"

struct run_log {
    struct path file;
    struct audit audit; /* its `run` is the run's name */
    struct syslog syslog;
    int64_t started_ms;
};

/* Names the run, and opens the --log file or else a new one. */
bool run_log_open(struct run_log *log, const struct run_config *config, struct error *error);

/* Writes the `exit` record, and says so on stderr if that or the system log fails. */
void run_log_close(struct run_log *log, int status, bool with_totals);
