/* Carries out the mount plan in this mount namespace. Any failure ends the process. */
#pragma once

#include "launcher/backend/native/overmounts.h"

enum own_tmpfs { OWN_ROOT, OWN_SCRATCH, OWN_TEMP, OWN_TMPFS_COUNT };

enum { MOUNTS_KEPT_PARENTS = 8 };

/* A folder of the new root in which entries are mounted. */
struct mount_parent {
    char *path; /* NULL in an unused slot */
    int fd;
    bool is_ours; /* it is in one of our tmpfs mounts or volumes */
};

struct mounts {
    const struct mount_plan *plan;
    int host;                           /* the old root */
    int *trees;                         /* for each entry of the plan, its mount or -1 */
    dev_t own_devices[OWN_TMPFS_COUNT]; /* our tmpfs mounts, where we may create files */
    struct overmounts overmounts;
    struct mount_parent parents[MOUNTS_KEPT_PARENTS];
    size_t parents_opened;
};

/* Clones the mounts that stay writable, then makes all of the host's mounts read-only. */
void mounts_begin(struct mounts *mounts, const struct mount_plan *plan);

/* Builds the new root, pivots into it, and detaches the old root. */
void mounts_finish(struct mounts *mounts);
