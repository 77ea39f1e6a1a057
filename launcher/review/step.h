/* What each step of the review is given. */
#pragma once

#include "audit/audit.h"
#include "launcher/fs/layout.h"

/* Before the command starts. A step records what it needs in files of its own in `journal`. */
struct review_start {
    const char *journal; /* the folder */
    const struct grants *grants;
    const struct layout *layout;
};

/*
 * After every process of the sandbox has ended. A step has only its files in `journal` to go by, as
 * it may run in a later command, in any folder. Those files may be missing or cut short, if the run
 * was killed before its command started. A step may run again, so it must be safe to repeat.
 */
struct review_end {
    const char *journal;
    const char *run;
    const struct xdg_dirs *xdg;
    const struct audit *audit; /* the run's log */
    bool can_ask;              /* a user is at the terminal */
    bool was_killed;           /* this is a later command, and the host may have been used since */
    bool quiet;
};
