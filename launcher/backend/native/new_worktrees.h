/*
 * Makes the metadata of a worktree read-only if the host adds it during the run, at a place that
 * the command cannot write. Otherwise `git worktree prune` inside would delete it.
 */
#pragma once

#include "launcher/backend/backend.h"

/* How soon init looks again at an entry that git has not finished making. */
enum { NEW_WORKTREES_RETRY_MS = 2 };

/* An entry of the `worktrees` folder that needs no further look. */
struct settled_worktree {
    ino_t inode;
    char *name;
    int64_t birth_ns; /* tells it from a later entry with the same name and inode */
};

struct new_worktrees {
    const struct mount_plan *plan;
    const char *repository; /* NULL if there is nothing to watch */
    char *folder;           /* the repository's `worktrees` */
    int root;               /* the sandbox's root */
    int signals;            /* readable when `folder` has changed; -1 with nothing to watch */
    int additions;          /* `folder`, watched for new entries */
    int removals;           /* `folder`, watched for entries that go */
    int parent;             /* the repository, watched while `folder` is empty or missing */
    bool sees_parent;       /* The watch in `parent` can be relied on. */
    bool is_watched;        /* Every change is signalled, so `folder` need not be polled. */
    bool has_looked;
    bool may_have_lost; /* The last look could not rule out that an entry was removed. */
    struct stat listed; /* `folder` when it was last listed */
    struct settled_worktree *settled; /* sorted by inode */
    size_t settled_count;
    struct strings unsettled; /* the names of the entries that are half made */
    int64_t changed_ms;       /* when `folder` was last seen to have changed */
};

enum new_worktrees_next {
    NEW_WORKTREES_WAIT,  /* for `signals` */
    NEW_WORKTREES_POLL,  /* Also look again now and then. */
    NEW_WORKTREES_RETRY, /* after NEW_WORKTREES_RETRY_MS */
};

/* Starts to watch, with SIGUSR1 and SIGUSR2. `root` is -1 in a run without mounts. */
void new_worktrees_watch(struct new_worktrees *worktrees, const struct sandbox_spec *spec,
                         int root);

/* Looks at the new entries. Returns when to call it again. */
enum new_worktrees_next new_worktrees_protect(struct new_worktrees *worktrees);

/* Tells whether `path` is directly in `folder`, where the last look found that nothing had gone. */
bool new_worktrees_is_undisturbed(const struct new_worktrees *worktrees, const char *path);
