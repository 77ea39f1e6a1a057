#include "launcher/backend/native/overmounts.h"

#include "launcher/backend/native/mount_api.h"

#include <fcntl.h>
#include <linux/mount.h>

enum { MAX_ATTEMPTS = 16, FILE_MODE = 0644 };

static const char MASK_FOLDER[] = "mask-folder";
static const char MASK_FILE[] = "mask-file";

bool overmounts_init(struct overmounts *overmounts, const struct mount_plan *plan, int root,
                     int scratch)
{
    *overmounts = (struct overmounts){root, scratch, 0, memory_zeroed(plan->count * sizeof(ino_t))};
    if (mkdirat(scratch, MASK_FOLDER, 0) < 0)
        return false;
    return mknodat(scratch, MASK_FILE, S_IFREG, 0) == 0;
}

/*
 * A file cannot be renamed or removed while it is a mount point anywhere in the namespace. The
 * mount is made in the scratch folder, because a mount at the path itself would give the command
 * EXDEV for moving files in and out.
 */
static bool pin(struct overmounts *overmounts, int target)
{
    AUTO_FREE char *name = memory_format("pin-%u", overmounts->serial++);
    AUTO_CLOSE const int lower = mount_api_clone(target, "");
    AUTO_CLOSE const int upper = mount_api_clone(target, "");
    if (!mount_api_make_and_attach(lower, overmounts->scratch, name))
        return false;
    return mount_api_attach(upper, lower, "");
}

static int clone_source(const struct overmounts *overmounts, enum mount_kind kind, int target,
                        mode_t mode)
{
    if (kind == MOUNT_READONLY)
        return mount_api_clone(target, "");
    return mount_api_clone(overmounts->scratch, S_ISDIR(mode) ? MASK_FOLDER : MASK_FILE);
}

static bool mount_over(const struct overmounts *overmounts, enum mount_kind kind, int target,
                       mode_t mode)
{
    /* The path was no symlink when it was planned, and the link's target would stay unprotected. */
    errno = ELOOP;
    if (S_ISLNK(mode))
        return false;
    AUTO_CLOSE const int tree = clone_source(overmounts, kind, target, mode);
    if (!mount_api_restrict(tree, MOUNT_ATTR_RDONLY, true))
        return false;
    return mount_api_attach(tree, target, "");
}

/*
 * git replaces a config file by a rename, which fails on a mount point. But git first follows a
 * link, so a link is mounted over the file.
 */
static int clone_link_to_copy(struct overmounts *overmounts, const struct mount_entry *entry)
{
    AUTO_FREE char *name = memory_format("link-%u", overmounts->serial++);
    AUTO_FREE char *copy = path_join(entry->text, basename(entry->path));
    if (symlinkat(copy, overmounts->scratch, name) < 0)
        return -1;
    return mount_api_clone(overmounts->scratch, name);
}

/* A folder is mounted itself, so that the relative links in the folder keep their meaning. */
static int clone_folder_copy(const struct overmounts *overmounts, const struct mount_entry *entry)
{
    AUTO_CLOSE const int volume = mount_api_open(overmounts->root, entry->text);
    return volume < 0 ? -1 : mount_api_clone(volume, "");
}

static bool mount_private(struct overmounts *overmounts, const struct mount_entry *entry,
                          int target, mode_t mode)
{
    errno = ELOOP; /* as in mount_over() */
    if (S_ISLNK(mode))
        return false;
    AUTO_CLOSE const int tree = S_ISDIR(mode) ? clone_folder_copy(overmounts, entry)
                                              : clone_link_to_copy(overmounts, entry);
    return mount_api_attach(tree, target, "");
}

static enum overmounts_outcome outcome_of_failed_lookup(struct overmounts *overmounts, size_t index)
{
    overmounts->inodes[index] = 0;
    return errno == ENOENT || errno == ENOTDIR ? OVERMOUNTS_INTACT : OVERMOUNTS_FAILED;
}

static enum overmounts_outcome try_mount(struct overmounts *overmounts,
                                         const struct mount_plan *plan, size_t index,
                                         bool only_if_gone)
{
    const struct mount_entry *entry = &plan->entries[index];
    AUTO_CLOSE const int target = mount_api_open(overmounts->root, entry->path);
    if (target < 0)
        return outcome_of_failed_lookup(overmounts, index);
    struct statx status;
    if (statx(target, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO, &status) < 0)
        return outcome_of_failed_lookup(overmounts, index);

    const bool in_place = entry->kind == MOUNT_PIN ? overmounts->inodes[index] == status.stx_ino
                                                   : status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
    if (only_if_gone && in_place)
        return OVERMOUNTS_INTACT;
    bool mounted;
    if (entry->kind == MOUNT_PIN)
        mounted = pin(overmounts, target);
    else if (entry->kind == MOUNT_PRIVATE)
        mounted = mount_private(overmounts, entry, target, status.stx_mode);
    else
        mounted = mount_over(overmounts, entry->kind, target, status.stx_mode);
    if (!mounted)
        return OVERMOUNTS_FAILED;
    overmounts->inodes[index] = status.stx_ino;
    return OVERMOUNTS_MOUNTED;
}

static enum overmounts_outcome mount_with_retries(struct overmounts *overmounts,
                                                  const struct mount_plan *plan, size_t index,
                                                  bool only_if_gone)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const enum overmounts_outcome outcome = try_mount(overmounts, plan, index, only_if_gone);
        /* ENOENT means that the host replaced the file between the lookup and the mount. */
        if (outcome != OVERMOUNTS_FAILED || errno != ENOENT)
            return outcome;
    }
    return OVERMOUNTS_FAILED;
}

enum overmounts_outcome overmounts_mount(struct overmounts *overmounts,
                                         const struct mount_plan *plan, size_t index)
{
    /* A hidden folder with grants inside is already covered, by an empty folder that holds them. */
    const struct mount_entry *entry = &plan->entries[index];
    const struct mount_entry *base = mount_plan_base_at(plan, entry->path);
    const bool is_covered = entry->kind == MOUNT_MASK && base && base->kind == MOUNT_EMPTY;
    return mount_with_retries(overmounts, plan, index, is_covered);
}

enum overmounts_outcome overmounts_remount(struct overmounts *overmounts,
                                           const struct mount_plan *plan, size_t index)
{
    return mount_with_retries(overmounts, plan, index, true);
}

int overmounts_new_file(struct overmounts *overmounts, struct reader content)
{
    AUTO_FREE char *name = memory_format("%u", overmounts->serial++);
    AUTO_CLOSE const int fd =
        openat(overmounts->scratch, name, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (fd < 0)
        return -1;
    errno = ENOSPC; /* A short write sets no error of its own. */
    if (write(fd, content.data, content.length) != (ssize_t)content.length)
        return -1;
    return mount_api_clone(overmounts->scratch, name);
}

int overmounts_mask_file(const struct overmounts *overmounts, int target)
{
    const int tree = mount_api_clone(overmounts->scratch, MASK_FILE);
    bool mounted = mount_api_restrict(tree, MOUNT_ATTR_RDONLY, true);
    if (mounted)
        mounted = mount_api_attach(tree, target, "");
    if (mounted)
        return tree;
    memory_auto_close(&tree);
    return -1;
}
