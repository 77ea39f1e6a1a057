/*
 * Translates the mount plan into the bind mounts that a container engine can make.
 *
 * An engine mounts by path, follows symlinks, and creates a missing mount point as root. So every
 * source is identified here, every mount point in a folder of sbx-net's is made here, and
 * mount_check.h compares the container with this list before the command starts.
 */
#pragma once

#include "launcher/backend/backend.h"

enum container_source {
    SOURCE_TMPFS,
    SOURCE_HOST,   /* the user's own file or folder, in which nothing is created */
    SOURCE_VOLUME, /* a cache or an agent's state, which earlier commands have written */
    SOURCE_STAGED, /* made for this run in the staging folder */
    SOURCE_MASK,   /* an empty file or folder that nobody may open */
};

struct container_mount {
    enum container_source kind;
    char *target;
    char *source; /* NULL for a tmpfs */
    bool is_readonly;
    bool is_project; /* the workspace or its repository */
    struct stat status;
};

struct container_mounts {
    struct container_mount *items; /* sorted by target, so parents come first */
    size_t count;
};

#define AUTO_CONTAINER_MOUNTS __attribute__((cleanup(container_mounts_free)))
#define CONTAINER_MOUNTS_EACH(item, mounts)                      \
    for (const struct container_mount *(item) = (mounts)->items; \
         (item) && (item) < (mounts)->items + (mounts)->count; (item)++)

/* Lists the mounts, and prepares their sources and mount points. */
bool container_mounts_prepare(const struct sandbox_spec *spec, struct container_mounts *out,
                              struct error *error);

/* Returns the innermost mount at or above the path, until the next is added; NULL in the image. */
const struct container_mount *container_mounts_find_holder(const struct container_mounts *mounts,
                                                           const char *path);

void container_mounts_free(struct container_mounts *mounts);
