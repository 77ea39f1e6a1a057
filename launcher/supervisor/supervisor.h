/*
 * The event loop of the process that the user started, from the command's start to its end.
 *
 * The supervisor is the only process of a run that is not confined, so it parses nothing from the
 * sandbox but fixed-size messages. It relays the terminal and signals (signals), asks about new
 * hosts (approvals), follows the allowlists (reload, late_inspection), forwards ports
 * (port_forward), answers other sbx-net commands (control_server, inside_server), and collects the
 * proxy's counts for the exit (summary). No callback may wait for another process.
 */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/supervisor/control_server.h"
#include "launcher/supervisor/inside_server.h"
#include "launcher/supervisor/pid_file_watch.h"
#include "launcher/supervisor/secret_refresh.h"
#include "launcher/supervisor/summary.h"
#include "launcher/supervisor/syslog.h"
#include "launcher/terminal/terminal.h"

/* A descriptor that does not apply is -1. */
struct supervisor_args {
    struct proxy_process *proxy;
    struct tls_helper_process *tls_helper;
    const struct sandbox *sandbox; /* NULL if the proxy runs alone */
    struct mount_plan *plan;
    struct pid_file_watch pid_files; /* taken over */
    const struct limit_state *limit_state;
    int seccomp_filter; /* compiled, for the command */
    int ports_channel;  /* on which sockets inside the sandbox are requested */
    int tracer_channel; /* becomes readable if the tracer dies, which ends the run */
    struct router_ports proxy_ports;

    struct terminal *terminal; /* taken over; or NULL */
    int pty_master;
    int signals; /* from signals_block */

    struct ruleset *rules;
    const struct grants *grants;
    bool inspects;      /* from the start of the run */
    bool can_add_files; /* init can mount files into the live sandbox */
    struct approval_command *approval_command;
    struct secret_refresh *secret_refresh;

    const struct audit *audit;
    struct syslog *syslog;
    struct control_server control_server; /* taken over */
    json_t *facts;                        /* for the control socket; taken over */
    struct inside_answers inside_answers;
};

/* How a run ended. */
struct run_result {
    bool exited;               /* the command's own end was seen */
    bool has_unreaped_sandbox; /* its last process is exiting, and `run_free` waits for that */
    struct exit_info exit;
    bool failed;
    struct error failure;
    bool interrupted;     /* Ctrl-C came as a signal to our whole job */
    bool typed_interrupt; /* Ctrl-C came as a key, which only the command's terminal saw */
    struct summary summary;
};

/* Has the command started, and runs until it has ended and the proxy has reported. */
void supervisor_run(const struct supervisor_args *args, struct run_result *result);

/* If the user's Ctrl-C killed the command, dies of SIGINT too, so that the calling shell stops. */
void supervisor_pass_on_interrupt(const struct run_result *result);
