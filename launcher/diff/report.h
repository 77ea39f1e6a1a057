/*
 * What `sbx-net diff` shows: the changes between two snapshots. All of it comes from the store, so
 * nothing in the workspace is read or run.
 *
 *   report        the changed files, with renames, and the events of git folders
 *   content       the two versions of one file, and their lines
 *   escape        makes names and lines safe for a terminal
 *   patch         the unified diff, for which binary_patch encodes whole files
 *   summary       --stat and --name-status, and the lines about git folders and skipped paths
 *   json          --json
 *   pager         sends the output through the user's pager
 */
#pragma once

#include "launcher/snapshot/git_events.h"
#include "launcher/snapshot/selection.h"

/* These values are git's letters for --name-status. */
enum change_status {
    CHANGE_ADDED = 'A',
    CHANGE_DELETED = 'D',
    CHANGE_MODIFIED = 'M',
    CHANGE_RENAMED = 'R',
    CHANGE_OF_TYPE = 'T',
};

struct file_change {
    enum change_status status;
    const char *path;             /* relative to the workspace */
    const char *old_path;         /* the same, unless the file was renamed */
    const struct tree_entry *old; /* NULL if the file was added */
    const struct tree_entry *new; /* NULL if the file was deleted */
};

struct git_folder_change {
    const char *path;
    struct git_events events;
};

struct report {
    struct selection *selection;
    struct comparison comparison;
    struct file_change *files; /* in git's order */
    size_t file_count;
    struct git_folder_change *git_folders; /* only those that have events */
    size_t git_folder_count;
    struct differences skipped; /* by either snapshot, sorted by path */
    bool is_sha256;             /* the repository names its objects by SHA-256 */
};

#define AUTO_REPORT __attribute__((cleanup(report_free)))

/* Compares the run's first snapshot with `end`, within `paths` unless that is empty. */
bool report_build(struct selection *selection, const struct snapshot *end,
                  const struct strings *paths, struct report *out, struct error *error);

/* Returns a path relative to the workspace, "." for the workspace, or else the absolute path. */
const char *report_relative(const struct report *report, const char *path);

/* Returns "file", "link", "folder" or "fifo". */
const char *report_type_name(const struct tree_entry *entry);

void report_free(struct report *report);
