/* The event loop of `sbx-net exec`, which relays the terminal and signals until the command ends.
 */
#pragma once

#include "common/message.h"
#include "launcher/terminal/terminal.h"

struct exec_relay {
    int connection;            /* to the run's supervisor */
    int signals;               /* from signals_block */
    struct terminal *terminal; /* taken over; or NULL */
    int pty_master;

    bool has_last; /* false if the run ended first */
    struct message last;
    bool interrupted;     /* Ctrl-C came as a signal to our whole job */
    bool typed_interrupt; /* Ctrl-C came as a key, which only the command's terminal saw */
    struct event_base *base;
};

/* Takes the first four fields, and fills the others. */
void exec_relay_run(struct exec_relay *relay);
