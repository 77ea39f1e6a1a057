/* The sandbox's file tree as data. The supervisor plans it, and init builds it, parents first. */
#pragma once

#include "launcher/util/path.h"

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
    NODE_STORE,  /* a lasting, writable folder of ours */
    NODE_SOCKET, /* a socket of the host's, which may be connected to */
    NODE_DEVICE, /* the host's device file */
    NODE_PROC,
    NODE_DEVPTS,
    NODE_LINK,
    NODE_FILE,   /* a read-only file with our content */
    NODE_COPY,   /* a writable copy of the host's file, in a temporary folder */
    NODE_ABSENT, /* left out of a mirror */

    /* Guards: laid on what the host may replace, and therefore watched. */
    NODE_PIN,  /* cannot be renamed or removed */
    NODE_LOCK, /* read-only */
    NODE_MASK, /* covered by something empty that nobody may open */
};

struct node {
    enum node_kind kind;
    char *path;
    char *text;      /* a link's target, a file's content, or the host's path if that is another */
    size_t length;   /* of a file's content, if that may hold NUL bytes */
    bool is_private; /* a temporary folder that only the user may enter */
    dev_t device;    /* with `inode`, what a host path must still be when init opens it */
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

static inline bool plan_is_writable(enum node_kind kind)
{
    return kind == NODE_WRITE || kind == NODE_TEMP || kind == NODE_STORE;
}

/* Adds a node, unless that path has an equal one, or a ground of a later kind. Keeps the order. */
void plan_add(struct plan *plan, enum node_kind kind, const char *path, const char *text);

/* Adds something of the host's, and the links that led to it, where those would be missing. */
void plan_add_source(struct plan *plan, enum node_kind kind, const struct path *source);

/* Puts a ground in place of any other at that path. The pointer lasts until the plan changes. */
struct node *plan_put(struct plan *plan, enum node_kind kind, const char *path, const char *text);

/* Adds a guard, and pins the folders above it, which could otherwise be moved aside. */
void plan_add_guard(struct plan *plan, enum node_kind kind, const char *path);

/* Tells whether the host's own file is what the command would find at this path. */
bool plan_is_visible(const struct plan *plan, const char *path);

/* The ground at exactly this path, or NULL. */
const struct node *plan_ground_at(const struct plan *plan, const char *path);

/* The nearest ground at or above this path. There is always the root. */
const struct node *plan_ground_of(const struct plan *plan, const char *path);

/* Tells whether a guard of this kind is at or above the path, with no ground in between. */
bool plan_is_under(const struct plan *plan, enum node_kind guard, const char *path);

void plan_free(struct plan *plan);
