/* The supervisor blocks the signals that it handles, and reads them from a descriptor. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Blocks the signals, and returns a signalfd for them. `previous`, if given, gets the old mask. */
int signals_block(sigset_t *previous);

/* Returns a new signalfd for the terminating signals: SIGHUP, SIGINT, SIGQUIT and SIGTERM. */
int signals_open_terminating(void);

bool signals_is_terminating(int signal);

/* Raises a blocked signal with its default action, in this process or in its whole `group`. */
void signals_raise_default(int signal, bool group);
