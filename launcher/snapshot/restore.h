/*
 * Carries out a plan. Each file is written under a temporary name and renamed, and each folder is
 * reached name by name, so nothing is written through a symbolic or a hard link.
 */
#pragma once

#include "launcher/snapshot/plan.h"

struct restore_request {
    const struct snapshot_run *run;
    const char *temporary_name;
    int64_t snapshot_ms; /* when the plan's snapshot began; a file written since is not replaced */
};

/* `moved_aside` gets the new paths of what was in the way, and is in no snapshot. */
bool restore_plan(struct store *store, const struct restore_request *request,
                  const struct plan *plan, struct strings *moved_aside, struct error *error);
