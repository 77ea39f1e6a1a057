/*
 * Finds a git checkout and its repository.
 *
 * Nothing in this folder runs git. A sandboxed command may have written the files that are read, so
 * a path in such a file is verified before it leads to a grant.
 *
 *   checkout          working trees, linked worktrees and submodules
 *   config            a parser for git's config files
 *   programs          the scripts that a config tells git to run
 *   protected_paths   all the files that git obeys
 */
#pragma once

#include "launcher/util/path.h"

struct checkout {
    char *root; /* the top of the working tree, or NULL if there is none */

    /*
     * The git directory, where commits go. Anyone can write a `.git` file, so this is NULL unless
     * the folder that the file names points back at the checkout, as it does for a real linked
     * worktree or submodule.
     */
    char *repository;
    bool is_linked; /* a linked worktree of that repository */
};

#define AUTO_CHECKOUT __attribute__((cleanup(checkout_free)))

/* Returns the checkout whose root is exactly this folder. Its `root` is NULL if there is none. */
struct checkout checkout_at(const char *folder);

/*
 * Returns the nearest checkout at or above the folder. A checkout at or above `home`, such as a
 * dotfiles repository, does not count.
 */
struct checkout checkout_find(const char *folder, const char *home);

/* Returns the git folder that holds the HEAD and the index of a checkout that has a `repository`.
 */
char *checkout_git_folder(const struct checkout *checkout);

/* Returns the root of the main worktree or, for a bare repository, the repository's own path. */
char *checkout_main_worktree(const struct checkout *checkout);

/*
 * Reads a one-line file such as `.git` or `gitdir`, and resolves the path after `prefix`. Fails
 * unless that path exists.
 */
bool checkout_read_path_file(const char *folder, const char *name, const char *prefix,
                             struct path *out);

void checkout_free(struct checkout *checkout);
