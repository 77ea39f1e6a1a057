#include "launcher/backend/container/init_check.h"

#include "launcher/util/path.h"

#include <sys/socket.h>

enum { MAX_STATUS_SIZE = 64 * 1024 };

/* Returns a field of /proc/PID/status. The kernel escapes a newline in the process's name. */
static struct reader find_field(struct reader status, const char *name)
{
    while (status.length > 0) {
        struct reader line = reader_item(&status, '\n');
        if (reader_is(reader_item(&line, ':'), name))
            return reader_trimmed(line);
    }
    return reader_of("");
}

static bool is_pid_1(struct reader status)
{
    struct reader ids = find_field(status, "NSpid");
    reader_item(&ids, '\t');
    struct reader innermost = {0};
    while (ids.length > 0)
        innermost = reader_item(&ids, '\t');
    return reader_is(innermost, "1");
}

/* Returns what is wrong, or NULL. */
static const char *find_fault(struct reader status, gid_t group)
{
    static const char *const CAPABILITY_SETS[] = {"CapInh", "CapPrm", "CapBnd"};
    for (size_t i = 0; i < COUNT_OF(CAPABILITY_SETS); i++) {
        if (!reader_is(find_field(status, CAPABILITY_SETS[i]), "0000000000000000"))
            return "has capabilities";
    }
    if (!reader_is(find_field(status, "NoNewPrivs"), "1"))
        return "may gain privileges";
    AUTO_FREE char *own_group = memory_format("%u", group);
    const struct reader groups = find_field(status, "Groups");
    if (groups.length > 0 && !reader_is(groups, own_group))
        return "is in further groups";
    return is_pid_1(status) ? NULL : "shares its PID namespace";
}

static bool check(int channel, struct ucred *peer, struct error *error)
{
    if (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) < 0)
        return error_set(error, "cannot identify the container's process: %m");
    if (peer->pid <= 0)
        return error_set(error, "the container's processes cannot be seen from here, so they "
                                "cannot be checked. Is sbx-net itself in a container?");
    if (peer->uid != geteuid())
        return error_set(error, "the container's files would belong to uid %u, and not to you",
                         peer->uid);
    AUTO_FREE char *path = memory_format("/proc/%d/status", peer->pid);
    AUTO_BUFFER struct buffer status = {0};
    if (!path_read_file(path, MAX_STATUS_SIZE, &status))
        return error_set(error, "cannot read %s: %m", path);
    const char *fault = find_fault(buffer_bytes(&status), peer->gid);
    if (fault)
        return error_set(error, "the container %s, so the command was not started", fault);
    return true;
}

pid_t init_check_peer(int channel, struct error *error)
{
    struct ucred peer;
    return check(channel, &peer, error) ? peer.pid : -1;
}
