/* The sandbox's mounts as data. The launcher plans them, and init mounts them, parents first. */
#pragma once

#include "launcher/util/path.h"

#include <stdint.h>

/* If two base mounts have the same path, the one later in this enum wins. */
enum mount_kind {
    /* A base mount decides what appears at and under its path. */
    MOUNT_EMPTY,  /* a read-only folder that holds only the plan's entries under it */
    MOUNT_TEMP,   /* a private, writable folder */
    MOUNT_READ,   /* the host's path, read-only */
    MOUNT_MIRROR, /* a read-only folder with the host's current entries, except planned ones */
    MOUNT_WRITE,  /* the host's path, writable */
    MOUNT_VOLUME, /* a persistent, writable folder that sbx-net manages */
    MOUNT_SOCKET, /* a host socket that the command may connect to */
    MOUNT_DEVICE, /* the host's device file */
    MOUNT_PROC,
    MOUNT_DEVPTS,
    MOUNT_LINK,
    MOUNT_FILE,   /* a read-only file with generated content */
    MOUNT_COPY,   /* a writable copy of the host's file, in a temporary folder */
    MOUNT_ABSENT, /* left out of a mirror */

    /* An overmount sits on a file that the host may replace, so overmounts are watched. */
    MOUNT_PIN,      /* cannot be renamed or removed */
    MOUNT_READONLY, /* cannot be written */
    MOUNT_PRIVATE,  /* covered by the volume at `text`, or for a file by a link into that volume */
    MOUNT_MASK,     /* covered by something empty that nobody may open */
};

struct mount_entry {
    enum mount_kind kind;
    char *path;
    char *text;      /* a symlink's target, a file's content, or a host path other than `path` */
    size_t length;   /* the length of a file's content, if the content may hold NUL bytes */
    bool is_private; /* a temporary folder that only the user may enter */
    bool has_source; /* `text` is a host file's path, a NUL, and what to append to that file */
    dev_t device;    /* with `inode`, the identity that a host path must have when init opens it */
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

/*
 * Adds an entry in sorted order, unless the path already has one of this kind or, for a base mount,
 * a base mount that wins over this kind.
 */
void mount_plan_add(struct mount_plan *plan, enum mount_kind kind, const char *path,
                    const char *text);

/* Adds a host path, and the symlinks that led to the path, which might be missing otherwise. */
void mount_plan_add_source(struct mount_plan *plan, enum mount_kind kind,
                           const struct path *source);

/*
 * Adds a base mount, replacing any other at the path. The result is valid until the plan changes.
 */
struct mount_entry *mount_plan_replace(struct mount_plan *plan, enum mount_kind kind,
                                       const char *path, const char *text);

/* Adds an overmount, and pins its parent folders, which the command could otherwise rename. */
void mount_plan_add_overmount(struct mount_plan *plan, enum mount_kind kind, const char *path);

/* Removes the entries at and under a path. */
void mount_plan_remove_within(struct mount_plan *plan, const char *path);

/* Removes the overmounts of this kind at and under a path, where the host's file is not visible. */
void mount_plan_remove_hidden(struct mount_plan *plan, enum mount_kind kind, const char *path);

/* Tells whether the host's own file is what the command would find at this path. */
bool mount_plan_is_visible(const struct mount_plan *plan, const char *path);

/* Returns the base mount at exactly this path, or NULL. */
const struct mount_entry *mount_plan_base_at(const struct mount_plan *plan, const char *path);

/* Returns the nearest base mount at or above this path. A plan always has one at the root. */
const struct mount_entry *mount_plan_base_of(const struct mount_plan *plan, const char *path);

/* Tells whether an overmount of this kind is at or above the path, with no base mount between. */
bool mount_plan_is_under(const struct mount_plan *plan, enum mount_kind kind, const char *path);

/*
 * Tells whether mounting this folder whole would show a path that is to be absent. That happens if
 * the host creates the folder after the plan was made.
 */
bool mount_plan_would_reveal(const struct mount_plan *plan, const char *folder);

/* Returns the content of a MOUNT_FILE entry that has no source. */
struct reader mount_plan_content(const struct mount_entry *entry);

/* Appends the path and content of each entry of a plan that holds only MOUNT_FILE entries. */
void mount_plan_write_files(const struct mount_plan *plan, struct buffer *out);

/* Takes the next file from those bytes. The results point into the bytes. */
bool mount_plan_next_file(struct reader *bytes, const char **path, struct reader *content);

void mount_plan_free(struct mount_plan *plan);
