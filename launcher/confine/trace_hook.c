#include "launcher/confine/trace_hook.h"

#include "common/message.h"
#include "launcher/confine/seccomp.h"
#include "launcher/util/fd.h"
#include "launcher/util/path.h"

#include <sys/mman.h>
#include <sys/param.h>

const struct trace_call TRACE_CALLS[TRACE_CALL_COUNT] = {
    {"openat", TRACE_OPEN, 1, true},      {"open", TRACE_OPEN, 0, false},
    {"openat2", TRACE_OPEN_HOW, 1, true}, {"creat", TRACE_CREAT, 0, false},
    {"execve", TRACE_EXECUTE, 0, false},  {"execveat", TRACE_EXECUTE, 1, true},
    {"connect", TRACE_CONNECT, 0, false}, {"chdir", TRACE_ENTER, 0, false},
    {"truncate", TRACE_MODIFY, 0, false}, {"chmod", TRACE_MODIFY, 0, false},
    {"fchmodat", TRACE_MODIFY, 1, true},  {"mkdir", TRACE_MAKE, 0, false},
    {"mkdirat", TRACE_MAKE, 1, true},     {"mknod", TRACE_MAKE, 0, false},
    {"mknodat", TRACE_MAKE, 1, true},     {"symlink", TRACE_MAKE, 1, false},
    {"symlinkat", TRACE_MAKE, 2, true},   {"link", TRACE_MAKE, 1, false},
    {"linkat", TRACE_MAKE, 3, true},      {"unlink", TRACE_REMOVE, 0, false},
    {"unlinkat", TRACE_REMOVE, 1, true},  {"rmdir", TRACE_REMOVE, 0, false},
    {"rename", TRACE_RENAME, 0, false},   {"renameat", TRACE_RENAME, 1, true},
    {"renameat2", TRACE_RENAME, 1, true},
};

static bool is_wanted(unsigned kinds, enum trace_action action)
{
    if (action == TRACE_EXECUTE)
        return true;
    return kinds & (action == TRACE_CONNECT ? TRACE_PROGRAMS : TRACE_FILES);
}

static bool is_program(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return false;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Returns the file that execvp will choose, or NULL. */
static char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return is_program(name) ? memory_string(name) : NULL;
    const char *variable = getenv("PATH");
    AUTO_FREE char *folders = memory_string(variable ? variable : "/bin:/usr/bin");
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        char *path = path_join(*folder ? folder : ".", name);
        if (is_program(path))
            return path;
        free(path);
    }
    return NULL;
}

/* This process has init's memory, which the tracer may not read, so it describes its own exec. */
static bool announce(int channel, char *const *command)
{
    AUTO_FREE char *path = find_program(command[0]);
    if (!path)
        return true;
    AUTO_FREE char *folder = getcwd(NULL, 0);
    AUTO_BUFFER struct buffer fields = {0};
    buffer_format(&fields, "%d%c%s%c%s%c", getpid(), '\0', folder ? folder : "", '\0', path, '\0');
    for (; *command; command++)
        buffer_add(&fields, *command, strlen(*command) + 1);
    fields.length = MIN(fields.length, TRACE_MAX_COMMAND_READ);
    AUTO_CLOSE const int file = memfd_create("command", MFD_CLOEXEC);
    if (!fd_write_all(file, buffer_bytes(&fields)))
        return false;
    return message_send(channel, &(struct message){.type = MESSAGE_TRACE_COMMAND}, file);
}

void trace_hook_attach(const struct trace_hook *hook, char *const *command)
{
    if (!hook->kinds)
        return;
    if (hook->kinds & TRACE_PROGRAMS) {
        if (!announce(hook->channel, command))
            error_fatal("cannot reach the tracer: %m");
    }
    const char *names[TRACE_CALL_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < TRACE_CALL_COUNT; i++) {
        if (is_wanted(hook->kinds, TRACE_CALLS[i].action))
            names[count++] = TRACE_CALLS[i].name;
    }
    AUTO_CLOSE const int listener = seccomp_listen(names, count);
    if (!message_send(hook->channel, &(struct message){.type = MESSAGE_TRACE_LISTENER}, listener))
        error_fatal("cannot reach the tracer: %m");
}
