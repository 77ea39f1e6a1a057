/*
 * Copies a run's records to the system log. They are read back from the file, so the proxy needs no
 * Unix socket, and a slow system log holds up nothing and loses nothing.
 */
#pragma once

#include "audit/audit.h"
#include "audit/scan.h"

struct syslog {
    const char *run; /* the run's name; NULL without --syslog */
    struct scan scan;
    int socket;
    struct buffer message; /* a message that the socket has not accepted yet */
    bool behind;           /* there is more to send as soon as the socket is writable */
};

/* Starts at the current end of the audit log. Fails if no system log is listening. */
bool syslog_open(struct syslog *syslog, const struct audit *audit, struct error *error);

/* Sends a bounded number of new records, and never blocks. */
void syslog_send(struct syslog *syslog);

/* Sends the remaining records and closes. Fails if the system log stops accepting them. */
bool syslog_close(struct syslog *syslog, struct error *error);
