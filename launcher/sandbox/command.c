#include "launcher/sandbox/command.h"

#include "launcher/confine/landlock.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/seccomp.h"

#include <fcntl.h>
#include <string.h>

/* Opening /dev/stdout is judged anew, as opening the file behind it. */
static void allow_streams(const struct landlock *ruleset)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
        if (mode != O_WRONLY)
            landlock_allow_fd(ruleset, fd, LANDLOCK_READ);
        if (mode != O_RDONLY)
            landlock_allow_fd(ruleset, fd, LANDLOCK_WRITE_EXISTING);
    }
}

/* The tree holds only what may be read, so one rule does for reading. */
static void apply_landlock(const struct sandbox *sandbox)
{
    const struct landlock ruleset = landlock_begin(sandbox->landlock_abi);
    landlock_allow(&ruleset, "/", LANDLOCK_READ_EXECUTE);
    for (size_t i = 0; i < sandbox->plan->count; i++) {
        const struct node *node = &sandbox->plan->nodes[i];
        if (node->kind == NODE_SOCKET && sandbox->landlock_abi >= LANDLOCK_ABI_SOCKET_FILES)
            landlock_allow(&ruleset, node->path, LANDLOCK_CONNECT);
        if (plan_is_writable(node->kind))
            landlock_allow(&ruleset, node->path, LANDLOCK_EVERYTHING);
        if (node->kind == NODE_DEVICE || node->kind == NODE_DEVPTS || node->kind == NODE_PROC)
            landlock_allow(&ruleset, node->path, LANDLOCK_WRITE_EXISTING);
    }
    allow_streams(&ruleset);
    landlock_enforce(&ruleset);
}

/* execvp also says "permission denied" when it merely could not search a folder on the path. */
static bool is_on_path(const char *name)
{
    const char *variable = getenv("PATH");
    AUTO_FREE char *folders = memory_string(variable ? variable : "/bin:/usr/bin");
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        AUTO_FREE char *path = path_join(*folder ? folder : ".", name);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static _Noreturn void report_failure(const char *name)
{
    const int cause = errno;
    if (strchr(name, '/') ? cause == ENOENT && access(name, F_OK) < 0 : !is_on_path(name)) {
        error_report("%s: command not found in the sandbox", name);
        _exit(COMMAND_NOT_FOUND);
    }
    error_report("%s: cannot execute: %s", name,
                 cause == ENOENT ? "its interpreter is missing" : strerror(cause));
    _exit(COMMAND_CANNOT_EXECUTE);
}

void command_execute(const struct sandbox *sandbox, int terminal, int filter)
{
    /* As a job of its own under init, it can be stopped from its terminal. */
    if (setpgid(0, 0) < 0 || (terminal >= 0 && tcsetpgrp(terminal, getpid()) < 0))
        error_fatal("cannot give the command its terminal: %m");
    if (chdir(sandbox->folder) < 0)
        error_fatal("cannot change to %s in the sandbox: %m", sandbox->folder);
    privileges_drop();
    apply_landlock(sandbox);
    seccomp_load_compiled(filter);
    privileges_close_others(NULL, 0);
    sigprocmask(SIG_SETMASK, &sandbox->signal_mask, NULL);

    environ = sandbox->environment;
    execvp(sandbox->command[0], sandbox->command);
    report_failure(sandbox->command[0]);
}
