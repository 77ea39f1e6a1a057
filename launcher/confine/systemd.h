/* Asks systemd for a transient scope, which is a cgroup delegated to this process. */
#pragma once

#include "launcher/fs/grants.h"

/*
 * Moves this process into a new scope. Returns the scope's cgroup folder, to be freed, or NULL.
 * systemd removes the scope when its last process exits.
 */
char *systemd_enter_scope(const struct grants *grants);
