/*
 * A snapshot from mid-run can hold what the review at the run's end took away: git config, hooks
 * and `protect` paths. Restoring that would let a command plant code for the host.
 */
#pragma once

#include "launcher/snapshot/catalog.h"

struct unreviewed_request {
    const struct snapshot_run *run;
    const struct tree_entry *before;
    const struct tree_entry *reviewed; /* the top of a snapshot from after the review */
};

/*
 * Changes `top` so that each such path is as it was before the run, unless the review kept it.
 * `replaced` gets those paths.
 */
bool unreviewed_replace(struct store *store, const struct unreviewed_request *request,
                        struct tree_entry *top, struct strings *replaced, struct error *error);
