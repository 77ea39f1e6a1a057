/* Lists the host's entries that a mirrored folder shows. */
#pragma once

#include "launcher/fs/mount_plan.h"

struct mirror_child {
    char *path;
    unsigned char type; /* as in struct dirent */
};

struct mirror_children {
    struct mirror_child *items;
    size_t count;
};

#define AUTO_MIRROR_CHILDREN __attribute__((cleanup(mirror_children_free)))

/* `source` is the host's folder at `path`. One that the user may not list counts as empty. */
bool mirror_children_list(const struct mount_plan *plan, const char *path, int source,
                          struct mirror_children *out);

void mirror_children_free(struct mirror_children *children);
