/* The files that git obeys or runs on the host, so that the command must not change them. */
#pragma once

#include "launcher/git/checkout.h"
#include "launcher/util/xdg.h"

struct obeyed {
    struct strings paths;   /* whether they exist or not */
    bool sets_push_default; /* to something other than git's own default */
};

/*
 * Adds those of a checkout, with its worktrees and submodules. Fails if there are too many to
 * protect.
 */
bool obeyed_add(struct obeyed *obeyed, const struct checkout *checkout, const struct places *places,
                struct error *error);
