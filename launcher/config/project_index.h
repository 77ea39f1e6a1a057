/*
 * A project's allowlist is named after the project's path. So that the rules follow a folder that
 * is renamed or moved, an index in the state folder lists the paths at which each folder has been
 * used. A folder is identified by its inode number and birth time, which a command cannot choose.
 */
#pragma once

#include "common/memory.h"
#include "launcher/util/xdg.h"

/*
 * Returns the path of the allowlist of the project at `root`; the file need not exist. If the
 * current path has no allowlist, the allowlist of an earlier path is used, unless another folder is
 * now at that earlier path.
 */
char *project_index_list(const struct xdg_dirs *xdg, const char *root);

/* Returns the folder's existing allowlists: first for its current path, then for earlier paths. */
struct strings project_index_lists(const struct xdg_dirs *xdg, const char *folder);

/* Returns the last known location of the project whose path has this sha256_file_name(), or NULL.
 */
char *project_index_location(const struct xdg_dirs *xdg, const char *name);

/* Tells whether the folder that is now at `folder` has been used at the path `earlier`. */
bool project_index_was_at(const struct xdg_dirs *xdg, const char *folder, const char *earlier);

/*
 * Adds the project at `root`, and the projects above it, to the index. When a folder is first seen
 * at a path, reports any deny rules whose project is gone, as this folder may be that project.
 */
void project_index_update(const struct xdg_dirs *xdg, const char *root);
