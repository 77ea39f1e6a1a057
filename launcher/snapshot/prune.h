/* Removes the snapshots that `snapshot-keep` does not cover, and the objects that only they use. */
#pragma once

#include "common/memory.h"
#include "launcher/config/settings.h"
#include "launcher/snapshot/store.h"

struct prune_policy {
    struct snapshot_keep keep;
    const struct strings *live; /* the names of the live runs */
    bool removes_all;           /* every run that is not live goes */
    bool is_dry_run;
};

struct prune_result {
    uint64_t runs; /* removed */
    uint64_t snapshots;
    uint64_t bytes;
};

/* The caller must hold the store's lock. */
bool prune_store(struct store *store, const struct prune_policy *policy, struct prune_result *out,
                 struct error *error);
