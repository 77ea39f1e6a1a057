#include "launcher/backend/native/namespaces.h"

#include "common/memory.h"
#include "launcher/backend/native/clone.h"
#include "launcher/backend/native/diagnose.h"
#include "launcher/confine/user_namespace.h"

#include <sched.h>

/* The parent waits for the clone, so the child makes every namespace that it can by itself. */
enum {
    CLONED = CLONE_NEWUSER | CLONE_NEWPID,
    UNSHARED = CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP,
};

pid_t namespaces_fork(struct error *error)
{
    const uid_t user = geteuid();
    const gid_t group = getegid();
    const pid_t pid = clone_process(CLONED);
    if (pid < 0)
        diagnose_explain("cannot make a user namespace", error);
    if (pid != 0)
        return pid;
    if (!user_namespace_map(user, group))
        diagnose_fatal("cannot set up the user namespace");
    if (unshare(UNSHARED) < 0)
        diagnose_fatal("cannot make the sandbox's namespaces");
    return 0;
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
