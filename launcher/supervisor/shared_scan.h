/*
 * Lets one run look for new servers on behalf of all runs of this user. No kernel interface tells
 * an ordinary user that a process has started, so /proc has to be polled, but only once.
 *
 * The run that binds an abstract socket is the leader. It hands each subscriber a timerfd, and
 * postpones that timer after each poll. The timer expires at once if a server appears or goes, and
 * soon if the leader is stopped or killed. So a subscriber sleeps only while somebody polls for it.
 */
#pragma once

#include "launcher/fs/pid_files.h"

#include <event2/event.h>

/* All zero but `base` is a run that neither leads nor has asked the leader. */
struct shared_scan {
    struct event_base *base;
    struct event *listener; /* NULL unless this run leads */
    struct event *tick;
    int timer;
    struct pid_files_cursor cursor;
    char *servers; /* what the last full scan found, as text to compare */
    bool has_asked;
    int request; /* the connection on which the leader's reply is due */
};

/*
 * Returns a descriptor that becomes readable when the caller has to poll for itself again. Returns
 * -1 if there is none yet, and a later call may then succeed. Never blocks.
 */
int shared_scan_subscribe(struct shared_scan *scan);

/* Gives up the lead, if this run has it, and wakes the subscribers. */
void shared_scan_stop(struct shared_scan *scan);
