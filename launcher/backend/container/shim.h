/*
 * The process that takes init's place toward the supervisor when the command runs in a container.
 * It has Podman set the container up, puts our router in its network namespace while the command
 * has yet to start, and removes it in the end, also when the supervisor is killed.
 */
#pragma once

#include "launcher/backend/container/podman.h"

/* Returns its process id, or -1. It ends once its channel is closed. */
pid_t shim_start(const struct sandbox_spec *sandbox, const struct grants *grants,
                 const struct subprocess *engine, const char *run, struct error *error);
