/*
 * Plans the private copies of git's config files and hooks folders, which the command gets in place
 * of the host's. review/git_settings fills them.
 */
#pragma once

#include "launcher/fs/readonly.h"
#include "launcher/git/protected_paths.h"

/* The folder in the state folder that holds all stores. The number is the version of the format. */
#define GIT_COPIES_PARENT "git-copies-1"

/* A link in a `store` to its project's root, for `clean`. A store that is older may lack it. */
#define GIT_COPY_PROJECT_LINK "project"

/* The folder in a copy's `store` that the sandbox can write. The rest of the store is hidden. */
#define GIT_COPY_FOLDER "copy"

struct git_copy {
    char *path;  /* the host's file or folder, resolved; it may not exist yet */
    char *store; /* a folder in our state folder, which may not exist yet */
    bool is_hooks;
};

struct git_copies {
    struct git_copy *items;
    size_t count;
    const char *project; /* its root; not owned */
};

/*
 * Turns the read-only mounts of config and hooks into private copies. A path that a setting hides,
 * or makes read-only or writable, in whole or in part, is left as it was planned.
 */
void git_copies_plan(const struct grants *grants, const struct protected_paths *protected,
                     const struct fixed_files *fixed, struct mount_plan *plan,
                     struct git_copies *out);

void git_copies_free(struct git_copies *copies);
