/* The user's real terminal: finding it, and changing and restoring its modes. */
#pragma once

#include "launcher/terminal/watchdog.h"

struct tty {
    int input; /* both non-blocking, and not shared with the caller */
    int output;
    bool raw;
    bool output_suspended;
    struct termios saved;     /* while raw: the original modes */
    struct modes modes;       /* the modes that the output so far has set */
    struct watchdog watchdog; /* started when there is first something to restore */
};

/* Fails if no standard stream is a terminal. */
bool tty_open(struct tty *out);

/* Tells whether this process may read the terminal and set its modes. */
bool tty_is_foreground(const struct tty *tty);

/* Switches the terminal to raw mode, or back to the modes that it had before. */
void tty_set_raw(struct tty *tty, bool raw);

/* Stops or restarts the output of every program on the terminal, as Ctrl-S and Ctrl-Q do. */
void tty_suspend_output(struct tty *tty, bool suspended);

/* Like write(2), but also tracks the terminal modes that the written bytes change. */
ssize_t tty_write(struct tty *tty, struct reader bytes);

/* Forgets the modes that the output has changed so far, so that they are not restored. */
void tty_keep_modes(struct tty *tty);

/* Restores every mode that is still changed, and closes the descriptors. */
void tty_close(struct tty *tty);
