#include "launcher/backend/native/init.h"

#include "launcher/backend/children.h"
#include "launcher/backend/native/added_files.h"
#include "launcher/backend/native/exec.h"
#include "launcher/backend/native/landlock_rules.h"
#include "launcher/backend/netns.h"
#include "launcher/backend/stdio.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* To run a script, execvp copies the argument list to the stack. The longest list has to fit. */
enum { LAUNCH_STACK_SIZE = 8 * 1024 * 1024 };

/* Without a PID namespace, init adopts orphans and kills them one generation at a time. */
static void kill_children(void)
{
    AUTO_FCLOSE FILE *file = fopen("/proc/thread-self/children", "re");
    if (!file)
        error_fatal("cannot end the command's processes: %m");
    AUTO_FREE char *word = NULL;
    for (size_t size = 0; getdelim(&word, &size, ' ', file) > 1;)
        kill((pid_t)strtol(word, NULL, 10), SIGKILL);
}

static void kill_all(void)
{
    const bool is_pid_1 = getpid() == 1;
    if (is_pid_1)
        kill(-1, SIGKILL);
    do {
        if (!is_pid_1)
            kill_children();
    } while (wait(NULL) > 0);
}

/* Kills all processes first, so that none can change anything after the supervisor gets `last`. */
static _Noreturn void finish(const struct init *init, const struct message *last)
{
    kill_all();
    /* The caller's next program should continue reading stdin where the command stopped. */
    if (init->original_input >= 0)
        lseek(init->original_input, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
    fcntl(init->spec->supervisor, F_SETFL, 0);
    message_send(init->spec->supervisor, last, -1);
    _exit(0);
}

static void reap(struct init *init, int signals)
{
    struct message exited;
    if (children_reap(signals, init->command, &init->jobs, init->spec->supervisor, &exited))
        finish(init, &exited);
}

static void remount_overmounts(const struct init *init)
{
    const struct mount_plan *plan = init->spec->plan;
    for (uint32_t i = 0; init->overmounts && i < plan->count; i++) {
        if (!mount_plan_is_overmount(plan->entries[i].kind))
            continue;
        /* A mount stays until its folder loses the entry, so hundreds of worktrees need no check.
         */
        if (init->overmounts->inodes[i] != 0 &&
            new_worktrees_is_undisturbed(&init->worktrees, plan->entries[i].path))
            continue;
        const enum overmounts_outcome outcome = overmounts_remount(init->overmounts, plan, i);
        if (outcome == OVERMOUNTS_FAILED)
            finish(init, &(struct message){MESSAGE_UNPROTECTED, .as.remount = {i, errno}});
        if (outcome == OVERMOUNTS_MOUNTED)
            message_send(init->spec->supervisor,
                         &(struct message){MESSAGE_REMOUNTED, .as.remount = {.index = i}}, -1);
    }
}

static bool has_overmounts(const struct mount_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        if (mount_plan_is_overmount(plan->entries[i].kind))
            return true;
    }
    return false;
}

/* A base mount holds on to its folder, so what the host does above that folder does not matter. */
static void watch_name(struct init *init, const char *path)
{
    AUTO_FREE char *parent = memory_string(path);
    path_go_up(parent);
    path_watch_add_name(&init->folders, mount_plan_base_of(init->spec->plan, parent)->path, path);
}

static void watch_overmounts(struct init *init)
{
    const struct mount_plan *plan = init->spec->plan;
    path_watch_begin(&init->folders);
    for (size_t i = 0; i < plan->count && init->folders.is_complete; i++) {
        if (mount_plan_is_overmount(plan->entries[i].kind))
            watch_name(init, plan->entries[i].path);
    }
    if (init->worktrees.repository)
        watch_name(init, init->worktrees.folder);
    init->is_watching = init->folders.is_complete;
}

/* Returns the time to wait before the next check, or -1 if any change will wake init. */
static int protect_paths(struct init *init)
{
    const enum new_worktrees_next next = new_worktrees_protect(&init->worktrees);
    remount_overmounts(init);
    if (next == NEW_WORKTREES_RETRY)
        return NEW_WORKTREES_RETRY_MS;
    if (next == NEW_WORKTREES_POLL)
        return INIT_CHECK_MS;
    return has_overmounts(init->spec->plan) && !init->is_watching ? INIT_CHECK_MS : -1;
}

static int command_main(void *context)
{
    const struct init *init = context;
    /* As a job of its own under init, the command can be suspended from its terminal. */
    if (!stdio_take_foreground(init->terminal))
        error_fatal("cannot give the command its terminal: %m");
    exec_command(init->spec, &init->confinement);
}

