#include "launcher/snapshot/worker.h"

#include "common/memory.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/user_namespace.h"
#include "launcher/util/fd.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A late Ctrl-C that was meant for the command must not cost a quick snapshot from after it. */
enum { UNINTERRUPTED_MS = 1000, SIGNAL_CHECK_MS = 100 };

struct outcome {
    bool succeeded;
    struct error error;
    alignas(max_align_t) char data[];
};

void worker_gain_access(void)
{
    const uid_t user = geteuid();
    const gid_t group = getegid();
    signal(SIGXFSZ, SIG_IGN);
    if (user == 0)
        return;
    if (unshare(CLONE_NEWUSER) == 0)
        user_namespace_map(user, group);
}

/* A run blocks these signals, and reads them only while its command runs. */
static bool is_asked_to_end(void)
{
    sigset_t set;
    sigpending(&set);
    return sigismember(&set, SIGINT) || sigismember(&set, SIGTERM) || sigismember(&set, SIGQUIT);
}

static void await_worker(pid_t pid)
{
    AUTO_CLOSE const int process = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd ended = {process, POLLIN, 0};
    for (int wait_ms = UNINTERRUPTED_MS; process >= 0 && poll(&ended, 1, wait_ms) == 0;
         wait_ms = SIGNAL_CHECK_MS) {
        if (is_asked_to_end())
            kill(pid, SIGKILL);
    }
    waitpid(pid, NULL, 0);
}

/*
 * A worker parses files that a command wrote, so it may write only in the store, and run nothing.
 * The store moves files between folders, which Landlock's first ABI cannot allow.
 */
static void confine(const char *folder)
{
    int abi;
    if (!landlock_find_abi(0, &abi, NULL) || abi < LANDLOCK_ABI_REFER)
        return;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    const struct landlock ruleset = landlock_begin(abi);
    landlock_allow(&ruleset, "/", LANDLOCK_READ);
    landlock_allow(&ruleset, folder, LANDLOCK_EVERYTHING);
    landlock_enforce(&ruleset);
}

static bool work(const char *folder, bool quiet, worker_job *job, struct outcome *outcome)
{
    fd_close_others(NULL, 0);
    worker_gain_access();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "sbx-net snap");
    AUTO_STORE struct store store = {0};
    if (!store_open(folder, &store, &outcome->error))
        return false;
    if (!store_lock(&store, quiet, &outcome->error))
        return false;
    confine(folder);
    return job(&store, outcome->data, &outcome->error);
}

bool worker_run(const char *folder, bool quiet, worker_job *job, void *data, size_t size,
                struct error *error)
{
    struct outcome *outcome = mmap(NULL, sizeof *outcome + size, PROT_READ | PROT_WRITE,
                                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return error_set(error, "cannot get memory: %m");
    memcpy(outcome->data, data, size);
    error_format(&outcome->error, "it was interrupted");
    signal(SIGCHLD, SIG_DFL);
    const pid_t pid = fork();
    if (pid == 0) {
        outcome->succeeded = work(folder, quiet, job, outcome);
        _exit(0);
    }
    if (pid < 0)
        error_format(&outcome->error, "cannot start a process: %m");
    else
        await_worker(pid);
    const bool succeeded = outcome->succeeded;
    memcpy(data, outcome->data, size);
    if (!succeeded)
        error_format(error, "%s", outcome->error.text);
    munmap(outcome, sizeof *outcome + size);
    return succeeded;
}
