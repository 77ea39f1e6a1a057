/* Lists the config files and hooks that git uses on the host, which the command must not change. */
#pragma once

#include "launcher/git/checkout.h"
#include "launcher/util/xdg.h"

struct protected_paths {
    struct strings paths;   /* whether they exist or not */
    bool sets_push_default; /* push.default is set to something other than git's own default */
};

/*
 * Adds the paths for a checkout, its worktrees and its submodules. Fails if there are too many to
 * protect.
 */
bool protected_paths_add(struct protected_paths *protected, const struct checkout *checkout,
                         const struct xdg_dirs *xdg, struct error *error);