/*
 * As in posix_spawn, the child shares init's memory until the exec, which saves a copy. The child
 * also shares libc's record of init's thread, so the child must not start a thread. Init has no
 * other thread by now, and is suspended meanwhile, so no lock is held.
 */
static void start_command(struct init *init, int filter)
{
    protect_paths(init);
    init->confinement.filter = fcntl(filter, F_DUPFD_CLOEXEC, 0);
#ifdef __SANITIZE_ADDRESS__ /* ASan cannot follow a change of stack. */
    init->command = fork();
    if (init->command == 0)
        command_main(init);
#else
    AUTO_FREE char *stack = memory_checked(malloc(LAUNCH_STACK_SIZE));
    init->command =
        clone(command_main, stack + LAUNCH_STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, init);
#endif
    if (init->command < 0)
        error_fatal("cannot start a process in the sandbox: %m");
}

static void add_files(const struct init *init, int list)
{
    const int error = added_files_mount(init->overmounts, init->spec->plan, list);
    message_send(init->spec->supervisor,
                 &(struct message){MESSAGE_FILES_ADDED, .as.files_added = {error}}, -1);
}

static void job_main(const void *context, const struct exec_request *request)
{
    const struct init *init = context;
    exec_further_command(init->spec, &init->confinement, request);
}

static void handle_message(struct init *init)
{
    struct message message;
    AUTO_CLOSE int attached = -1;
    const enum message_result result =
        message_receive(init->spec->supervisor, ROUTE_SUPERVISOR_TO_SANDBOX, &message, &attached);
    if (result == MESSAGE_CLOSED) {
        kill_all();
        _exit(ERROR_EXIT_STATUS);
    }
    if (result == MESSAGE_NONE)
        return;
    if (message.type == MESSAGE_START)
        start_command(init, attached);
    else if (message.type == MESSAGE_PID_FILE && init->overmounts)
        pid_file_masks_set(&init->pid_file_masks, init->overmounts, message.as.pid_file.slot,
                           attached);
    else if (message.type == MESSAGE_ADD_FILES && init->overmounts)
        add_files(init, attached);
    else if (message.type == MESSAGE_EXEC && init->command)
        exec_jobs_start(&init->jobs, attached, job_main, init);
    else
        children_signal_command(init->command, init->terminal, &message);
}

void init_run(struct init *init)
{
    /* A rule holds its file itself, so it can be made while the supervisor writes its record. */
    if (init->spec->features.landlock_abi > 0)
        init->confinement.ruleset = landlock_rules_build(init->spec);
    enum { SIGNALS, SUPERVISOR, MOUNT_TABLE, PORTS, WORKTREES, FOLDERS, FIRST_JOB };
    struct pollfd watched[FIRST_JOB + EXEC_MAX_COMMANDS] = {
        [SIGNALS] = {children_watch(), POLLIN, 0},
        [SUPERVISOR] = {init->spec->supervisor, POLLIN, 0},
        [MOUNT_TABLE] = {open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC), POLLPRI, 0},
        [PORTS] = {init->spec->ports_channel, POLLIN, 0},
    };
    if (watched[SIGNALS].fd < 0 || watched[MOUNT_TABLE].fd < 0)
        error_fatal("cannot watch the sandbox: %m");

    new_worktrees_watch(&init->worktrees, init->spec,
                        init->overmounts ? init->overmounts->root : -1);
    watched[WORKTREES] = (struct pollfd){init->worktrees.signals, POLLIN, 0};
    for (;;) {
        /* Check on every turn, or a stream of orphans could postpone the timeout for ever. */
        const int timeout = protect_paths(init);
        watched[FOLDERS] = (struct pollfd){init->is_watching ? init->folders.fd : -1, POLLIN, 0};
        exec_jobs_watch(&init->jobs, watched + FIRST_JOB);
        /* The command can make poll fail, by lowering init's limit on descriptors. */
        const int ready = poll(watched, FIRST_JOB + init->jobs.count, timeout);
        if (ready < 0 && errno != EINTR)
            _exit(ERROR_EXIT_STATUS);
        exec_jobs_serve(&init->jobs, watched + FIRST_JOB);
        if (watched[SIGNALS].revents)
            reap(init, watched[SIGNALS].fd);
        if (watched[PORTS].revents) {
            if (!netns_serve_socket(watched[PORTS].fd))
                watched[PORTS].fd = -1;
        }
        if (watched[SUPERVISOR].revents)
            handle_message(init);
        if (watched[FOLDERS].revents)
            init->is_watching = false;
        if (ready == 0 && timeout == INIT_CHECK_MS && !init->is_watching)
            watch_overmounts(init);
    }
}
