/* Chooses the items that `clean` frees, and frees them. */
#pragma once

#include "launcher/clean/inventory.h"
#include "launcher/config/settings.h"

struct sweep_choice {
    bool kinds[ITEM_KIND_COUNT]; /* With none, docs/undo.md says what is freed. */
    struct strings roots;        /* This and the next two choose projects. With none, all count. */
    bool gone;
    bool missing; /* gone, moved or unreachable */
    int64_t age_ms;
    struct snapshot_keep keep;
};

/* Sets each item's `outcome` and `freed` to what sweep_free() would do. Reports each failure. */
void sweep_plan(const struct xdg_dirs *xdg, const struct sweep_choice *choice,
                struct inventory *inventory);

/* Frees the planned items, except those that a run has begun to use. Reports each failure. */
void sweep_free(const struct xdg_dirs *xdg, const struct sweep_choice *choice,
                struct inventory *inventory);
