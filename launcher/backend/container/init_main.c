/*
 * PID 1 of the command's container. This is a program of its own, linked statically and embedded in
 * sbx-net, so it needs nothing from the image. It never has a capability.
 *
 * It connects to the host (init_host.h), and waits until the host has checked the container. It
 * then starts the command and those of `sbx-net exec`, and passes on signals. When the host closes
 * the channel, for whatever reason, it exits, and the kernel kills every process in the container.
 *
 * Podman has an init of its own, and runs this program only to start each command (launch.h).
 */
#include "launcher/backend/children.h"
#include "launcher/backend/container/host_socket.h"
#include "launcher/backend/container/init_setup.h"
#include "launcher/backend/container/launch.h"
#include "launcher/backend/stdio.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/seccomp.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <sys/prctl.h>

struct init {
    struct init_setup setup;
    int host;
    int terminal;  /* the pty's slave, or -1 */
    pid_t command; /* 0 until the command is started */
    struct exec_jobs jobs;
};

static void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true) < 0)
        error_fatal("cannot set %s: %m", name);
}

/* The engine has put the image's variables in the environment. */
static void add_variables(const struct strings *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (putenv(variables->items[i]) != 0)
            error_fatal("cannot set the command's variables: %m");
    }
}

static _Noreturn void execute(const struct init_settings *settings, const char *folder,
                              char *const *command, const sigset_t *blocked_signals)
{
    fd_close_others(NULL, 0);
    if (chdir(folder) < 0)
        error_fatal("cannot change to %s in the container: %m", folder);
    for (size_t i = 0; i < settings->rlimit_count; i++) {
        if (setrlimit(settings->rlimits[i].resource, &settings->rlimits[i].limit) < 0)
            error_fatal("cannot set an rlimit in the container: %m");
    }
    sigprocmask(SIG_SETMASK, blocked_signals, NULL);
    launch_execute(command);
}

static _Noreturn void command_main(const struct init *init)
{
    const struct init_settings *settings = &init->setup.settings;
    if (!stdio_take_foreground(init->terminal))
        error_fatal("cannot give the command its terminal: %m");
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&settings->ignored_signals, number) > 0 ? SIG_IGN : SIG_DFL);
    launch_isolate_first();
    execute(settings, init->setup.folder, init->setup.command.items, &settings->blocked_signals);
}

static void job_main(const void *context, const struct exec_request *request)
{
    const struct init_setup *setup = context;
    const char *folder = *request->folder ? request->folder : setup->folder;
    if (*request->terminal_type)
        set_variable("TERM", request->terminal_type);
    set_variable("PWD", folder);
    sigset_t none;
    sigemptyset(&none);
    launch_check_isolation();
    execute(&setup->settings, folder, request->command.items, &none);
}

/* An engine's own filter may be turned off, and older ones let a command use vsock. */
static void start_command(struct init *init, int filter)
{
    seccomp_load_compiled(filter);
    init->command = fork();
    if (init->command < 0)
        error_fatal("cannot start a process in the container: %m");
    if (init->command == 0)
        command_main(init);
}

static void handle_message(struct init *init)
{
    struct message message;
    AUTO_CLOSE int attached = -1;
    const enum message_result result =
        message_receive(init->host, ROUTE_SUPERVISOR_TO_SANDBOX, &message, &attached);
    if (result == MESSAGE_CLOSED)
        _exit(ERROR_EXIT_STATUS);
    if (result == MESSAGE_NONE)
        return;
    if (message.type == MESSAGE_START)
        start_command(init, attached);
    else if (message.type == MESSAGE_EXEC && init->command)
        exec_jobs_start(&init->jobs, attached, job_main, &init->setup);
    else
        children_signal_command(init->command, init->terminal, &message);
}

/* Returns the message about the command's end. */
static struct message serve(struct init *init)
{
    enum { SIGNALS, HOST, FIRST_JOB };
    struct pollfd watched[FIRST_JOB + EXEC_MAX_COMMANDS] = {
        [SIGNALS] = {children_watch(), POLLIN, 0},
        [HOST] = {init->host, POLLIN, 0},
    };
    if (watched[SIGNALS].fd < 0)
        error_fatal("cannot watch the container's processes: %m");
    for (;;) {
        exec_jobs_watch(&init->jobs, watched + FIRST_JOB);
        /* The command can make poll fail, by lowering init's limit on descriptors. */
        if (TEMP_FAILURE_RETRY(poll(watched, FIRST_JOB + init->jobs.count, -1)) < 0)
            _exit(ERROR_EXIT_STATUS);
        exec_jobs_serve(&init->jobs, watched + FIRST_JOB);
        struct message exited;
        if (watched[SIGNALS].revents) {
            if (children_reap(watched[SIGNALS].fd, init->command, &init->jobs, init->host, &exited))
                return exited;
        }
        if (watched[HOST].revents)
            handle_message(init);
    }
}

/* Returns the pty's master. The engine has made this process a session leader. */
static int open_terminal(struct init *init)
{
    const struct init_settings *settings = &init->setup.settings;
    const int master = pty_open(&settings->pty, &init->terminal);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (!settings->is_terminal[fd])
            continue;
        if (dup2(init->terminal, fd) < 0)
            error_fatal("cannot replace %s: %m", FD_STREAM_NAMES[fd]);
    }
    return master;
}

static void set_up(struct init *init)
{
    init->setup = init_setup_receive(init->host);
    /* The command has the same user, and could otherwise trace init and take its descriptors. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        error_fatal("cannot protect the container's init: %m");
    privileges_drop();
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    umask(init->setup.settings.umask);
    add_variables(&init->setup.variables);
    launch_extend_variables();
    AUTO_CLOSE const int master = init->setup.settings.pty.wanted ? open_terminal(init) : -1;
    message_send(init->host, &(struct message){.type = MESSAGE_SANDBOX_READY}, master);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        launch_main(argv[1], argv + 2);
    if (argc != 1 || getpid() != 1)
        error_fatal("this program runs only as the first process of a container");
    struct init init = {.host = host_socket_connect(argv[0]), .terminal = -1};
    set_up(&init);
    const struct message exited = serve(&init);
    kill(-1, SIGKILL);
    fcntl(init.host, F_SETFL, 0);
    message_send(init.host, &exited, -1);
    /* The cgroup goes when init does, and the host has yet to read which limits were hit. */
    poll(&(struct pollfd){.fd = init.host}, 1, -1);
    return 0;
}
