#include "launcher/backend/native/probe.h"

#include "launcher/backend/native/mounts.h"
#include "launcher/backend/native/namespaces.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/seccomp.h"
#include "launcher/fs/base_mounts.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { TMP_SIZE = 1024 * 1024 };

/* A step writes its details to stderr, and fails as it would in a run: by ending the process. */
typedef enum probe_outcome probe_step(const void *argument);

static enum probe_outcome try_nothing(const void *unused)
{
    (void)unused;
    return PROBE_WORKS;
}

static enum probe_outcome try_mounts(const void *unused)
{
    (void)unused;
    struct mount_plan plan = {.tmp_size = TMP_SIZE};
    struct mounts mounts;
    base_mounts_plan_folders(&plan, READ_SCOPE_BROAD);
    mounts_begin(&mounts, &plan);
    mounts_finish(&mounts);
    if (unlockpt(posix_openpt(O_RDWR | O_NOCTTY)) < 0)
        error_fatal("cannot make a terminal in the sandbox: %m");
    return PROBE_WORKS;
}

static enum probe_outcome try_network(const void *unused)
{
    (void)unused;
    struct router router;
    namespaces_make_network((struct router_ports){.http = 2, .socks = 3}, &router);
    if (router.capturing)
        return PROBE_WORKS;
    error_report("%s", ROUTER_NO_CAPTURE);
    return PROBE_WEAKER;
}

static enum probe_outcome try_landlock(const void *max_abi)
{
    int abi;
    struct error error;
    if (!landlock_find_abi(*(const int *)max_abi, &abi, &error))
        error_fatal("%s", error.text);
    privileges_drop();
    const struct landlock ruleset = landlock_begin(abi);
    landlock_enforce(&ruleset);
    if (open("/", O_RDONLY) >= 0)
        error_fatal("Landlock accepts rules, but does not enforce them");
    const bool covers_sockets = abi >= LANDLOCK_ABI_SOCKET_FILES;
    error_report("ABI %d%s%s", abi,
                 covers_sockets
                     ? ""
                     : ". A Unix socket of the host stays reachable if it is bound during a run,\n"
                       "outside the hidden and temporary folders. Linux 7.1 closes that gap.",
                 abi > 1 ? ""
                         : "\nRenaming or linking across folders fails. Linux 5.19 allows that.");
    return covers_sockets ? PROBE_WORKS : PROBE_WEAKER;
}

static enum probe_outcome try_seccomp(const void *unused)
{
    (void)unused;
    privileges_drop();
    seccomp_load_compiled(seccomp_compile_for_command(false));
    seccomp_confine_proxy();
    return PROBE_WORKS;
}

static enum probe_outcome try_program(const void *arguments)
{
    dup2(open("/dev/null", O_RDWR | O_CLOEXEC), STDIN_FILENO);
    dup2(STDIN_FILENO, STDOUT_FILENO);
    execv("/proc/self/exe", arguments);
    error_fatal("cannot execute sbx-net: %m");
}

/* Reads a step's stderr, without the prefix that error_report() puts on each line. */
static void read_detail(int file, struct error *out)
{
    struct error raw = {""};
    AUTO_BUFFER struct buffer text = {0};
    const ssize_t length = pread(file, raw.text, sizeof raw.text - 1, 0);
    for (struct reader rest = {raw.text, length > 0 ? (size_t)length : 0}; rest.length > 0;) {
        struct reader line = reader_item(&rest, '\n');
        if (!reader_skip(&line, "sbx-net: "))
            reader_skip(&line, "  ");
        buffer_format(&text, "%s%.*s", text.length ? "\n" : "", (int)line.length, line.data);
    }
    error_format(out, "%.*s", (int)text.length, buffer_bytes(&text).data);
}

static struct probe_result run_probe(probe_step *step, const void *argument, bool in_namespaces)
{
    struct probe_result result = {.outcome = PROBE_FAILED, .detail = {"cannot start a process"}};
    AUTO_CLOSE const int captured = memfd_create("probe", MFD_CLOEXEC);
    AUTO_CLOSE const int saved_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(captured, STDERR_FILENO);
    pid_t pid;
    if (in_namespaces)
        pid = namespaces_fork(&result.detail);
    else
        pid = fork();
    if (pid == 0)
        _exit((int)step(argument));
    dup2(saved_stderr, STDERR_FILENO);
    if (pid < 0)
        return result;
    int status;
    if (waitpid(pid, &status, 0) < 0)
        return result;
    read_detail(captured, &result.detail);
    if (WIFEXITED(status) && WEXITSTATUS(status) < PROBE_FAILED)
        result.outcome = WEXITSTATUS(status);
    return result;
}

static const struct {
    const char *name;
    probe_step *step;
    bool in_namespaces;
} PROBES[PROBE_COUNT] = {
    [PROBE_NAMESPACES] = {"namespaces", try_nothing, true},
    [PROBE_MOUNTS] = {"mounts", try_mounts, true},
    [PROBE_NETWORK] = {"network", try_network, true},
    [PROBE_LANDLOCK] = {"landlock", try_landlock, false},
    [PROBE_SECCOMP] = {"seccomp", try_seccomp, false},
};

const char *probe_name(enum probe probe)
{
    return PROBES[probe].name;
}

void probe_all(int max_abi, struct probe_result out[PROBE_COUNT])
{
    signal(SIGCHLD, SIG_DFL);
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++) {
        const bool blocked = probe != PROBE_NAMESPACES && PROBES[probe].in_namespaces &&
                             out[PROBE_NAMESPACES].outcome == PROBE_FAILED;
        if (blocked)
            out[probe] = (struct probe_result){PROBE_UNTRIED, {"it needs namespaces"}};
        else
            out[probe] = run_probe(PROBES[probe].step, &max_abi, PROBES[probe].in_namespaces);
    }
}

struct probe_result probe_program(char *const *arguments)
{
    struct probe_result result = run_probe(try_program, arguments, false);
    result.outcome = result.outcome == PROBE_WORKS ? PROBE_WORKS : PROBE_FAILED;
    return result;
}
