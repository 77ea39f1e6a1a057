/*
 * Pins, locks and masks. Each is a mount, and the kernel drops a mount when the host replaces or
 * removes the file under it. So init lays them at the start, and again whenever one is gone.
 */
#pragma once

#include "launcher/fs/mount_plan.h"

struct overmounts {
    int root;
    int scratch; /* a folder of ours that the command cannot reach */
    unsigned serial;
    ino_t *pinned_inodes; /* for each node of the plan */
};

enum overmounts_outcome { OVERMOUNTS_INTACT, OVERMOUNTS_MOUNTED, OVERMOUNTS_FAILED };

/* Makes the empty things that masks are copies of. */
bool overmounts_init(struct overmounts *overmounts, const struct mount_plan *plan, int root,
                     int scratch);

/* Lays the guard at this place in the plan. One whose path is missing is left for later. */
enum overmounts_outcome overmounts_mount(struct overmounts *overmounts,
                                         const struct mount_plan *plan, size_t index);

/* Lays it again if it is gone. */
enum overmounts_outcome overmounts_remount(struct overmounts *overmounts,
                                           const struct mount_plan *plan, size_t index);
