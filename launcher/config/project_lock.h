/*
 * Keeps `clean` from removing a project's state while a run uses it. Each project has one byte of a
 * lock file in the state folder, which its runs lock for reading and `clean` for writing.
 */
#pragma once

#include "launcher/util/xdg.h"

/* Marks the project at `root` as in use until this process ends. Waits for a `clean` under way. */
bool project_lock_share(const struct xdg_dirs *xdg, const char *root, struct error *error);

/*
 * Locks the project whose root has this sha256_file_name() or, with NULL, all projects. Returns a
 * descriptor that holds the lock, or -1 with errno set, to EAGAIN if the project is in use.
 */
int project_lock_take(const struct xdg_dirs *xdg, const char *name);
