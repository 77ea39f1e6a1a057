#include "launcher/backend/container/init_setup.h"

#include "launcher/util/fd.h"

static void find_ignored_signals(sigset_t *ignored)
{
    sigemptyset(ignored);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        if (action.sa_handler == SIG_IGN)
            sigaddset(ignored, number);
    }
}

static void describe_process(const struct sandbox_spec *spec, struct init_settings *settings)
{
    settings->pty = spec->pty;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        settings->is_terminal[fd] = spec->pty.wanted && isatty(fd);
    settings->blocked_signals = spec->signal_mask;
    find_ignored_signals(&settings->ignored_signals);
    settings->umask = umask(0);
    umask(settings->umask);
    settings->rlimit_count = spec->limit_state->rlimit_count;
    for (size_t i = 0; i < settings->rlimit_count; i++) {
        settings->rlimits[i].resource = spec->limit_state->rlimits[i].resource;
        settings->rlimits[i].limit = spec->limit_state->rlimits[i].limit;
    }
}

/* The texts are those of an exec request whose first words are the variables, as for env(1). */
bool init_setup_send(int channel, const struct sandbox_spec *spec, struct packet_fds streams)
{
    struct init_settings settings;
    memset(&settings, 0, sizeof settings);
    describe_process(spec, &settings);
    AUTO_EXEC_REQUEST struct exec_request request = {memory_string(spec->folder),
                                                     .terminal_type = memory_string("")};
    for (char *const *variable = spec->environment; *variable; variable++)
        memory_strings_add(&request.command, *variable);
    settings.variable_count = request.command.count;
    for (char *const *word = spec->command; *word; word++)
        memory_strings_add(&request.command, *word);
    AUTO_CLOSE const int texts = exec_request_write(&request);
    if (texts < 0)
        return false;
    streams.items[streams.count++] = texts;
    return packet_send(channel, &settings, sizeof settings, &streams);
}

struct init_setup init_setup_receive(int channel)
{
    struct init_setup setup = {0};
    AUTO_PACKET_FDS struct packet_fds fds = {0};
    /* A host that closes the channel instead has refused the container, and has said why. */
    if (!packet_await(channel, &setup.settings, sizeof setup.settings, &fds))
        _exit(ERROR_EXIT_STATUS);
    AUTO_EXEC_REQUEST struct exec_request request = {0};
    if (fds.count != EXEC_REQUEST_FD_COUNT)
        error_fatal("the container did not get the command's streams");
    if (!exec_request_read(fds.items[EXEC_REQUEST_TEXTS], &request))
        error_fatal("cannot read the command: %m");
    setup.folder = memory_string(request.folder);
    for (size_t i = 0; i < request.command.count; i++)
        memory_strings_add(i < setup.settings.variable_count ? &setup.variables : &setup.command,
                           request.command.items[i]);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (dup2(fds.items[fd], fd) < 0)
            error_fatal("cannot replace %s: %m", FD_STREAM_NAMES[fd]);
    }
    return setup;
}
