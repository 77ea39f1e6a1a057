/* Takes one snapshot, and records it in the catalog. */
#pragma once

#include "launcher/snapshot/scan.h"

struct take_result {
    struct snapshot snapshot;
    bool is_new; /* If nothing changed during a run, `snapshot` is the one before. */
    struct scan_totals totals;
    int64_t duration_ms;
};

/*
 * Takes a snapshot in one transaction, so that a failure or a kill records nothing. The first one
 * of a run also records the run. The caller must hold the store's lock.
 */
bool take_snapshot(struct store *store, const struct snapshot_run *run, enum snapshot_kind kind,
                   bool shows_progress, struct take_result *out, struct error *error);
