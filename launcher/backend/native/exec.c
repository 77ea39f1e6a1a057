#include "launcher/backend/native/exec.h"

#include "launcher/backend/native/landlock_rules.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/seccomp.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <string.h>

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

/* ENOENT for a file that exists means that the file's interpreter is missing. */
static bool is_missing(const char *name, int cause)
{
    if (!strchr(name, '/'))
        return !is_on_path(name);
    if (cause != ENOENT)
        return false;
    return access(name, F_OK) < 0;
}

void exec_report_failure(const char *name, const char *suffix)
{
    const int cause = errno;
    if (is_missing(name, cause)) {
        error_report("%s: command not found%s", name, suffix);
        _exit(EXEC_NOT_FOUND);
    }
    error_report("%s: cannot execute: %s", name,
                 cause == ENOENT ? "its interpreter is missing" : strerror(cause));
    _exit(EXEC_CANNOT_EXECUTE);
}

void exec_command(const struct sandbox_spec *spec, const struct exec_confinement *confinement)
{
    privileges_drop();
    if (spec->features.landlock_abi > 0)
        landlock_rules_apply(&confinement->ruleset);
    if (spec->features.seccomp)
        seccomp_load_compiled(confinement->filter);
    fd_close_others(&spec->trace.channel, 1); /* The exec closes that one. */
    /* An earlier command may have made the folder a link into /proc, to a descriptor of init's. */
    if (chdir(spec->folder) < 0)
        error_fatal("cannot change to %s in the sandbox: %m", spec->folder);
    environ = spec->environment;
    trace_hook_attach(&spec->trace, spec->command);
    limits_set_rlimits(spec->limit_state);
    sigprocmask(SIG_SETMASK, &spec->signal_mask, NULL);

    execvp(spec->command[0], spec->command);
    exec_report_failure(spec->command[0], " in the sandbox");
}
