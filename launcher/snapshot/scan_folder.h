/* The part of a scan that reads one folder. scan.c shares the folders among the threads. */
#pragma once

#include "launcher/snapshot/scan.h"
#include "launcher/snapshot/skip.h"

#include <stdatomic.h>

/* What all folders of a scan share. */
struct scan {
    struct store *store;
    const struct scan_request *request;
    struct excludes excludes;
    atomic_bool has_failed;
    _Atomic uint64_t entries_counted; /* these three against the limits */
    _Atomic uint64_t bytes_counted;
    _Atomic uint64_t holes_counted;
    _Atomic uint64_t files;
    _Atomic uint64_t bytes;
    _Atomic uint64_t skipped;
    _Atomic uint64_t over_limit;
};

struct scan_folder {
    struct scan_folder *parent; /* NULL for the snapshot's top */
    struct tree_entry *entry;   /* in the parent's tree; its name is freed if the folder is gone */
    char *path;
    int fd;
    unsigned depth;
    bool is_in_git_folder;
    bool trusts_stamps;
    struct tracked_files *tracked; /* of the nearest checkout, or NULL */
    bool owns_tracked;
    struct tree tree;
    struct tree previous;
    struct tree baseline;  /* shares its entries with `previous` if they are the same */
    atomic_size_t pending; /* the subfolders that are not finished, and 1 for this folder */
    struct scan_folder *next_waiting;
};

/*
 * Opens the folder, and reads all that is in it but its subfolders, whose entries are left for
 * scan_folder_read() calls of their own. Only `parent`, `entry` and `fd`, as -1, need to be set.
 */
bool scan_folder_read(struct scan *scan, struct scan_folder *folder, struct error *error);

/* Stores the tree, once all subfolders are finished. */
bool scan_folder_finish(struct scan *scan, struct scan_folder *folder, struct error *error);

void scan_folder_free(struct scan_folder *folder);
