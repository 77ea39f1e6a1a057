/*
 * The native back end. It forks init, the first process of the new namespaces, which builds the
 * sandbox from the inside and then starts the command.
 *
 *   native          the back end's operations, and the order of init's set-up
 *   namespaces      makes the namespaces, with `clone` in place of fork
 *   mounts          builds the root from the mount plan, with the system calls in `mount_api`
 *   overmounts      the mounts that protect single paths, which init keeps in place
 *   new_worktrees   makes the metadata of worktrees that the host adds during the run read-only
 *   init            init's event loop
 *   exec            confines the command's process, with `landlock_rules`, and executes the command
 *   probe           tests which layers work on this machine
 *   diagnose        explains why namespaces or mounts fail
 */
#pragma once

#include "launcher/backend/backend.h"

extern const struct backend_ops NATIVE_BACKEND;
