/*
 * A project's allowlist is named after its path. So that its rules follow a folder that is renamed
 * or moved, an index in the state folder lists the paths at which each folder has been used. A
 * folder is identified by its inode number and birth time, which a command cannot choose.
 */
#pragma once

#include "common/memory.h"
#include "launcher/util/xdg.h"

/*
 * The allowlist of the project at `root`: that of its path, or if there is none, that of an earlier
 * path, unless another folder is now there. It need not exist.
 */
char *project_index_list(const struct xdg_dirs *xdg, const char *root);

/* The lists that exist for this folder: that of its path first, then those of its earlier paths. */
struct strings project_index_lists(const struct xdg_dirs *xdg, const char *folder);

/*
 * Adds the project at `root`, and the projects above it, to the index. The first time that it sees
 * a folder at a path, it names any deny rules whose project is gone, as this may be that project.
 */
void project_index_update(const struct xdg_dirs *xdg, const char *root);
