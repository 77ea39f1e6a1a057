/* Decides which paths a snapshot leaves out: excluded ones, and folders that can be rebuilt. */
#pragma once

#include "launcher/git/index.h"
#include "launcher/util/path_pattern.h"

#include <pthread.h>

struct exclude {
    struct path_pattern pattern;
    bool is_negation;
    bool names_git_folder;
};

struct excludes {
    struct exclude *items;
    size_t count;
};

#define AUTO_EXCLUDES __attribute__((cleanup(skip_free_excludes)))

/* Parses absolute patterns, each perhaps after a !. */
bool skip_parse_excludes(const struct strings *patterns, struct excludes *out, struct error *error);

/* In a git folder, only patterns that name one apply: `logs` is not meant for .git/logs. */
bool skip_is_excluded(const struct excludes *excludes, const char *path, bool is_folder,
                      bool is_in_git_folder);

/* Tells whether an open folder has the name or the marker file of a cache or an environment. */
bool skip_looks_rebuildable(int folder, const char *name);

/* The files that a checkout tracks. The index is read at the first question, from any thread. */
struct tracked_files {
    char *root;
    pthread_mutex_t mutex;
    bool is_read;
    bool is_known;
    struct git_index index;
};

struct tracked_files *skip_new_tracked_files(const char *root);

/* Tells whether `folder` may hold a tracked file. It may if the index cannot be read. */
bool skip_may_hold_tracked(struct tracked_files *tracked, const char *folder);

void skip_free_tracked_files(struct tracked_files *tracked);
void skip_free_excludes(struct excludes *excludes);
