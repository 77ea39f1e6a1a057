/*
 * Stands in for git in a sandbox where some tracked file cannot be written.
 *
 * When a checkout cannot replace a file, git goes on and exits with 0. The old content then counts
 * as an edit, and the next `commit -a` reverts the change. The wrapper prevents that accident. It
 * runs inside the sandbox with the command's rights, so it is no barrier to a hostile command.
 *
 *   restrictions  the paths that cannot be written, which review/git_tracked passes in a file
 *   command       the command line, and queries to the real git
 *   forecast      the files that a command would write
 *   marks         makes git leave the restricted files alone
 */
#pragma once

#include <stdbool.h>

#define WRAPPER_FOLDER "/run/sbx-net/git-wrapper"
#define WRAPPER_BIN WRAPPER_FOLDER "/bin"                /* holds the wrapper, as `git` */
#define WRAPPER_RESTRICTIONS WRAPPER_FOLDER "-checkout-" /* and a number, counting from 0 */

/* Tells whether this program is mounted as `git`. */
bool wrapper_is_this_process(void);

/* Returns git's exit status, or 1 for a refusal. */
int wrapper_main(char *const *argv);
