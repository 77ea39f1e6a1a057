/*
 * Finds the project of a workspace: the git repository with all its worktrees or, outside a
 * repository, the workspace itself.
 */
#pragma once

#include "launcher/git/checkout.h"
#include "launcher/util/xdg.h"

struct project {
    char *workspace; /* resolved */
    struct checkout checkout;
    char *root;
    char *list; /* the path of the project's allowlist, which need not exist */

    /*
     * The allowlists of other projects at or above the workspace. Their deny rules apply here too.
     * Otherwise a command could escape those rules in the next run by creating a repository.
     */
    struct strings outer_lists;
};

#define AUTO_PROJECT __attribute__((cleanup(project_free)))

/* Fails if `workspace` is not an existing folder. */
bool project_find(const struct xdg_dirs *xdg, const char *workspace, struct project *out,
                  struct error *error);

void project_free(struct project *project);
