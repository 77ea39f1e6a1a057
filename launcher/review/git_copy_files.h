/* File operations that the private copies of git's config and hooks share. */
#pragma once

#include "launcher/fs/git_copies.h"
#include "launcher/review/step.h"

/* A private copy whose store is locked against other runs. */
struct open_copy {
    const struct git_copy *copy;
    const char *name;  /* "config", "config.worktree" or "hooks" */
    const char *saved; /* the folder for what is taken out of the copy */
    bool is_live;      /* The command is running, so nothing waits, and nothing is repaired. */
    int lock;
    int git_folder; /* the host's */
    int folder;     /* the one that sandboxes write, perhaps at this moment */
};

#define AUTO_OPEN_COPY __attribute__((cleanup(git_copy_close)))

/* Fails with ENOENT in errno if the git folder or the store is gone. */
bool git_copy_open(const struct git_copy *copy, const char *saved, bool is_live,
                   struct open_copy *out);
void git_copy_close(struct open_copy *open);

/* Reads a regular file, and follows no link. */
bool git_copy_read(int folder, const char *name, size_t limit, struct buffer *out);

/* Moves whatever has this name out of the copy, to the `saved` folder. It need not exist. */
bool git_copy_set_aside(const struct open_copy *open, const char *name);

/* Prints a heading and the first of the indented lines, with a count of the rest, and an ending. */
void git_copy_print(const char *heading, const struct strings *lines, const char *ending);
