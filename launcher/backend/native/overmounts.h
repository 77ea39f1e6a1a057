/*
 * Pins, locks and masks. Each is a mount, and the kernel drops a mount when the host replaces or
 * removes the file under it. So init lays them at the start, and again whenever one is gone.
 */
#pragma once

#include "launcher/fs/mount_plan.h"

struct guards {
    int root;
    int workshop; /* a folder of ours that the command cannot reach */
    unsigned serial;
    ino_t *pinned; /* for each node of the plan */
};

enum guards_outcome { GUARDS_INTACT, GUARDS_LAID, GUARDS_FAILED };

/* Makes the empty things that masks are copies of. */
bool guards_init(struct guards *guards, const struct plan *plan, int root, int workshop);

/* Lays the guard at this place in the plan. One whose path is missing is left for later. */
enum guards_outcome guards_lay(struct guards *guards, const struct plan *plan, size_t index);

/* Lays it again if it is gone. */
enum guards_outcome guards_mend(struct guards *guards, const struct plan *plan, size_t index);
