/*
 * The part of a plan that knows git folders.
 *
 * A git folder that nobody else has used is restored file by file. One that another worktree
 * shares, or that the user has used since, is merged: refs are restored one by one, objects are
 * only added, and what belongs to another worktree stays.
 */
#pragma once

#include "launcher/snapshot/plan.h"

enum plan_policy {
    POLICY_RESTORE,
    POLICY_RESTORE_QUIETLY, /* A path that has changed since is left, and is no conflict. */
    POLICY_NEVER_REMOVE,    /* likewise, and nothing is removed */
    POLICY_RESTORE_MISSING,
    POLICY_OVERWRITE, /* The path becomes the target, whatever it is and was. */
    POLICY_LEAVE,
};

struct planner {
    struct store *store;
    const struct plan_request *request;
    struct plan *plan;
    struct error *error;
};

struct git_worktree {
    char *name; /* in worktrees/, or "" for the main one */
    bool is_damaged;
};

struct git_plan {
    const char *path;
    struct versions folder;
    bool is_merged;
    bool removes_objects;
    bool is_replaced; /* it comes or goes as a whole, though the user has changed it since */
    bool is_intact;   /* git takes the folder for a repository as it is now */
    struct git_worktree *others;
    size_t other_count;
    struct strings other_branches; /* those checked out in `others`; sorted */
    struct strings other_commits;  /* those that `others` moved to during the change; sorted */
    struct strings restored_refs;  /* sorted */
    bool rewrites_stash;
    struct tree_entry stash_log; /* of size 0 if no stash is left */
};

#define AUTO_GIT_PLAN __attribute__((cleanup(plan_git_free)))

/* Decides how to restore a git folder, and plans its refs. `path` must outlast `out`. */
bool plan_git_begin(const struct planner *planner, const char *path, struct versions folder,
                    struct git_plan *out);

/* Gives the policy for a path below the git folder. It may change `versions` to suit. */
bool plan_git_policy(const struct planner *planner, const struct git_plan *git, const char *path,
                     struct versions *versions, enum plan_policy *out);

void plan_git_free(struct git_plan *git);
