#include "launcher/fs/git_copies.h"

#include "launcher/util/sha256.h"

#include <fcntl.h>

#define FOLDER_INSIDE "/run/sbx-net/git"

/* Init holds a descriptor for each copy while it mounts. A repository has three copies. */
enum { MAX_COPIES = 3 * 128 };

void git_copies_free(struct git_copies *copies)
{
    for (size_t i = 0; i < copies->count; i++) {
        free(copies->items[i].path);
        free(copies->items[i].store);
    }
    free(copies->items);
    *copies = (struct git_copies){0};
}

static bool overlaps(const char *a, const char *b)
{
    return path_within(a, b) || path_within(b, a);
}

static bool is_named_by_setting(const struct grants *grants, const struct fixed_files *fixed,
                                const char *path)
{
    GRANTS_EACH(grant, &grants->readonly) {
        if (overlaps(grant->path.text, path))
            return true;
    }
    for (size_t i = 0; i < fixed->count; i++) {
        if (path_within(fixed->items[i].path, path))
            return true;
    }
    return grants_override(grants, path, false);
}

/* Tells whether the path is in a writable folder, and has no mounts but those made for git. */
static bool is_replaceable(const struct mount_plan *plan, const char *folder, const char *path)
{
    if (mount_plan_base_of(plan, folder)->kind != MOUNT_WRITE ||
        mount_plan_is_under(plan, MOUNT_READONLY, folder) ||
        mount_plan_is_under(plan, MOUNT_MASK, folder))
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry *entry = &plan->entries[i];
        if (entry->kind != MOUNT_PIN && entry->kind != MOUNT_READONLY &&
            path_within(entry->path, path))
            return false;
    }
    return true;
}

/* A missing path is created empty, as something to mount on, but only in a real git folder. */
static bool is_copyable(const char *folder, const char *path, bool is_hooks)
{
    struct stat status;
    if (lstat(path, &status) == 0) {
        if (is_hooks ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
            return false;
        return access(path, is_hooks ? R_OK | X_OK : R_OK) == 0;
    }
    AUTO_FREE char *head = path_join(folder, "HEAD");
    if (lstat(head, &status) < 0)
        return false;
    return access(folder, W_OK) == 0;
}

/* The git folder's time of birth keeps a new clone from getting the copies of an old one. */
static char *store_name(const struct grants *grants, const char *folder, const char *path)
{
    struct statx status = {0};
    statx(AT_FDCWD, folder, 0, STATX_BTIME, &status);
    AUTO_FREE char *identity =
        memory_format("%s\n%lld.%u\n%s", grants->config->project.root,
                      (long long)status.stx_btime.tv_sec, status.stx_btime.tv_nsec, path);
    return sha256_file_name(identity);
}

static void plan_copy(const struct grants *grants, const struct protected_path *item,
                      const struct fixed_files *fixed, struct mount_plan *plan,
                      struct git_copies *out)
{
    const bool is_hooks = item->kind == PROTECTED_HOOKS;
    AUTO_PATH struct path folder = {0};
    if (!path_resolve("/", item->repository, &folder, NULL))
        return;
    AUTO_FREE char *path = path_join(folder.text, basename(item->path));
    if (is_named_by_setting(grants, fixed, path) || !is_replaceable(plan, folder.text, path))
        return;
    if (!is_copyable(folder.text, path, is_hooks))
        return;
    AUTO_PATH struct path state = {0};
    if (!path_resolve("/", grants->config->xdg.state, &state, NULL))
        return;
    AUTO_FREE char *name = store_name(grants, folder.text, path);
    AUTO_FREE char *store = memory_format("%s/" GIT_COPIES_PARENT "/%s", state.text, name);
    AUTO_FREE char *outside = path_join(store, GIT_COPY_FOLDER);
    AUTO_FREE char *inside = path_join(FOLDER_INSIDE, name);
    mount_plan_remove_within(plan, path);
    mount_plan_add(plan, MOUNT_VOLUME, inside, outside);
    mount_plan_add(plan, MOUNT_PRIVATE, path, inside);
    mount_plan_add_overmount(plan, MOUNT_PRIVATE, path);
    MEMORY_APPEND(out->items, out->count,
                  (struct git_copy){memory_string(path), memory_string(store), is_hooks});
}

/* Submodules come last, so that theirs are the files that stay read-only past the limit. */
void git_copies_plan(const struct grants *grants, const struct protected_paths *protected,
                     const struct fixed_files *fixed, struct mount_plan *plan,
                     struct git_copies *out)
{
    out->project = grants->config->project.root;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < protected->count && out->count < MAX_COPIES; i++) {
            const struct protected_path *item = &protected->items[i];
            if (item->kind != PROTECTED_HOOKS && item->kind != PROTECTED_CONFIG)
                continue;
            const bool is_submodule = strstr(item->repository, "/modules/") != NULL;
            if (is_submodule == (pass == 1))
                plan_copy(grants, item, fixed, plan, out);
        }
    }
}
