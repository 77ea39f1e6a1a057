#include "launcher/fs/mirror_children.h"

#include <dirent.h>
#include <fcntl.h>

bool mirror_children_list(const struct mount_plan *plan, const char *path, int source,
                          struct mirror_children *out)
{
    const int readable = openat(source, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (readable < 0 && errno == EACCES)
        return true;
    DIR *listing = readable < 0 ? NULL : fdopendir(readable);
    if (!listing)
        return false;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (entry->d_type == DT_SOCK || entry->d_type == DT_FIFO)
            continue;
        const struct mirror_child child = {path_join(path, entry->d_name), entry->d_type};
        const bool may_be_folder = child.type == DT_DIR || child.type == DT_UNKNOWN;
        if (mount_plan_base_at(plan, child.path) ||
            (may_be_folder && mount_plan_would_reveal(plan, child.path)))
            free(child.path);
        else
            MEMORY_APPEND(out->items, out->count, child);
    }
    closedir(listing);
    return true;
}

void mirror_children_free(struct mirror_children *children)
{
    for (size_t i = 0; i < children->count; i++)
        free(children->items[i].path);
    free(children->items);
}
