#include "launcher/clean/owners.h"

#include "launcher/clean/disk.h"
#include "launcher/config/project_index.h"
#include "launcher/util/sha256.h"

static struct owner *find(const struct owners *owners, const char *name)
{
    for (size_t i = 0; i < owners->count; i++) {
        if (strcmp(owners->items[i]->name, name) == 0)
            return owners->items[i];
    }
    return NULL;
}

struct owner *owners_named(struct owners *owners, const char *name)
{
    struct owner *owner = find(owners, name);
    if (owner)
        return owner;
    owner = memory_zeroed(sizeof *owner);
    owner->name = memory_string(name);
    owners->items = memory_grow(owners->items, owners->count, sizeof(struct owner *));
    owners->items[owners->count++] = owner;
    return owner;
}

struct owner *owners_at(struct owners *owners, const char *root)
{
    AUTO_FREE char *name = sha256_file_name(root);
    struct owner *owner = owners_named(owners, name);
    if (!owner->root)
        owner->root = memory_string(root);
    return owner;
}

/* A project that was renamed in place is found even before its next run. */
static enum owner_state search_parent(struct owner *owner, const struct xdg_dirs *xdg)
{
    AUTO_FREE char *parent = memory_string(owner->root);
    path_go_up(parent);
    AUTO_STRINGS struct strings siblings = {0};
    if (!disk_list(parent, &siblings, NULL))
        return OWNER_UNREACHABLE;
    for (size_t i = 0; i < siblings.count; i++) {
        if (project_index_was_at(xdg, siblings.items[i], owner->root)) {
            owner->moved_to = memory_string(siblings.items[i]);
            return OWNER_MOVED;
        }
    }
    return siblings.count > 0 ? OWNER_GONE : OWNER_UNREACHABLE;
}

static enum owner_state locate(struct owner *owner, const struct xdg_dirs *xdg)
{
    AUTO_FREE char *location = project_index_location(xdg, owner->name);
    AUTO_FREE char *location_name = location ? sha256_file_name(location) : NULL;
    const bool has_moved = location && strcmp(location_name, owner->name) != 0;
    if (location && !has_moved && !owner->root)
        owner->root = memory_string(location);
    if (owner->root) {
        struct stat status;
        if (lstat(owner->root, &status) == 0)
            return OWNER_PRESENT;
        if (errno != ENOENT && errno != ENOTDIR)
            return OWNER_UNREACHABLE;
    }
    if (has_moved) {
        owner->moved_to = memory_string(location);
        return OWNER_MOVED;
    }
    return owner->root ? search_parent(owner, xdg) : OWNER_UNKNOWN;
}

/* An older log names only the workspace, which may have been a subfolder of its repository. */
static void name_folders_above(struct owners *owners, const char *path)
{
    for (AUTO_FREE char *above = memory_string(path); path_go_up(above);) {
        AUTO_FREE char *name = sha256_file_name(above);
        if (find(owners, name))
            owners_at(owners, above);
    }
}

void owners_locate(struct owners *owners, const struct xdg_dirs *xdg)
{
    for (size_t i = 0; i < owners->count; i++) {
        if (owners->items[i]->root)
            name_folders_above(owners, owners->items[i]->root);
    }
    for (size_t i = 0; i < owners->count; i++)
        owners->items[i]->state = locate(owners->items[i], xdg);
}

const char *owners_state_name(enum owner_state state)
{
    static const char *const NAMES[] = {
        [OWNER_UNKNOWN] = "unknown",         [OWNER_PRESENT] = "present", [OWNER_MOVED] = "moved",
        [OWNER_UNREACHABLE] = "unreachable", [OWNER_GONE] = "gone",
    };
    return NAMES[state];
}

void owners_free(struct owners *owners)
{
    for (size_t i = 0; i < owners->count; i++) {
        free(owners->items[i]->name);
        free(owners->items[i]->root);
        free(owners->items[i]->moved_to);
        free(owners->items[i]);
    }
    free(owners->items);
    *owners = (struct owners){0};
}
