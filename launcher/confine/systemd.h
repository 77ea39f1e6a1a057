/* A transient scope from systemd, as a cgroup that is delegated to this process. */
#pragma once

#include "launcher/fs/grants.h"

/* Moves this process into one, and returns its folder, or NULL. It goes when its last process does.
 */
char *systemd_enter_scope(const struct grants *grants);
