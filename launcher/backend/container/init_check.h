/* Checks from the host that an engine has confined a container's first process as it was told. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/*
 * Returns the id of the process that connected `channel`. Returns -1 unless that process has the
 * user's uid, no further group, no capability, no_new_privs, and a PID namespace of its own.
 */
pid_t init_check_peer(int channel, struct error *error);
