#include "launcher/backend/container/mount_check.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

static int open_resolving(int folder, const char *path, uint64_t resolve)
{
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = resolve};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

/* The image may have symlinks on the way to the outermost mount. Under that there must be none. */
static int open_target(const struct container_mounts *mounts, const char *target, int root)
{
    const struct container_mount *outermost = mounts->items;
    while (!path_within(target, outermost->target))
        outermost++;
    const int top = open_resolving(root, outermost->target, RESOLVE_IN_ROOT);
    const char *rest = target + strlen(outermost->target);
    if (top < 0 || !*rest)
        return top;
    AUTO_CLOSE const int folder = top;
    return open_resolving(folder, rest + 1, RESOLVE_NO_SYMLINKS);
}

static bool is_as_planned(const struct container_mount *mount, int target)
{
    struct stat status;
    if (fstat(target, &status) < 0)
        return false;
    if (status.st_dev != mount->status.st_dev || status.st_ino != mount->status.st_ino)
        return false;
    struct statvfs file_system;
    if (fstatvfs(target, &file_system) < 0)
        return false;
    return !mount->is_readonly || (file_system.f_flag & ST_RDONLY);
}

bool mount_check_all(const struct container_mounts *mounts, int root, struct error *error)
{
    CONTAINER_MOUNTS_EACH(mount, mounts)
    {
        if (mount->kind == SOURCE_TMPFS)
            continue;
        AUTO_CLOSE const int target = open_target(mounts, mount->target, root);
        if (target < 0)
            return error_set(error, "cannot check %s in the container: %m", mount->target);
        if (!is_as_planned(mount, target))
            return error_set(error, "%s was replaced while the sandbox was starting; try again",
                             mount->target);
    }
    return true;
}
