/* Finds a git checkout and its repository, without running git and without taking a file's word. */
#pragma once

#include "launcher/util/path.h"

struct checkout {
    char *root; /* the top of the working tree, or NULL if there is none */

    /*
     * Where commits go. Anyone can write a `.git` file, so this is NULL unless the folder that the
     * file names points back at it, as that of a linked worktree or a submodule does.
     */
    char *repository;
    bool is_linked; /* a further worktree of that repository */
};

#define AUTO_CHECKOUT __attribute__((cleanup(checkout_free)))

/* The checkout that has its top right here. */
struct checkout checkout_at(const char *folder);

/* The nearest at or above the folder. A repository of dotfiles in `home` or above does not count.
 */
struct checkout checkout_find(const char *folder, const char *home);

/* The top of the main worktree, which all worktrees share. For a bare repository, that itself. */
char *checkout_main_worktree(const struct checkout *checkout);

/* Resolves the path that a one-line file of git's holds after `prefix`. */
bool checkout_read_path_file(const char *folder, const char *name, const char *prefix,
                             struct path *out);

void checkout_free(struct checkout *checkout);
