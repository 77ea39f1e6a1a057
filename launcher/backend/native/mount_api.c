#include "launcher/backend/native/mount_api.h"

#include "launcher/util/path.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

int mount_api_open(int root, const char *path)
{
    const struct open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                                 .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, root, path[1] ? path + 1 : ".", &how, sizeof how);
}

int mount_api_clone(int folder, const char *name)
{
    return (int)syscall(SYS_open_tree, folder, name,
                        OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH |
                            AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT);
}

int mount_api_new(const char *type, const char *const *options, unsigned attributes)
{
    AUTO_CLOSE const int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    for (; *options; options += 2) {
        if (syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, options[0], options[1], 0) < 0)
            return -1;
    }
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes);
}

bool mount_api_attach(int tree, int folder, const char *name)
{
    if (tree < 0)
        return false;
    return syscall(SYS_move_mount, tree, "", folder, name,
                   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

bool mount_api_restrict(int tree, uint64_t attributes, bool recursive)
{
    if (tree < 0)
        return false;
    const struct mount_attr change = {.attr_set = attributes};
    return syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | (recursive ? AT_RECURSIVE : 0),
                   &change, sizeof change) == 0;
}

bool mount_api_make_mount_point(int tree, int folder, const char *name)
{
    if (tree < 0)
        return false;
    struct stat status;
    if (fstat(tree, &status) < 0)
        return false;
    return path_make_entry(folder, name, S_ISDIR(status.st_mode));
}

bool mount_api_make_and_attach(int tree, int folder, const char *name)
{
    if (!mount_api_make_mount_point(tree, folder, name))
        return false;
    return mount_api_attach(tree, folder, name);
}
