#include "launcher/backend/container/launch.h"

#include "launcher/backend/exec_failure.h"
#include "launcher/confine/landlock.h"
#include "launcher/inside/protocol.h"
#include "launcher/tools/tools.h"
#include "launcher/util/fd.h"

#include <sys/ioctl.h>

/* Only the container knows the image's value. */
static void prepend(const char *name, const char *prefix, const char *separator)
{
    const char *old = getenv(name);
    AUTO_FREE char *value =
        old && *old ? memory_format("%s%s%s", prefix, separator, old) : memory_string(prefix);
    if (setenv(name, value, true) < 0)
        error_fatal("cannot set %s: %m", name);
}

void launch_extend_variables(void)
{
    prepend("PATH", INSIDE_BIN, ":");
    /* Java takes the last of two options, so a store that the user or the image names stays. */
    if (access(TOOLS_JAVA_STORE, F_OK) == 0)
        prepend("JAVA_TOOL_OPTIONS", "-Djavax.net.ssl.trustStore=" TOOLS_JAVA_STORE, " ");
}

/* At ABI 1, any ruleset would forbid moving files between folders. Returns 0 for that too. */
static int usable_abi(void)
{
    int abi = 0;
    landlock_find_abi(0, &abi, NULL);
    return abi >= LANDLOCK_ABI_REFER ? abi : 0;
}

void launch_isolate_first(void)
{
    const int abi = usable_abi();
    if (abi > 0)
        landlock_enter_domain(abi);
}

void launch_check_isolation(void)
{
    if (usable_abi() == 0)
        error_report("WARNING: the container has no Landlock ABI 2, so the run's first command can "
                     "read this one's input and output");
}

void launch_execute(char *const *command)
{
    execvp(command[0], command);
    exec_failure_report(command[0], " in the container");
}

static void adopt_terminal(void)
{
    setsid(); /* This fails if the engine has made the session already. */
    if (ioctl(LAUNCH_TERMINAL_FD, TIOCSCTTY, 0) < 0)
        error_fatal("cannot give the command its terminal: %m");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (dup2(LAUNCH_TERMINAL_FD, fd) < 0)
            error_fatal("cannot replace %s: %m", FD_STREAM_NAMES[fd]);
    }
    close(LAUNCH_TERMINAL_FD);
}

void launch_main(const char *mode, char *const *command)
{
    if (strcmp(mode, LAUNCH_TERMINAL) == 0)
        adopt_terminal();
    if (strcmp(mode, LAUNCH_FIRST) == 0)
        launch_isolate_first();
    else
        launch_check_isolation();
    launch_extend_variables();
    launch_execute(command);
}
