/* The files that git obeys or runs on the host, so that the command must not change them. */
#pragma once

#include "launcher/git/checkout.h"
#include "launcher/util/xdg.h"

struct protected_paths {
    struct strings paths;   /* whether they exist or not */
    bool sets_push_default; /* to something other than git's own default */
};

/*
 * Adds those of a checkout, with its worktrees and submodules. Fails if there are too many to
 * protect.
 */
bool protected_paths_add(struct protected_paths *protected, const struct checkout *checkout,
                         const struct xdg_dirs *xdg, struct error *error);
