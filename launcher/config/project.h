/* The project that a workspace belongs to: its git repository with all worktrees, or else itself.
 */
#pragma once

#include "launcher/git/checkout.h"
#include "launcher/util/xdg.h"

struct project {
    char *workspace; /* resolved */
    struct checkout checkout;
    char *root;
    char *list; /* its allowlist, which need not exist */

    /*
     * The lists of other projects at or above the workspace. Their deny rules hold here too, or a
     * command could shed them for the next run by making a repository.
     */
    struct strings outer_lists;
};

#define AUTO_PROJECT __attribute__((cleanup(project_free)))

bool project_find(const struct xdg_dirs *xdg, const char *workspace, struct project *out,
                  struct error *error);

void project_free(struct project *project);
