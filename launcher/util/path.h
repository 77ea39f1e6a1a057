/* Resolves a path once, and remembers the links on the way, since a run may have planted one. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

#include <sys/stat.h>

struct path {
    char *text; /* absolute, with no link, dot or doubled slash */
    bool exists;
    struct stat status;
    struct strings links;   /* where each link that was followed lies, in the same form */
    struct strings targets; /* and what it says */
};

#define AUTO_PATH __attribute__((cleanup(path_free)))

/*
 * Resolves `text`, which may be relative to `base`, a resolved folder. A path that does not exist,
 * or that this user cannot reach, resolves as far as it goes, and the rest is kept as written.
 */
bool path_resolve(const char *base, const char *text, struct path *out, struct error *error);

/* The same from the current folder. A leading ~ stands for `home`, unless that is NULL. */
bool path_resolve_typed(const char *home, const char *text, struct path *out, struct error *error);

/* Tells whether a file is the one that it was, and unchanged. A missing one is all zero. */
bool path_is_unchanged(const struct stat *before, const struct stat *now);

/* Reads a regular file. A pipe or a device fails at once, so one that was planted stops nothing. */
bool path_read_file(const char *path, size_t limit, struct buffer *out);

/*
 * Puts a file with mode 0600 in place of `name`, and follows no link there. A failure sets errno,
 * and leaves the folder as it was.
 */
bool path_replace_file(const char *folder, const char *name, struct reader content);

/*
 * The folder above a resolved path that keeps it out of reach, if that folder is the user's own, so
 * that a command could open it again. Otherwise NULL.
 */
char *path_find_closed_folder(const char *path);

/* Takes an exclusive lock on a folder, and returns the descriptor that holds it, or -1 with errno
 * set. */
int path_lock_folder(const char *folder, int wait_ms);

/* Tells whether `inner` is `outer` or lies under it. Both must be resolved. */
bool path_within(const char *inner, const char *outer);

/* Cuts off the last component. Fails at the root. */
bool path_go_up(char *path);

char *path_join(const char *folder, const char *name);

void path_free(struct path *path);
