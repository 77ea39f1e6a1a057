/*
 * Reads a workspace and its repository into trees, on several threads.
 *
 * The files are hostile and may change meanwhile. Each is reached from its open folder by one name,
 * so no link is followed and no mount is crossed, and only regular files are opened.
 */
#pragma once

#include "launcher/snapshot/catalog.h"

enum {
    SCAN_MAX_ENTRIES = 1000000,
    SCAN_PATH_BYTES_PER_ENTRY = 256, /* A longer path counts as several entries. */
    SCAN_MAX_DEPTH = 256,
    SCAN_MAX_FILE_GIB = 8,
    SCAN_MAX_TOTAL_GIB = 32,
    SCAN_MAX_HOLES_GIB = 2, /* Holes cost a command nothing, and take us as long to read as data. */
};

struct scan_totals {
    uint64_t files;
    uint64_t bytes;
    uint64_t skipped;
    uint64_t over_limit; /* those of `skipped` that are past a limit */
};

struct scan_request {
    const struct snapshot_run *run;
    const char *state; /* our state folder, which is left out if the workspace holds it */

    /* The top of an earlier snapshot, or NULL. A file with the same stamp there is not read. */
    const struct tree_entry *previous;

    /*
     * The top of the snapshot from before the run, or NULL if this is that snapshot. The command
     * must not be able to stop an undo, so with a baseline a path past a limit is skipped and is no
     * failure, and the baseline's own paths count against no limit on numbers.
     */
    const struct tree_entry *baseline;

    void (*show_progress)(const struct scan_totals *totals, void *context); /* once a second */
    void *context;
};

/* Adds the objects to the store, and fills `top`. */
bool scan_workspace(struct store *store, const struct scan_request *request, struct tree_entry *top,
                    struct scan_totals *totals, struct error *error);
