/* Reads and rewrites git's index file, in versions 2 to 4 and with SHA-1 or SHA-256. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

#include <time.h>

enum { GIT_INDEX_SKIP_WORKTREE = 0x4000, GIT_INDEX_MAX_FILE = 512 * 1024 * 1024 };

/* The numbers that start an entry, in the order of the file. */
enum git_index_field {
    GIT_INDEX_MTIME = 2,
    GIT_INDEX_MTIME_NS = 3,
    GIT_INDEX_MODE = 6,
    GIT_INDEX_SIZE = 9,
    GIT_INDEX_FIELDS = 10,
};

struct git_index_entry {
    uint32_t fields[GIT_INDEX_FIELDS];
    struct reader object;
    uint16_t flags;
    uint16_t extended_flags;
    char *path;
    struct reader stored_path; /* version 4 stores only how a path differs from the one before */
};

struct git_index {
    struct buffer file;
    struct timespec modified;
    mode_t mode;
    uint32_t version;
    size_t hash_size;
    struct git_index_entry *entries; /* sorted by path */
    size_t count;
    struct reader extensions;
    bool is_split; /* most entries are in another file, so `entries` is left empty */
};

#define AUTO_GIT_INDEX __attribute__((cleanup(git_index_free)))

/* Reads `index` in an open git folder, and follows no link. A missing file is an empty index. */
bool git_index_read(int git_folder, struct git_index *out, struct error *error);

/* Parses `index->file`. */
bool git_index_parse(struct git_index *index, struct error *error);

/* Appends the index as a file, with its checksum. */
void git_index_format(const struct git_index *index, struct buffer *out);

/* Returns the first entry with this path, or NULL. */
struct git_index_entry *git_index_find(const struct git_index *index, const char *path);

/* Tells whether the entry is one side of a conflict. */
bool git_index_is_unmerged(const struct git_index_entry *entry);

/*
 * Tells whether an entry's path leads out of the working tree, or into a git folder. git checks
 * that when it adds a path to the index, and not when it reads the index.
 */
bool git_index_leaves_the_tree(struct reader path);

void git_index_free(struct git_index *index);
