#include "launcher/backend/native/overmounts.h"

#include "launcher/backend/native/mount_api.h"

#include <fcntl.h>
#include <linux/mount.h>

enum { MAX_ATTEMPTS = 16 };

static const char MASK_FOLDER[] = "mask-folder";
static const char MASK_FILE[] = "mask-file";

bool overmounts_init(struct overmounts *overmounts, const struct mount_plan *plan, int root,
                     int scratch)
{
    *overmounts = (struct overmounts){root, scratch, 0, memory_zeroed(plan->count * sizeof(ino_t))};
    return mkdirat(scratch, MASK_FOLDER, 0) == 0 && mknodat(scratch, MASK_FILE, S_IFREG, 0) == 0;
}

/*
 * Nothing can be renamed or removed while it is a mount point anywhere in the namespace. Making it
 * one in the workshop, and not in place, spares the command EXDEV when it moves files in and out.
 */
static bool pin(struct overmounts *overmounts, int target)
{
    AUTO_FREE char *name = memory_format("pin-%u", overmounts->serial++);
    AUTO_CLOSE const int lower = mount_api_clone(target, "");
    AUTO_CLOSE const int upper = mount_api_clone(target, "");
    return mount_api_make_mount_point(lower, overmounts->scratch, name) &&
           mount_api_attach(lower, overmounts->scratch, name) && mount_api_attach(upper, lower, "");
}

static bool mount_over(const struct overmounts *overmounts, enum mount_kind kind, int target,
                       mode_t mode)
{
    errno = ELOOP;
    if (S_ISLNK(mode)) /* it was none when we planned, and what it leads to is not covered */
        return false;
    AUTO_CLOSE const int tree =
        kind == MOUNT_READONLY
            ? mount_api_clone(target, "")
            : mount_api_clone(overmounts->scratch, S_ISDIR(mode) ? MASK_FOLDER : MASK_FILE);
    return mount_api_restrict(tree, MOUNT_ATTR_RDONLY, true) && mount_api_attach(tree, target, "");
}

static enum overmounts_outcome try_mount(struct overmounts *overmounts,
                                         const struct mount_plan *plan, size_t index,
                                         bool only_if_gone)
{
    const struct mount_entry *entry = &plan->entries[index];
    AUTO_CLOSE const int target = mount_api_open(overmounts->root, entry->path);
    struct statx status;
    if (target < 0 || statx(target, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR ? OVERMOUNTS_INTACT : OVERMOUNTS_FAILED;

    const bool in_place = entry->kind == MOUNT_PIN
                              ? overmounts->pinned_inodes[index] == status.stx_ino
                              : status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
    if (only_if_gone && in_place)
        return OVERMOUNTS_INTACT;
    if (entry->kind == MOUNT_PIN ? pin(overmounts, target)
                                 : mount_over(overmounts, entry->kind, target, status.stx_mode)) {
        overmounts->pinned_inodes[index] = status.stx_ino;
        return OVERMOUNTS_MOUNTED;
    }
    return OVERMOUNTS_FAILED;
}

static enum overmounts_outcome mount_with_retries(struct overmounts *overmounts,
                                                  const struct mount_plan *plan, size_t index,
                                                  bool only_if_gone)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const enum overmounts_outcome outcome = try_mount(overmounts, plan, index, only_if_gone);
        if (outcome != OVERMOUNTS_FAILED ||
            errno != ENOENT) /* else the host replaced it just now */
            return outcome;
    }
    return OVERMOUNTS_FAILED;
}

enum overmounts_outcome overmounts_mount(struct overmounts *overmounts,
                                         const struct mount_plan *plan, size_t index)
{
    return mount_with_retries(overmounts, plan, index, false);
}

enum overmounts_outcome overmounts_remount(struct overmounts *overmounts,
                                           const struct mount_plan *plan, size_t index)
{
    return mount_with_retries(overmounts, plan, index, true);
}
