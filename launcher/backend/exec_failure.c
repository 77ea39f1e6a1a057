#include "launcher/backend/exec_failure.h"

#include "launcher/util/path.h"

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

void exec_failure_report(const char *name, const char *suffix)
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
