/* Finds the run that `diff`, `undo` or `redo` means, and the paths that they are limited to. */
#pragma once

#include "launcher/config/load.h"
#include "launcher/snapshot/catalog.h"

struct selection {
    struct store store;
    struct snapshot_run run;
    struct snapshots snapshots; /* The first is the one from before the run. */
    bool is_live;
    bool is_elsewhere; /* the run was in another worktree of the project */
};

#define AUTO_SELECTION __attribute__((cleanup(selection_free)))

enum selection_default { SELECT_LATEST_RUN, SELECT_LATEST_UNDO };

/*
 * Opens the store of the run whose name is, or starts with, `name`. If `name` is NULL, takes the
 * latest run in this checkout, or else in the project. `live` has the names of the live runs.
 */
bool selection_find(const struct config *config, const char *name, enum selection_default fallback,
                    const struct strings *live, struct selection *out, struct error *error);

/*
 * Gives the snapshot from after the run. For a run that is live or was killed, takes a new one, of
 * kind SNAPSHOT_DURING.
 */
bool selection_end(struct selection *selection, struct snapshot *out, struct error *error);

/* Makes typed paths absolute, and follows no link. Fails for a path outside the run's workspace. */
bool selection_paths(const struct selection *selection, const struct strings *typed,
                     struct strings *out, struct error *error);

/* Tells whether any snapshot of the run has this path. */
bool selection_has_path(struct selection *selection, const char *path, bool *out,
                        struct error *error);

/* Returns the part of `path` below the workspace, or all of it if it lies elsewhere. */
const char *selection_relative(const struct snapshot_run *run, const char *path);

void selection_free(struct selection *selection);
