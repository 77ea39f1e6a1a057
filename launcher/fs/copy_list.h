/*
 * Lists what `copy-all` and `copy-project` bring from the host into a volume. Listing writes
 * nothing; copy_sync carries a list out.
 *
 * Files are copied because an agent replaces its settings by a rename, which fails on a mount
 * point, and because two runs cannot share an overlay's upper folder. A large folder would make
 * each start slow, so it becomes a read-only grant instead.
 */
#pragma once

#include "common/memory.h"

#include <sys/stat.h>

struct grant;
struct grants;

enum { COPY_LIST_MAX_FILE_SIZE = 64 * 1024 * 1024 };

enum copy_kind {
    COPY_FILE,
    COPY_FOLDER,
    COPY_LINK,
    COPY_MOUNT, /* not copied, since a grant mounts the host's own */
};

struct copy_item {
    enum copy_kind kind;
    char *name;   /* relative to the volume */
    char *source; /* the resolved path on the host, which for a link is its target */
    struct stat status;
};

struct copy_list {
    char *host; /* the resolved folder on the host */
    char *volume;
    bool holds_conversations;
    struct copy_item *items; /* each folder comes before its content */
    size_t count;
};

/* Fills grants->copies, and adds the grants that the lists need. Call it after all other grants. */
bool copy_list_resolve(struct grants *grants, struct error *error);

/* Tells whether a `hide` line other than a default one covers this resolved path. */
bool copy_list_is_hidden(const struct grants *grants, const char *path);

/* Tells whether `copy-except` leaves out this name, or a folder above it. */
bool copy_list_is_excepted(const struct grants *grants, const struct copy_list *list,
                           const char *name);

/* Tells whether the command gets a copy of this resolved folder. */
bool copy_list_has_folder(const struct grants *grants, const char *path);

void copy_list_free(struct copy_list *list);
