/*
 * Overmounts protect single paths: pins, read-only mounts, private copies and masks. The kernel
 * drops a mount when the host replaces or removes the file under it. So init mounts each overmount
 * at the start, and again whenever the mount is gone.
 */
#pragma once

#include "launcher/fs/mount_plan.h"

struct overmounts {
    int root;        /* the sandbox's root */
    int scratch;     /* a folder of ours that the command cannot reach */
    unsigned serial; /* for unique names in the scratch folder */
    ino_t *inodes; /* for each entry of the plan: what was last mounted on, or 0 if it is missing */
};

enum overmounts_outcome { OVERMOUNTS_INTACT, OVERMOUNTS_MOUNTED, OVERMOUNTS_FAILED };

/* Makes the empty file and the empty folder that masks are bind mounts of. */
bool overmounts_init(struct overmounts *overmounts, const struct mount_plan *plan, int root,
                     int scratch);

/* Mounts the plan's entry at `index`. A missing path counts as intact, and is left for later. */
enum overmounts_outcome overmounts_mount(struct overmounts *overmounts,
                                         const struct mount_plan *plan, size_t index);

/* Like overmounts_mount(), but does nothing if the overmount is still in place. */
enum overmounts_outcome overmounts_remount(struct overmounts *overmounts,
                                           const struct mount_plan *plan, size_t index);

/* Writes a file in the scratch folder. Returns a detached mount of it, or -1 with errno set. */
int overmounts_new_file(struct overmounts *overmounts, struct reader content);

/* Masks an open file that is not in the plan. Returns the new mount, or -1 with errno set. */
int overmounts_mask_file(const struct overmounts *overmounts, int target);
