/*
 * Copies a run's records to the system log. They are read back from the file, so the proxy needs no
 * Unix socket, and a slow system log holds up nothing and loses nothing.
 */
#pragma once

#include "audit/audit.h"
#include "audit/scan.h"

struct syslog {
    const char *run; /* NULL unless it is in use */
    struct scan scan;
    int socket;
    struct buffer message; /* the one that the socket had no room for */
    bool behind;           /* there is more to send as soon as the socket is writable */
};

/* Starts at the present end of the log. Fails if no system log is listening. */
bool syslog_open(struct syslog *syslog, const struct audit *audit, struct error *error);

/* Sends some of what is new, and never waits. */
void syslog_send(struct syslog *syslog);

/* Sends the rest. Fails if the system log stops taking it. */
bool syslog_close(struct syslog *syslog, struct error *error);
