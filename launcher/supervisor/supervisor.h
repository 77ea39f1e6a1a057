/* The event loop of the process that the user started, from the command's start to its end. */
#pragma once

#include "launcher/confine/limits.h"
#include "launcher/fs/mount_plan.h"
#include "launcher/supervisor/control_server.h"
#include "launcher/supervisor/summary.h"
#include "launcher/supervisor/syslog.h"
#include "launcher/terminal/terminal.h"

#include <signal.h>

struct supervisor {
    const struct mount_plan *plan;
    const struct audit *audit;
    struct proxy_process proxy;
    pid_t init;          /* 0 if the proxy runs alone */
    bool init_clears_up; /* so it must be told to end, and not killed */
    const struct limit_state *limit_state;
    int sandbox;               /* the channel to init */
    struct terminal *terminal; /* or NULL */
    int signals;
    struct ruleset *rules;
    const struct grants *grants;
    const struct ca_scope *scope;
    struct approval_command *approval_command;
    struct syslog *syslog;
    struct control_server server;
    struct port_forwards ports; /* with its first two fields set */

    struct event_base *base;
    struct event *syslog_room;
    struct event *deadline;
    struct reload reload;
    struct approvals approvals;
    bool stop_requested;
    bool interrupted;     /* Ctrl-C came as a signal to our whole job */
    bool typed_interrupt; /* it came as a key, which only the command's terminal saw */

    /* The outcome. */
    bool exited;
    struct exit_info exit;
    bool failed;
    struct error failure;
    struct summary summary;
};

/*
 * Has init start the command under the compiled seccomp `filter`, and runs until that has ended and
 * the proxy has reported. `master` is the pty's, or -1. `facts` are for the control socket.
 */
void supervisor_run(struct supervisor *supervisor, int master, int filter, json_t *facts);

/* Ends the sandbox now, if there is one. It is still to be waited for. */
void supervisor_stop_sandbox(const struct supervisor *supervisor);

/* If the user's Ctrl-C killed the command, dies the same way, so that the calling shell stops too.
 */
void supervisor_pass_on_interrupt(const struct supervisor *supervisor);
