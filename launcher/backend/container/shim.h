/*
 * The process that takes init's place toward the supervisor when the command runs in a container.
 * It has Podman set the container up, puts our router in its network namespace while the command
 * has yet to start, and removes it in the end, also when the supervisor is killed.
 */
#pragma once

#include "launcher/backend/backend.h"

extern const struct backend_ops PODMAN_BACKEND;
