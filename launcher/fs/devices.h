/* The host's devices that `device` and `gpu` pass into the sandbox. */
#pragma once

#include "launcher/fs/grants.h"

/* Checks that the path is a device under /dev that this user may open. */
bool devices_check(const struct path *path, struct error *error);

/* With `gpu`, adds this machine's GPU devices to the grants, except those that a `hide` covers. */
bool devices_add_gpus(struct grants *grants, struct error *error);
