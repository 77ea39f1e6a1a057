/*
 * Wrappers for the kernel's descriptor-based mount API. None follows a symlink, and each sets errno
 * on failure. A `tree` of -1 fails without changing errno, which keeps the earlier cause.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Opens an absolute path beneath `root` as O_PATH. Only its last component may be a link. */
int mount_api_open(int root, const char *path);

/* Makes a detached copy of the mounts at `name` in `folder`, or at `folder` itself with "". */
int mount_api_clone(int folder, const char *name);

/* Makes a detached file system. `options` holds keys and values in turn, and ends with NULL. */
int mount_api_new(const char *type, const char *const *options, unsigned attributes);

/* Mounts a detached tree on `name` in `folder`, or on `folder` itself with "". */
bool mount_api_attach(int tree, int folder, const char *name);

/* Sets MOUNT_ATTR_ flags on this mount, and with `recursive` on all mounts beneath it. */
bool mount_api_restrict(int tree, uint64_t attributes, bool recursive);

/*
 * Makes an empty folder or file, whichever `tree` can be mounted on, unless there is one already.
 * Anything else of that name is removed.
 */
bool mount_api_make_mount_point(int tree, int folder, const char *name);

/* Makes the mount point, and attaches the tree there. */
bool mount_api_make_and_attach(int tree, int folder, const char *name);
