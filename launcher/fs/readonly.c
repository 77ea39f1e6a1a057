#include "launcher/fs/readonly.h"

void readonly_pin_links(const struct grants *grants, const struct path *path,
                        struct mount_plan *plan)
{
    for (size_t i = 0; i < path->links.count; i++) {
        if (grants_writable_root(grants, path->links.items[i]))
            mount_plan_add_overmount(plan, MOUNT_PIN, path->links.items[i]);
    }
}

static void add_readonly_mount(const struct grants *grants, const struct path *path,
                               struct mount_plan *plan)
{
    readonly_pin_links(grants, path, plan);
    /* An earlier run may have removed a parent folder's permissions. Init can still mount there. */
    AUTO_FREE char *closed = path->exists ? NULL : path_find_unsearchable_ancestor(path->text);
    if ((path->exists || closed) && grants_writable_root(grants, path->text))
        mount_plan_add_overmount(plan, MOUNT_READONLY, path->text);
}

/* The workspace wins over a `readonly` above it, but not over the folders that git obeys. */
static bool lifts_readonly(const struct grants *grants, const struct grant *grant)
{
    if (grants_override(grants, grant->path.text, false))
        return true;
    return grant == grants->writable.items && !grants_has_writable_link(grants, &grant->path) &&
           grants_find_containing(&grants->readonly, grant->path.text);
}

bool readonly_plan(const struct grants *grants, const struct strings *overridable,
                   struct fixed_files *fixed, struct mount_plan *plan, struct error *error)
{
    for (size_t i = 0; i < overridable->count; i++) {
        AUTO_PATH struct path path = {0};
        const bool resolved = path_resolve("/", overridable->items[i], &path, error);
        if (!resolved && errno != ENOENT)
            return false;
        if (resolved && !grants_override(grants, path.text, false))
            add_readonly_mount(grants, &path, plan);
    }
    GRANTS_EACH(grant, &grants->readonly) {
        if (!grants_override(grants, grant->path.text, false))
            add_readonly_mount(grants, &grant->path, plan);
    }
    AUTO_STRINGS struct strings fixed_paths = {0};
    for (size_t i = 0; i < fixed->count; i++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve("/", fixed->items[i].path, &path, error))
            return false;
        path.exists = true; /* A run creates its log before planning, but a query does not. */
        add_readonly_mount(grants, &path, plan);
        memory_strings_add(&fixed_paths, path.text);
        free(fixed->items[i].path);
        fixed->items[i].path = memory_string(path.text);
    }

    /* A --write inside a read-only mount needs its own mount. Other nested --write paths do not. */
    GRANTS_EACH(grant, &grants->writable) {
        const struct path *tree = &grant->path;
        if (lifts_readonly(grants, grant) && !memory_strings_have(&fixed_paths, tree->text) &&
            mount_plan_is_under(plan, MOUNT_READONLY, tree->text))
            mount_plan_add_source(plan, MOUNT_WRITE, tree);
    }
    return true;
}
