/*
 * Checks a container's mounts before its command starts. Between the plan and the engine's mount,
 * another run could replace a source with a symlink, to have a hidden folder mounted.
 */
#pragma once

#include "launcher/backend/container/container_mounts.h"

/* Fails unless each mount shows its planned source. `root` is the container's root folder. */
bool mount_check_all(const struct container_mounts *mounts, int root, struct error *error);
