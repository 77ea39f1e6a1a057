/* What stays read-only inside writable trees. */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* A file that the run itself relies on, so that no option makes it writable. */
struct fixed_file {
    char *path;
    const char *role; /* such as "the audit log" */
};

struct fixed_files {
    struct fixed_file *items;
    size_t count;
};

/*
 * Locks the `readonly` grants and `liftable`, unless --write names one, and `fixed` in any case.
 * Leaves the paths in `fixed` resolved.
 */
bool readonly_plan(const struct grants *grants, const struct strings *overridable,
                   struct fixed_files *fixed, struct mount_plan *plan, struct error *error);

/* Keeps the links that lead to a path from being replaced. */
void readonly_pin_links(const struct grants *grants, const struct path *path,
                        struct mount_plan *plan);
