/* The user's real terminal: finding it, and changing and restoring its modes. */
#pragma once

#include "launcher/terminal/keeper.h"

struct console {
    int input; /* both non-blocking, and not shared with the caller */
    int output;
    bool raw;
    bool held;
    struct termios saved; /* while raw */
    struct keeper keeper; /* from the first time that it is raw */
};

/* Fails if no standard stream is a terminal. */
bool console_open(struct console *out);

/* Tells whether this process may read the terminal and set its modes. */
bool console_is_ours(const struct console *console);

/* Switches between passing every key on unchanged, and the modes that were found before that. */
void console_set_raw(struct console *console, bool raw);

/* Stops or restarts the output of every program on the terminal, as Ctrl-S and Ctrl-Q do. */
void console_hold(struct console *console, bool held);

void console_close(struct console *console);
