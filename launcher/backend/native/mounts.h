/* Builds the planned tree in this mount namespace. Any failure ends the process. */
#pragma once

#include "launcher/backend/native/overmounts.h"

enum own_tmpfs { OWN_ROOT, OWN_SCRATCH, OWN_TEMP, OWN_TMPFS_COUNT };

struct mounts {
    const struct mount_plan *plan;
    int host;                           /* the old root */
    int *trees;                         /* for each node */
    dev_t own_devices[OWN_TMPFS_COUNT]; /* the only file systems in which we make anything */
    struct overmounts overmounts;
};

/* Sets the writable trees aside, then makes all of the host's mounts read-only. */
void mounts_begin(struct mounts *mounts, const struct mount_plan *plan);

/* Builds the new root, moves into it, and lets go of the old one. */
void mounts_finish(struct mounts *mounts);
