#include "launcher/backend/native/namespaces.h"

#include "common/memory.h"
#include "launcher/backend/native/clone.h"
#include "launcher/backend/native/diagnose.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>

enum {
    NAMESPACES =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP
};

static void write_proc_file(const char *path, const char *text)
{
    static const char STEP[] = "cannot set up the user namespace";
    AUTO_CLOSE const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        diagnose_fatal(STEP);
    if (write(fd, text, strlen(text)) < 0)
        diagnose_fatal(STEP);
}

static void map_id(const char *path, unsigned id)
{
    AUTO_FREE char *line = memory_format("%u %u 1", id, id);
    write_proc_file(path, line);
}

pid_t namespaces_fork(struct error *error)
{
    const uid_t user = geteuid();
    const gid_t group = getegid();
    const pid_t pid = clone_process(NAMESPACES);
    if (pid < 0)
        diagnose_explain("cannot make a user namespace", error);
    if (pid == 0) {
        map_id("/proc/self/uid_map", user);
        write_proc_file("/proc/self/setgroups", "deny");
        map_id("/proc/self/gid_map", group);
    }
    return pid;
}

void namespaces_make_network(struct router_ports ports, struct router *out)
{
    if (unshare(CLONE_NEWNET) < 0)
        diagnose_fatal("cannot make a network namespace");
    struct error error;
    if (router_set_up(ports, out, &error))
        return;
    errno = 0; /* The router's message already names the cause. */
    diagnose_fatal(error.text);
}
