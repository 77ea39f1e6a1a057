/*
 * Sets up --gpg-agent: a temporary ~/.gnupg with the public keyring and the agent's extra socket.
 * The extra socket is meant for forwarding, and refuses to export keys or change agent settings.
 */
#include "launcher/tools/tools.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

static const char OPTION[] = "--gpg-agent";

/* Runs in the child process, and returns only on failure. */
static void exec_gpgconf(const char *search_path, int output, const char *option, const char *name)
{
    sigset_t none;
    sigemptyset(&none);
    if (sigprocmask(SIG_SETMASK, &none, NULL) < 0)
        return;
    if (chdir("/") < 0)
        return;
    if (dup2(output, STDOUT_FILENO) < 0)
        return;
    if (close_range(STDERR_FILENO + 1, UINT_MAX, 0) < 0)
        return;
    if (setenv("PATH", search_path, true) < 0)
        return;
    execlp("gpgconf", "gpgconf", option, name, NULL);
}

/* An empty non-blocking pipe gives an empty line. Any other error gives NULL. */
static char *read_first_line(int fd)
{
    char line[PATH_MAX] = {0};
    const ssize_t count = read(fd, line, sizeof line - 1);
    if (count < 0 && errno != EAGAIN)
        return NULL;
    return memory_checked(strndup(line, strcspn(line, "\n")));
}

/* Only gpgconf knows where the sockets are. Returns its first line of output, or NULL. */
static char *run_gpgconf(const struct grants *grants, const char *option, const char *name)
{
    AUTO_FREE char *search_path = grants_search_path(grants);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return NULL;
    const pid_t pid = fork();
    if (pid < 0)
        return NULL;
    if (pid == 0) {
        exec_gpgconf(search_path, ends[1], option, name);
        _exit(ERROR_EXIT_STATUS);
    }
    int status = -1;
    waitpid(pid, &status, 0);
    char *line = NULL;
    if (status == 0)
        line = read_first_line(ends[0]);
    close(ends[0]);
    close(ends[1]);
    return line;
}

static void copy_public_files(const struct tool_context *tools, const char *source,
                              const char *folder)
{
    static const char *const NAMES[] = {"pubring.kbx", "pubring.gpg", "public-keys.d/pubring.db",
                                        "trustdb.gpg", "gpg.conf",    "common.conf"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        AUTO_FREE char *original = path_join(source, NAMES[i]);
        AUTO_FREE char *destination = path_join(folder, NAMES[i]);
        AUTO_PATH struct path file = {0};
        if (!grants_resolve_path(tools->grants, OPTION, original, &file, NULL))
            continue;
        if (file.exists && S_ISREG(file.status.st_mode))
            mount_plan_replace(tools->plan, MOUNT_COPY, destination, file.text);
    }
}

static bool connect_agent(const struct tool_context *tools, const char *folder,
                          const char *destination, struct error *error)
{
    AUTO_FREE char *launched = run_gpgconf(tools->grants, "--launch", "gpg-agent");
    AUTO_FREE char *source = run_gpgconf(tools->grants, "--list-dirs", "homedir");
    AUTO_FREE char *socket = run_gpgconf(tools->grants, "--list-dirs", "agent-extra-socket");
    if (!launched || !source || !socket)
        return error_set(error, "%s: gpgconf is missing, or cannot start the agent", OPTION);
    copy_public_files(tools, source, folder);
    return tools_put_socket(tools, OPTION, destination, socket, error);
}

bool tools_gpg(const struct tool_context *tools, struct error *error)
{
    const struct grants *grants = tools->grants;
    if (!grants->config->settings.gpg_agent)
        return true;
    AUTO_FREE char *folder = path_join(grants->home.text, ".gnupg");
    if (!tools_is_empty_by_default(tools, folder))
        return error_set(error, "%s needs %s for itself, so no other setting may name it", OPTION,
                         folder);
    mount_plan_replace(tools->plan, MOUNT_TEMP, folder, NULL)->is_private = true;
    AUTO_FREE char *destination = path_join(folder, "S.gpg-agent");
    if (grants->config->starts_run)
        return connect_agent(tools, folder, destination, error);

    /* When no run starts, avoid gpgconf, which can create folders even when it only lists them. */
    const char *gnupg_home = getenv("GNUPGHOME");
    copy_public_files(tools, gnupg_home && *gnupg_home ? gnupg_home : folder, folder);
    mount_plan_replace(tools->plan, MOUNT_SOCKET, destination, NULL);
    return true;
}
