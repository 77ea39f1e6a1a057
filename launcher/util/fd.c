#include "launcher/util/fd.h"

#include "common/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

void fd_close_others(const int *keep, size_t count)
{
    for (int first = STDERR_FILENO + 1;;) {
        int next = INT_MAX;
        for (size_t i = 0; i < count; i++) {
            if (keep[i] >= first && keep[i] < next)
                next = keep[i];
        }
        if (next > first) {
            if (close_range((unsigned)first, (unsigned)next - 1, 0) < 0)
                error_fatal("cannot close inherited descriptors: %m");
        }
        if (next == INT_MAX)
            return;
        first = next + 1;
    }
}

bool fd_write_all(int fd, struct reader content)
{
    while (content.length > 0) {
        const ssize_t count = write(fd, content.data, content.length);
        if (count < 0)
            return false;
        reader_take(&content, (size_t)count, NULL);
    }
    return true;
}

static int open_resolving(int folder, const char *path, int flags, unsigned resolve)
{
    const struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC), .resolve = resolve};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

int fd_open_without_links(int folder, const char *path, int flags)
{
    return open_resolving(folder, path, flags, RESOLVE_NO_SYMLINKS);
}

int fd_open_in_mount(int folder, const char *path, int flags)
{
    return open_resolving(folder, path, flags, RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

int fd_open_regular(int folder, const char *name, struct stat *status)
{
    AUTO_CLOSE const int place = fd_open_in_mount(folder, name, O_PATH);
    if (place < 0)
        return -1;
    if (fstat(place, status) < 0)
        return -1;
    if (!S_ISREG(status->st_mode)) {
        errno = EINVAL;
        return -1;
    }
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", place);
    /* O_NONBLOCK keeps a lease on the file from holding us up. */
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}
