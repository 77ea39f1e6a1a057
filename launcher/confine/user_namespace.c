#include "launcher/confine/user_namespace.h"

#include "common/memory.h"
#include "launcher/util/fd.h"

#include <fcntl.h>

static bool write_proc_file(const char *path, const char *text)
{
    AUTO_CLOSE const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    return fd_write_all(fd, reader_of(text));
}

static bool map_id(const char *path, unsigned id)
{
    AUTO_FREE char *line = memory_format("%u %u 1", id, id);
    return write_proc_file(path, line);
}

bool user_namespace_map(uid_t user, gid_t group)
{
    if (!map_id("/proc/self/uid_map", user))
        return false;
    if (!write_proc_file("/proc/self/setgroups", "deny"))
        return false;
    return map_id("/proc/self/gid_map", group);
}
