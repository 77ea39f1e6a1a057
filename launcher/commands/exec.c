/* `sbx-net exec`: runs a further command in a live run. */
#include "audit/scan.h"
#include "launcher/backend/exec_streams.h"
#include "launcher/backend/stdio.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/exec_relay.h"
#include "launcher/control/client.h"
#include "launcher/supervisor/signals.h"
#include "launcher/supervisor/supervisor.h"
#include "launcher/util/options.h"
#include "launcher/util/path.h"

/* The run's end kills the command, and a shell would report that as 128 + SIGKILL. */
enum { RUN_ENDED_STATUS = 128 + SIGKILL };

static const struct usage USAGE = {
    "exec",
    "Usage: sbx-net exec [RUN] -- COMMAND...\n"
    "Runs COMMAND in a live run, with the same files, network and limits.\n"
    "RUN is the start or the end of a name that `sbx-net status` lists. The default is the\n"
    "run in this folder, or the only one.\n\n"
    "  sbx-net exec -- bash\n",
    false,
    ERROR_EXIT_STATUS,
};

/* Returns the current folder if the run shares it, and otherwise an empty text. */
static char *choose_folder(const json_t *state)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    const char *workspace = scan_text(state, "workspace");
    return memory_string(folder && *workspace && path_within(folder, workspace) ? folder : "");
}

/* Takes ownership of `fds`. Returns the connection to the run, or -1. */
static int send_request(const struct xdg_dirs *xdg, const char *run,
                        const struct exec_request *request, struct packet_fds *fds,
                        struct error *error)
{
    const int texts = exec_request_write(request);
    if (texts < 0)
        error_fatal("cannot pass on the command: %m");
    fds->items[fds->count++] = texts;
    const int connection = control_client_exec(xdg, run, fds, error);
    packet_close_fds(fds);
    return connection;
}

static int report_end(const struct exec_relay *relay)
{
    if (!relay->has_last) {
        error_report("the run has ended, and this command with it");
        return RUN_ENDED_STATUS;
    }
    if (relay->last.type == MESSAGE_EXEC_FAILED)
        error_report("cannot start a process in the sandbox: %s",
                     strerror(relay->last.as.exec_failed.error));
    else
        supervisor_pass_on_interrupt(&(struct run_result){
            .exited = true,
            .exit.wait_status = relay->last.as.exited.wait_status,
            .interrupted = relay->interrupted,
            .typed_interrupt = relay->typed_interrupt,
        });
    return exec_sessions_status(&relay->last);
}

/*
 * The pty is one of the host's. One of the sandbox's would be in its /dev/pts, where the first
 * command could open it and read the user's keys.
 */
static int run_command(const struct xdg_dirs *xdg, const char *run, struct exec_request *request)
{
    struct pty_request pty;
    struct exec_relay relay = {.terminal = terminal_open(&pty), .pty_master = -1};
    int slave = -1;
    if (relay.terminal)
        relay.pty_master = pty_create(&pty, &slave);
    const char *type = relay.terminal ? getenv("TERM") : NULL;
    request->terminal_type = memory_string(type ? type : "");
    relay.signals = signals_block(NULL);
    struct exec_streams streams = exec_streams_open(slave, OUTPUT_FILES_PASSED);
    memory_auto_close(&slave);

    struct error error;
    relay.connection = send_request(xdg, run, request, &streams.fds, &error);
    if (relay.connection >= 0)
        exec_relay_run(&relay);
    else if (relay.terminal)
        terminal_close(relay.terminal);
    exec_streams_finish(&streams);
    if (relay.connection >= 0)
        return report_end(&relay);
    error_report("%s", error.text);
    return ERROR_EXIT_STATUS;
}

static json_t *find_run(struct xdg_dirs *xdg, const char *name_part, struct error *error)
{
    if (!stdio_check(error))
        return NULL;
    if (!xdg_find(xdg, error))
        return NULL;
    return control_client_choose_run(xdg, name_part, "before the --", error);
}

int commands_exec(char *const *arguments)
{
    const struct option_group no_options[] = {{0}};
    AUTO_EXEC_REQUEST struct exec_request request = {0};
    AUTO_STRINGS struct strings runs =
        options_parse_with_paths(&USAGE, no_options, arguments, &request.command);
    if (request.command.count == 0)
        options_fail(&USAGE, "name a command to run, after --");
    if (runs.count > 1 || (runs.count == 1 && !*runs.items[0]))
        options_fail(&USAGE, "name one run before the --, or none");

    struct error error;
    AUTO_XDG struct xdg_dirs xdg = {0};
    json_t *state = find_run(&xdg, runs.count ? runs.items[0] : NULL, &error);
    if (!state) {
        error_report("%s", error.text);
        return ERROR_EXIT_STATUS;
    }
    AUTO_FREE char *run = memory_string(scan_text(state, "run"));
    request.folder = choose_folder(state);
    json_decref(state);
    return run_command(&xdg, run, &request);
}
