/* Lists what differs between two snapshots. */
#pragma once

#include "launcher/snapshot/catalog.h"

struct difference {
    char *path; /* absolute */
    bool has_old;
    bool has_new;
    struct tree_entry old; /* Neither entry has a name. */
    struct tree_entry new;
};

struct differences {
    struct difference *items; /* a folder comes before what is in it */
    size_t count;
};

struct comparison {
    /*
     * Files, links and FIFOs, and folders that are empty and came or went, or whose mode changed. A
     * file that became a folder is listed as deleted, and the files in the folder as added.
     */
    struct differences files;
    struct differences git_folders; /* whose trees differ, perhaps only in stamps; not entered */
};

#define AUTO_COMPARISON __attribute__((cleanup(compare_free)))
#define AUTO_DIFFERENCES __attribute__((cleanup(compare_free_differences)))

struct change_counts {
    uint64_t added;
    uint64_t modified;
    uint64_t deleted;
};

/* Compares two snapshots, within `paths` unless that is empty. Skipped paths are left out. */
bool compare_snapshots(struct store *store, const struct snapshot_run *run,
                       const struct snapshot *old, const struct snapshot *new,
                       const struct strings *paths, struct comparison *out, struct error *error);

/* Compares all that is in two folders, git folders too. Either may be NULL. `path` is theirs. */
bool compare_folders(struct store *store, const char *path, const struct tree_entry *old,
                     const struct tree_entry *new, struct differences *out, struct error *error);

/* Appends what a snapshot skipped, each as the `new` side of a difference, with its reason. */
bool compare_list_skipped(struct store *store, const struct snapshot *snapshot,
                          struct differences *out, struct error *error);

struct change_counts compare_count(const struct differences *differences);

/* Tells whether `path` is one of `paths` or lies under one. An empty list selects every path. */
bool compare_selects(const struct strings *paths, const char *path);

/* Tells whether one of `paths` lies under `folder`, or selects it. */
bool compare_reaches(const struct strings *paths, const char *folder);

/* Appends a difference. Either entry may be NULL. */
void compare_add(struct differences *list, const char *path, const struct tree_entry *old,
                 const struct tree_entry *new);

/* Returns the path of an entry of `folder`, also for the absolute names at a snapshot's top. */
char *compare_child_path(const char *folder, const char *name);

/* Tells whether a folder at `path` counts as a git folder. `repository` is that of the run. */
bool compare_is_git_folder(const char *repository, const char *path);

void compare_free_differences(struct differences *differences);
void compare_free(struct comparison *comparison);
