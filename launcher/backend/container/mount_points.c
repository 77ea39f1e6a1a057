#include "launcher/backend/container/mount_points.h"

#include "common/memory.h"
#include "launcher/util/fd.h"
#include "launcher/util/path.h"

#include <fcntl.h>

int mount_points_open(const char *path)
{
    return fd_open_without_links(AT_FDCWD, path, O_PATH);
}

bool mount_points_identify(const char *path, struct stat *out)
{
    AUTO_CLOSE const int fd = mount_points_open(path);
    if (fd < 0)
        return false;
    return fstat(fd, out) == 0;
}

/* A command may have closed the folder with chmod. Returns `fd`. */
static int give_owner_access(int fd)
{
    struct stat status;
    if (fd < 0)
        return -1;
    if (fstat(fd, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU) {
        AUTO_FREE char *link = memory_format("/proc/self/fd/%d", fd);
        chmod(link, (status.st_mode & ALLPERMS) | S_IRWXU);
    }
    return fd;
}

/* Returns the parent folder of `path` under `root`, or -1. */
static int make_parents(const char *root, const char *path)
{
    AUTO_FREE char *names = memory_string(path + 1);
    char *rest = names;
    int folder = give_owner_access(mount_points_open(root));
    for (const char *name = strsep(&rest, "/"); rest && folder >= 0; name = strsep(&rest, "/")) {
        AUTO_CLOSE const int above = folder;
        if (!path_make_entry(above, name, true))
            return -1;
        folder =
            give_owner_access(openat(above, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    }
    return folder;
}

bool mount_points_make(const char *root, const char *path, bool is_folder)
{
    AUTO_CLOSE const int parent = make_parents(root, path);
    if (parent < 0)
        return false;
    return path_make_entry(parent, basename(path), is_folder);
}

bool mount_points_link(const char *root, const char *path, const char *target)
{
    AUTO_CLOSE const int parent = make_parents(root, path);
    if (parent < 0)
        return false;
    return path_replace_link(parent, basename(path), target);
}
