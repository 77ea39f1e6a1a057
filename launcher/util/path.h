/*
 * Resolves paths, and records the symlinks followed, since a sandboxed command may have planted
 * one. Also reads, replaces and locks files by path.
 *
 * The util folder holds helpers that depend on no other part of the launcher:
 *   path, path_pattern  paths, and gitignore-style patterns for paths
 *   xdg                 the user's home and XDG folders
 *   expand, words       shell-like expansion and word splitting, for settings
 *   toml                one value from a TOML file
 *   options, spelling   command-line options, and "did you mean" suggestions
 *   fd, pty             inherited descriptors, and the command's pseudoterminal
 *   print, sha256       formatting for tables, and hashing
 */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

#include <sys/stat.h>

struct path {
    char *text; /* absolute, with no link, dot or doubled slash */
    bool exists;
    struct stat status;
    struct strings links;   /* the path of each symlink followed, in the same form as `text` */
    struct strings targets; /* the target of each symlink in `links` */
};

#define AUTO_PATH __attribute__((cleanup(path_free)))

/*
 * Resolves `text`, which may be relative to `base`, a resolved folder. A path that does not exist,
 * or that this user cannot reach, resolves as far as it goes, and the rest is kept as written.
 */
bool path_resolve(const char *base, const char *text, struct path *out, struct error *error);

/* Resolves `text` from the current folder. A leading ~ stands for `home`, if `home` is not NULL. */
bool path_resolve_typed(const char *home, const char *text, struct path *out, struct error *error);

/* Tells whether two results of stat are of the same, unchanged file. A missing file is all zero. */
bool path_is_unchanged(const struct stat *before, const struct stat *now);

/* Reads a regular file. A pipe or a device fails at once, so a planted one cannot block us. */
bool path_read_file(const char *path, size_t limit, struct buffer *out);

/*
 * Puts a file with mode 0600 in place of `name`, and follows no link there. A failure sets errno,
 * and leaves the folder as it was.
 */
bool path_replace_file(const char *folder, const char *name, struct reader content);

/* Makes sure of a folder or a regular file, in place of anything else but a folder with contents.
 */
bool path_make_entry(int folder, const char *name, bool is_folder);

/* Makes a symlink, in place of anything but a folder, which stays. */
bool path_replace_link(int folder, const char *name, const char *target);

/*
 * Returns the ancestor folder whose permissions make a resolved path unreachable, if the user owns
 * that folder, so that a command could chmod it. Otherwise returns NULL.
 */
char *path_find_unsearchable_ancestor(const char *path);

/* Takes an exclusive flock on a folder. Returns the lock's descriptor, or -1 with errno set. */
int path_lock_folder(const char *folder, int wait_ms);

/* Tells whether `inner` is `outer` or lies under it. Both must be resolved. */
bool path_within(const char *inner, const char *outer);

/* Cuts off the last component. Fails at the root. */
bool path_go_up(char *path);

/* Returns "FOLDER/NAME", for the caller to free. */
char *path_join(const char *folder, const char *name);

void path_free(struct path *path);
