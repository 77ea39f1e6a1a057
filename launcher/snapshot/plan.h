/*
 * Decides what an undo or a redo changes. It reads only snapshots, and writes only to the store.
 *
 * It is a three-way merge. A path is restored if it differs between the target and the source, and
 * is in conflict if it has become something else since the source.
 */
#pragma once

#include "launcher/snapshot/compare.h"

enum version {
    VERSION_TARGET,  /* what to go back to */
    VERSION_SOURCE,  /* the end of the change that is taken back */
    VERSION_EARLIER, /* the target of an earlier undo, whose work is not the user's; or the source
                      */
    VERSION_CURRENT,
    VERSION_UNDONE, /* for a redo: the undo's target. Where that is the same, the undo did nothing.
                     */
    VERSION_COUNT
};

/* The entries of one path. NULL stands for a missing one. */
struct versions {
    const struct tree_entry *of[VERSION_COUNT];
};

struct plan_request {
    const struct snapshot_run *run;
    struct versions tops;
    const struct strings *paths; /* empty for all */
    bool is_redo;
    const char *temporary_name; /* set if this goes on from a restore that was interrupted */
};

struct plan {
    /*
     * In each step, `old` is what is there and `new` is what is to be. What is in a folder comes
     * before the folder.
     */
    struct differences steps;
    struct differences first_steps; /* files to write before anything is removed */
    struct strings conflicts;       /* paths; their steps are listed all the same */
    struct strings git_changes;     /* lines for the user, not escaped */
    struct strings left_alone;      /* likewise */
};

#define AUTO_PLAN __attribute__((cleanup(plan_free)))

bool plan_make(struct store *store, const struct plan_request *request, struct plan *out,
               struct error *error);

bool plan_is_empty(const struct plan *plan);

/* Tells whether two plans write the same things, and have as many conflicts. */
bool plan_equals(const struct plan *a, const struct plan *b);

void plan_free(struct plan *plan);
