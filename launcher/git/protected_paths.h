/* Lists the files that git obeys on the host, which the command must not change there. */
#pragma once

#include "launcher/git/checkout.h"
#include "launcher/util/xdg.h"

enum protected_kind {
    PROTECTED_CONFIG,  /* a git folder's own `config` or `config.worktree` */
    PROTECTED_HOOKS,   /* a git folder's own `hooks` folder */
    PROTECTED_SCRIPT,  /* any other hooks folder, a hook that is a link, or a configured program */
    PROTECTED_INCLUDE, /* an included, global or system config, or a template folder */
    PROTECTED_POINTER, /* a `.git` file, `commondir` or `gitdir` */
};

struct protected_path {
    char *path; /* absolute, but not resolved; it may not exist */
    enum protected_kind kind;
    char *repository; /* the git folder that holds a CONFIG or HOOKS path; otherwise NULL */
};

struct protected_paths {
    struct protected_path *items; /* A path may be listed more than once. */
    size_t count;
    struct strings paths;     /* the path of each item */
    struct strings templates; /* the user's template folders for new repositories */
    bool sets_push_default;   /* push.default is set to something other than git's own default */
};

#define AUTO_PROTECTED_PATHS __attribute__((cleanup(protected_paths_free)))

/*
 * Adds the paths for a checkout, its worktrees and its submodules, and those of the user's own
 * settings, which are all that a checkout with no root has. Fails if there are too many to protect.
 */
bool protected_paths_add(struct protected_paths *protected, const struct checkout *checkout,
                         const struct xdg_dirs *xdg, struct error *error);

/*
 * Lists the hooks folders and scripts that git would run from the working tree at `tree`, relative
 * to that tree. Follows the tree's `.git` as git does, whether or not that is pointed back at.
 */
struct strings protected_paths_tree_scripts(const char *tree, const struct xdg_dirs *xdg);

void protected_paths_free(struct protected_paths *protected);
