#include "launcher/backend/native/pid_file_masks.h"

#include "launcher/backend/native/mount_api.h"

#include <limits.h>
#include <sys/mount.h>

/* The kernel has dropped the mount already if the server removed its file. */
static void unmask(int mount)
{
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", mount);
    umount2(link, MNT_DETACH);
    close(mount);
}

/* Opens the host's file at the same path in the sandbox, or returns -1 if it is not there. */
static int open_inside(const struct overmounts *overmounts, int file, char path[PATH_MAX])
{
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", file);
    struct stat wanted;
    if (readlink(link, path, PATH_MAX - 1) < 0)
        error_fatal("cannot find a server's pid file: %m");
    if (fstat(file, &wanted) < 0)
        return -1;
    const int target = mount_api_open(overmounts->root, path);
    if (target < 0)
        return -1;
    struct stat found = {0};
    fstat(target, &found);
    if (found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino)
        return target;
    close(target);
    return -1;
}

void pid_file_masks_set(struct pid_file_masks *masks, const struct overmounts *overmounts,
                        uint32_t slot, int file)
{
    if (masks->slots[slot].is_mounted)
        unmask(masks->slots[slot].mount);
    masks->slots[slot].is_mounted = false;
    if (file < 0)
        return;
    char path[PATH_MAX] = {0};
    AUTO_CLOSE const int target = open_inside(overmounts, file, path);
    if (target < 0)
        return;
    masks->slots[slot].mount = overmounts_mask_file(overmounts, target);
    masks->slots[slot].is_mounted = masks->slots[slot].mount >= 0;
    if (!masks->slots[slot].is_mounted && errno != ENOENT)
        error_fatal("cannot protect %s in the sandbox: %m", path);
}
