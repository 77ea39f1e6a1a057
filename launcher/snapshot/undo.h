/*
 * An undo or a redo, from its first snapshot to its record in the catalog. The record is written
 * before any file is, so that a restore that was interrupted can be completed or taken back.
 */
#pragma once

#include "launcher/snapshot/plan.h"
#include "launcher/snapshot/selection.h"

struct undo_request {
    bool is_redo;
    int64_t at_ms; /* the time to go back to, or 0 for the start of the run */
    const struct strings *paths;
};

struct undo {
    struct selection *selection;
    const struct undo_request *request;
    struct undo_record record; /* the run's last one */
    bool is_resumed;
    bool was_killed; /* the run has no snapshot of its end, so later edits count as its own */
    struct snapshot current;
    struct snapshot target;
    struct plan plan;
    bool is_recorded;
};

#define AUTO_UNDO __attribute__((cleanup(undo_free)))

/* Locks the store, takes a snapshot, and makes the plan. */
bool undo_prepare(struct selection *selection, const struct undo_request *request, struct undo *out,
                  struct error *error);

/* Carries out the plan. `moved_aside` is as for restore_plan(). */
bool undo_apply(struct undo *undo, struct strings *moved_aside, struct error *error);

/* Unlocks the store, and forgets the snapshot if nothing was done. */
void undo_free(struct undo *undo);
