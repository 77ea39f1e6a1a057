/*
 * Makes the metadata of a worktree read-only if the host adds it during the run, at a place that
 * the command cannot write. Otherwise `git worktree prune` inside would delete it.
 */
#pragma once

#include "launcher/backend/backend.h"

/* How soon init looks again at an entry that git has not finished making. */
enum { NEW_WORKTREES_RETRY_MS = 2 };

struct new_worktrees {
    const struct mount_plan *plan;
    const char *repository; /* NULL if there is nothing to watch */
    char *folder;           /* the repository's `worktrees` */
    int root;               /* the sandbox's root */
    int watched;            /* `folder` or, while that is missing, the repository */
    struct stat listed;     /* `folder` when it was last listed */
    struct strings settled; /* the entries that need no further look, sorted */
    int64_t changed_ms;     /* when `folder` was last seen to have changed */
    bool has_unsettled;
};

/* From now on, a new entry sends this process SIGCHLD. `root` is -1 in a run without mounts. */
void new_worktrees_watch(struct new_worktrees *worktrees, const struct sandbox_spec *spec,
                         int root);

/* Looks at the new entries. Returns true if it should be called again shortly. */
bool new_worktrees_protect(struct new_worktrees *worktrees);
