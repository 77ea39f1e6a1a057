/*
 * Makes the files of one git folder harmless. `is_new` says that the whole folder may be the
 * command's work. Otherwise only the files that changed in the run are looked at.
 */
#pragma once

#include "launcher/review/git_scan.h"

/* Keeps only the entries of `config` and `config.worktree` that can run nothing. */
void git_clean_config(struct git_scan *scan, const char *folder, bool is_new);

/* Keeps only git's samples, the hooks of git-lfs, and those of the user's template. */
void git_clean_hooks(struct git_scan *scan, const char *folder, bool is_new);

/* Cleans the state of an unfinished rebase, cherry-pick or am, and the old kinds of remote. */
void git_clean_state(struct git_scan *scan, const char *folder, bool is_new);

/* Removes an index with a path that leaves the working tree. `common` has the objects. */
void git_clean_index(struct git_scan *scan, const char *folder, const char *common, bool is_new);

/* Tells whether an enclosing repository has this path in its index or in any commit. */
bool git_clean_is_tracked(const struct git_scan *scan, const char *tree);

/*
 * A setting such as core.hooksPath names files in each working tree. Lists those in `tree` that may
 * be the command's work, and are neither in an old commit nor the same in the project's checkout.
 */
struct strings git_clean_find_scripts(struct git_scan *scan, const char *tree, bool is_new);
