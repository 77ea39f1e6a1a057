/*
 * Explains a path to the command itself. Unlike access_of(), the answer is the same whether or not
 * a hidden path exists, so it rests on the settings and the path's spelling alone.
 */
#pragma once

#include "launcher/fs/access.h"

/*
 * Removes from the plan the paths that are hidden only because of what was found on the host: the
 * matches of patterns, and the targets of hidden symlinks. The plan is then unfit for mounting.
 */
void access_inside_prepare(const struct grants *grants, struct mount_plan *plan);

/* `text` is absolute and has no dots. The file system is not consulted for it. */
struct path_access access_inside_of(const struct grants *grants, const struct layout *layout,
                                    const char *text);
