/*
 * A tree is the object that lists one folder. A snapshot is a tree too: its entries are the
 * workspace and, if that lies elsewhere, the repository, each named by its absolute path.
 */
#pragma once

#include "launcher/snapshot/objects.h"

/* These two enums are stored, so their values must not change. */
enum tree_kind { TREE_FILE, TREE_FOLDER, TREE_LINK, TREE_FIFO, TREE_SKIPPED };

enum skip_reason {
    SKIP_NONE,
    SKIP_REBUILDABLE,
    SKIP_EXCLUDED,
    SKIP_MOUNT,
    SKIP_SPECIAL, /* a socket or a device */
    SKIP_UNREADABLE,
    SKIP_LIMIT, /* in an entry of kind TREE_FOLDER: only some of its entries are listed */
    SKIP_REASON_COUNT
};

/* What `stat` said of a file. If that is unchanged, the file is not read again. */
struct file_stamp {
    uint64_t inode; /* 0 if the file must be read again in any case */
    int64_t modified_ns;
    int64_t changed_ns;
};

struct tree_entry {
    char *name;
    enum tree_kind kind;
    enum skip_reason skip;
    unsigned mode;       /* the permission bits */
    uint64_t size;       /* of a file's content or a link's target */
    struct object_id id; /* of that content or target, or of a folder's tree */
    bool has_skipped;    /* for a folder: something is skipped in it, at any depth */
    struct file_stamp stamp;
};

struct tree {
    struct tree_entry *entries; /* sorted by name, with strcmp() */
    size_t count;
    struct buffer
        storage; /* holds the names of a tree that was read; otherwise each is allocated */
};

#define AUTO_TREE __attribute__((cleanup(tree_free)))

/* Reads the tree of a folder. If `folder` is NULL or is no folder, the tree is empty. */
bool tree_read(struct store *store, const struct tree_entry *folder, struct tree *out,
               struct error *error);

bool tree_write(struct store *store, const struct tree *tree, struct object_id *id,
                struct error *error);

void tree_sort(struct tree *tree);

/* Returns the entry of this name, or NULL. */
const struct tree_entry *tree_find(const struct tree *tree, const char *name);

/*
 * Finds the entry at a relative path under `folder`, which may be NULL. `out` gets no name. Sets
 * `found`, and fails only if the store cannot be read.
 */
bool tree_look_up(struct store *store, const struct tree_entry *folder, const char *path,
                  struct tree_entry *out, bool *found, struct error *error);

/*
 * Steps through `count` trees together, in the order of names. `positions` starts as zeros. Returns
 * the next name, or NULL at the end, and sets each of `entries` to that name's entry or to NULL.
 */
const char *tree_next_name(const struct tree *trees, size_t count, size_t *positions,
                           const struct tree_entry **entries);

/*
 * Tells whether two entries have the same kind, mode and content. What is in a folder does not
 * count. NULL stands for a missing entry.
 */
bool tree_same_entry(const struct tree_entry *a, const struct tree_entry *b);

/* Like tree_same_entry(), but folders must have the same tree too, stamps included. */
bool tree_identical(const struct tree_entry *a, const struct tree_entry *b);

/* Tells whether two trees would be stored as the same object. */
bool tree_equals(const struct tree *a, const struct tree *b);

static inline bool tree_is_folder(const struct tree_entry *entry)
{
    return entry && entry->kind == TREE_FOLDER;
}

/* Tells whether git may take the folder with this tree for a git folder. */
bool tree_is_repository(const struct tree *tree);

/* Returns a word for JSON, such as "rebuildable". */
const char *tree_skip_name(enum skip_reason reason);

void tree_free(struct tree *tree);
