/*
 * Lists what is in the state folder, for `sbx-net clean`. The rest of this folder:
 *   disk     measures and removes hostile trees
 *   owners   the projects that the items belong to, and whether they still exist
 *   in_use   tells which items a run needs
 *   sweep    chooses the items to free, and frees them
 *   report   prints the items and the choice
 */
#pragma once

#include "launcher/clean/disk.h"
#include "launcher/clean/owners.h"

/* An item gets such a name before it is removed, so that no run finds half of a cache. */
#define INVENTORY_LEFTOVER_PREFIX ".removing-"

enum item_kind {
    ITEM_SNAPSHOTS,
    ITEM_CACHES,
    ITEM_LOGS,
    ITEM_SAVED,
    ITEM_GIT_COPIES,
    ITEM_AGENTS,
    ITEM_OTHER, /* indexes and journals, which protect later runs and are never freed */
    ITEM_KIND_COUNT
};

enum item_outcome { OUTCOME_KEEP, OUTCOME_FREE, OUTCOME_IN_USE, OUTCOME_MOUNT, OUTCOME_FAILED };

struct item {
    enum item_kind kind;
    char *path;
    char *run;                 /* for a log or saved files; otherwise NULL */
    const struct owner *owner; /* NULL if there is none, or none is known */
    struct disk_usage usage;
    bool is_leftover; /* of an interrupted `clean` */
    enum item_outcome outcome;
    uint64_t freed; /* in bytes; part of a snapshot store may stay */
};

struct inventory {
    struct item *items;
    size_t count;
    struct owners owners;
};

#define AUTO_INVENTORY __attribute__((cleanup(inventory_free)))

/* `roots` has the paths of projects that may be known from nowhere else. */
bool inventory_take(const struct xdg_dirs *xdg, const struct strings *roots, struct inventory *out,
                    struct error *error);

const char *inventory_kind_name(enum item_kind kind);

void inventory_free(struct inventory *inventory);
