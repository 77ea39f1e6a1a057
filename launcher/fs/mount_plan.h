/* The sandbox's file tree as data. The supervisor plans it, and init builds it, parents first. */
#pragma once

#include "launcher/util/path.h"

#include <stdint.h>

/* Of two grounds at the same path, the later kind stands. */
enum mount_kind {
    /* Grounds: each decides what is found under it. */
    MOUNT_EMPTY,  /* a read-only folder with nothing but the nodes under it */
    MOUNT_TEMP,   /* a private, writable folder */
    MOUNT_READ,   /* the host's, read-only */
    MOUNT_MIRROR, /* the entries that the host's folder has now, read-only, minus nodes of their own
                   */
    MOUNT_WRITE,  /* the host's, writable */
    MOUNT_VOLUME, /* a lasting, writable folder of ours */
    MOUNT_SOCKET, /* a socket of the host's, which may be connected to */
    MOUNT_DEVICE, /* the host's device file */
    MOUNT_PROC,
    MOUNT_DEVPTS,
    MOUNT_LINK,
    MOUNT_FILE,   /* a read-only file with our content */
    MOUNT_COPY,   /* a writable copy of the host's file, in a temporary folder */
    MOUNT_ABSENT, /* left out of a mirror */

    /* Guards: laid on what the host may replace, and therefore watched. */
    MOUNT_PIN,      /* cannot be renamed or removed */
    MOUNT_READONLY, /* read-only */
    MOUNT_MASK,     /* covered by something empty that nobody may open */
};

struct mount_entry {
    enum mount_kind kind;
    char *path;
    char *text;      /* a link's target, a file's content, or the host's path if that is another */
    size_t length;   /* of a file's content, if that may hold NUL bytes */
    bool is_private; /* a temporary folder that only the user may enter */
    dev_t device;    /* with `inode`, what a host path must still be when init opens it */
    ino_t inode;
};

struct mount_plan {
    struct mount_entry *entries;
    size_t count;
    uint64_t tmp_size;
};

static inline bool mount_plan_is_overmount(enum mount_kind kind)
{
    return kind >= MOUNT_PIN;
}

static inline bool mount_plan_is_writable(enum mount_kind kind)
{
    return kind == MOUNT_WRITE || kind == MOUNT_TEMP || kind == MOUNT_VOLUME;
}

/* Adds a node, unless that path has an equal one, or a ground of a later kind. Keeps the order. */
void mount_plan_add(struct mount_plan *plan, enum mount_kind kind, const char *path,
                    const char *text);

/* Adds something of the host's, and the links that led to it, where those would be missing. */
void mount_plan_add_source(struct mount_plan *plan, enum mount_kind kind,
                           const struct path *source);

/* Puts a ground in place of any other at that path. The pointer lasts until the plan changes. */
struct mount_entry *mount_plan_put(struct mount_plan *plan, enum mount_kind kind, const char *path,
                                   const char *text);

/* Adds a guard, and pins the folders above it, which could otherwise be moved aside. */
void mount_plan_add_overmount(struct mount_plan *plan, enum mount_kind kind, const char *path);

/* Tells whether the host's own file is what the command would find at this path. */
bool mount_plan_is_visible(const struct mount_plan *plan, const char *path);

/* The ground at exactly this path, or NULL. */
const struct mount_entry *mount_plan_base_at(const struct mount_plan *plan, const char *path);

/* The nearest ground at or above this path. There is always the root. */
const struct mount_entry *mount_plan_base_of(const struct mount_plan *plan, const char *path);

/* Tells whether a guard of this kind is at or above the path, with no ground in between. */
bool mount_plan_is_under(const struct mount_plan *plan, enum mount_kind kind, const char *path);

void mount_plan_free(struct mount_plan *plan);
