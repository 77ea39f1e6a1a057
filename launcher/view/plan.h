/* The sandbox's file tree as data. The supervisor plans it, and init builds it, parents first. */
#pragma once

#include "launcher/view/path.h"

#include <stdint.h>

/* Of two grounds at the same path, the later kind stands. */
enum node_kind {
    /* Grounds: each decides what is found under it. */
    NODE_EMPTY,  /* a read-only folder with nothing but the nodes under it */
    NODE_TEMP,   /* a private, writable folder */
    NODE_READ,   /* the host's, read-only */
    NODE_MIRROR, /* the entries that the host's folder has now, read-only, minus nodes of their own
                  */
    NODE_WRITE,  /* the host's, writable */
    NODE_DEVICE, /* the host's device file */
    NODE_PROC,
    NODE_DEVPTS,
    NODE_LINK,
    NODE_FILE,   /* a read-only file with our content */
    NODE_ABSENT, /* left out of a mirror */

    /* Guards: laid on what the host may replace, and therefore watched. */
    NODE_PIN,  /* cannot be renamed or removed */
    NODE_LOCK, /* read-only */
    NODE_MASK, /* covered by something empty that nobody may open */
};

struct node {
    enum node_kind kind;
    char *path;
    char *text;   /* a link's target, or a file's content */
    dev_t device; /* with `inode`, what a host path must still be when init opens it */
    ino_t inode;
};

struct plan {
    struct node *nodes;
    size_t count;
    uint64_t tmp_size;
};

static inline bool plan_is_guard(enum node_kind kind)
{
    return kind >= NODE_PIN;
}

/* Adds a node, unless that path has an equal one, or a ground of a later kind. Keeps the order. */
void plan_add(struct plan *plan, enum node_kind kind, const char *path, const char *text);

/* Adds something of the host's, and the links that led to it, where those would be missing. */
void plan_add_source(struct plan *plan, enum node_kind kind, const struct path *source);

/* The ground at exactly this path, or NULL. */
const struct node *plan_ground_at(const struct plan *plan, const char *path);

/* The nearest ground at or above this path. There is always the root. */
const struct node *plan_ground_of(const struct plan *plan, const char *path);

/* Tells whether a guard of this kind is at or above the path, with no ground in between. */
bool plan_is_under(const struct plan *plan, enum node_kind guard, const char *path);

void plan_free(struct plan *plan);
