/* Looks at a mount's source, and makes mount points, without ever following a symlink. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Returns an O_PATH descriptor, or -1. A symlink anywhere in the path gives ELOOP. */
int mount_points_open(const char *path);

/* Like stat(), with the same rule. */
bool mount_points_identify(const char *path, struct stat *out);

/*
 * Makes an empty file or folder at `path`, which starts with a slash, under `root`. Whatever else
 * is in the way gets replaced, unless it is a folder with contents: a command may have left it.
 */
bool mount_points_make(const char *root, const char *path, bool is_folder);

/* The same for a symlink. A folder that is there stays. */
bool mount_points_link(const char *root, const char *path, const char *target);
