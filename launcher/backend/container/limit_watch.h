/* Checks the limits that an engine was asked to set, and notes which the container has hit. */
#pragma once

#include "launcher/confine/limits.h"

#include <poll.h>

enum { LIMIT_WATCH_FDS = 2 };

struct limit_watch {
    char *cgroup; /* the container's, or NULL if no cgroup enforces the limits */
};

/* Fails if the cgroup of this process, in the container, lacks a limit. An engine only warns. */
bool limit_watch_begin(struct limit_watch *watch, const struct limit_state *limit_state,
                       pid_t container);

/* Fills the entries for poll() that report the cgroup's events. */
void limit_watch_open(const struct limit_watch *watch, struct pollfd fds[LIMIT_WATCH_FDS]);

/* After poll(), returns the HIT_ flags of the limits that have been hit. */
unsigned limit_watch_check(const struct limit_watch *watch, struct pollfd fds[LIMIT_WATCH_FDS]);
