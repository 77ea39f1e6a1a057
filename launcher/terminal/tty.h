/* The user's real terminal: finding it, and changing and restoring its modes. */
#pragma once

#include "launcher/terminal/watchdog.h"

struct tty {
    int input; /* both non-blocking, and not shared with the caller */
    int output;
    bool raw;
    bool output_suspended;
    struct termios saved;     /* while raw */
    struct modes modes;       /* as what was written has left them */
    struct watchdog watchdog; /* from the first time that there is something to restore */
};

/* Fails if no standard stream is a terminal. */
bool tty_open(struct tty *out);

/* Tells whether this process may read the terminal and set its modes. */
bool tty_is_ours(const struct tty *tty);

/* Switches between passing every key on unchanged, and the modes that were found before that. */
void tty_set_raw(struct tty *tty, bool raw);

/* Stops or restarts the output of every program on the terminal, as Ctrl-S and Ctrl-Q do. */
void tty_suspend_output(struct tty *tty, bool output_suspended);

/* Like write, and notes which of the terminal's modes that changes. */
ssize_t tty_write(struct tty *tty, struct reader bytes);

/* Leaves the modes that the output has changed so far as they are. */
void tty_keep_modes(struct tty *tty);

/* Puts back whatever is still changed. */
void tty_close(struct tty *tty);
