/* The user's real terminal: finding it, and changing and restoring its modes. */
#pragma once

#include "launcher/terminal/watchdog.h"

struct console {
    int input; /* both non-blocking, and not shared with the caller */
    int output;
    bool raw;
    bool held;
    struct termios saved; /* while raw */
    struct modes modes;   /* as what was written has left them */
    struct keeper keeper; /* from the first time that there is something to restore */
};

/* Fails if no standard stream is a terminal. */
bool console_open(struct console *out);

/* Tells whether this process may read the terminal and set its modes. */
bool console_is_ours(const struct console *console);

/* Switches between passing every key on unchanged, and the modes that were found before that. */
void console_set_raw(struct console *console, bool raw);

/* Stops or restarts the output of every program on the terminal, as Ctrl-S and Ctrl-Q do. */
void console_hold(struct console *console, bool held);

/* Like write, and notes which of the terminal's modes that changes. */
ssize_t console_write(struct console *console, struct reader bytes);

/* Leaves the modes that the output has changed so far as they are. */
void console_keep_modes(struct console *console);

/* Puts back whatever is still changed. */
void console_close(struct console *console);
