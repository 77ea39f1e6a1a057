/* Plans the read-only mounts inside writable folders. */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* A file that the run itself relies on. No option can make such a file writable. */
struct fixed_file {
    char *path;
    const char *role; /* such as "the audit log" */
};

struct fixed_files {
    struct fixed_file *items;
    size_t count;
};

/*
 * Adds read-only mounts for the `readonly` grants and the `overridable` paths, except where --write
 * names the path, and always for the `fixed` files. Resolves the paths in `fixed` in place.
 */
bool readonly_plan(const struct grants *grants, const struct strings *overridable,
                   struct fixed_files *fixed, struct mount_plan *plan, struct error *error);

/* Pins the symlinks that lead to a path, so that the command cannot replace them. */
void readonly_pin_links(const struct grants *grants, const struct path *path,
                        struct mount_plan *plan);
