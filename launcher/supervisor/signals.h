/* The supervisor blocks the signals that it handles, and reads them from a descriptor. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Blocks them, and returns that descriptor. `previous` gets the mask that was in force. */
int signals_block(sigset_t *previous);

/* Returns a new descriptor that is readable while a signal that ends a process is pending. */
int signals_open_terminating(void);

bool signals_is_terminating(int signal);

/* Lets a signal take its default effect on this process, or with `group` on its whole job. */
void signals_raise_default(int signal, bool group);
